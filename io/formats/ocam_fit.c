#include "io/formats/ocam_fit.h"

#include <math.h>
#include <string.h>

/* There is no term of the first power, which would put a point on the lens. */
enum { SAMPLES = 128, UNKNOWNS = OSW_OCAM_FITTED_TERMS - 1 };

/* In radians. Past the second, the inverse is a rough one or another lens's. */
static const double least_misfit = 2e-4;
static const double most_misfit = 0.02;

static double evaluate(const double *polynomial, double x) {
    double sum = 0;
    for (int i = (int)polynomial[0]; i > 0; i--) {
        sum = sum * x + polynomial[i];
    }
    return sum;
}

static double angle_at(int sample, double max_angle) { return max_angle * (sample + 1) / SAMPLES; }

static double misfit(const double *direct, const double radii[SAMPLES], double max_angle) {
    double worst = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double angle = atan2(radii[i], -evaluate(direct, radii[i]));
        worst = isnan(angle) ? INFINITY : fmax(worst, fabs(angle - angle_at(i, max_angle)));
    }
    return worst;
}

static double dot(const double a[SAMPLES], const double b[SAMPLES]) {
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* Least squares by Gram-Schmidt. The last column is the right-hand side. */
static void solve(double columns[UNKNOWNS + 1][SAMPLES], double solution[UNKNOWNS]) {
    double shares[UNKNOWNS][UNKNOWNS + 1];
    for (int k = 0; k < UNKNOWNS; k++) {
        for (int later = k + 1; later <= UNKNOWNS; later++) {
            shares[k][later] = dot(columns[k], columns[later]) / dot(columns[k], columns[k]);
            for (int i = 0; i < SAMPLES; i++) {
                columns[later][i] -= shares[k][later] * columns[k][i];
            }
        }
    }
    for (int k = UNKNOWNS - 1; k >= 0; k--) {
        solution[k] = shares[k][UNKNOWNS];
        for (int later = k + 1; later < UNKNOWNS; later++) {
            solution[k] -= shares[k][later] * solution[later];
        }
    }
}

/* At each radius, polynomial · sin θ = -radius · cos θ. */
void osw_ocam_follow_inverse(double *direct, const double *inverse, double max_angle) {
    double radii[SAMPLES];
    double columns[UNKNOWNS + 1][SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        const double angle = angle_at(i, max_angle);
        radii[i] = evaluate(inverse, angle - M_PI / 2);
        for (int k = 0; k < UNKNOWNS; k++) {
            columns[k][i] = pow(radii[i], k + (k > 0)) * sin(angle);
        }
        columns[UNKNOWNS][i] = -radii[i] * cos(angle);
    }
    const double before = misfit(direct, radii, max_angle);
    if (before < least_misfit || before > most_misfit) {
        return;
    }
    double solution[UNKNOWNS];
    solve(columns, solution);
    double fitted[1 + OSW_OCAM_FITTED_TERMS] = {OSW_OCAM_FITTED_TERMS, solution[0]};
    memcpy(fitted + 3, solution + 1, (UNKNOWNS - 1) * sizeof *solution);
    if (misfit(fitted, radii, max_angle) < before / 2) {
        memcpy(direct, fitted, sizeof fitted);
    }
}
