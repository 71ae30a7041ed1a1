#include "calibrate/bundle.h"

#include "calibrate/cholesky.h"
#include "calibrate/point.h"
#include "geometry/pose.h"

#include <string.h>

/* One observation's derivatives by its camera's unknowns, and what the point's own absorb of them.
 */
typedef struct camera_slopes {
    double by[OSW_CAMERA_UNKNOWNS][2];
    double absorbed[OSW_CAMERA_UNKNOWNS][3];
} camera_slopes;

static void find_camera_slopes(const osw_bundle *bundle, const double *x, const osw_point *p,
                               int32_t i, camera_slopes *slopes) {
    const int32_t camera = p->run[i].camera;
    const osw_unknowns *unknowns = &bundle->cameras[camera];
    const struct osw_point_sight *sight = &p->sights[i];
    double turn[3];
    osw_turn_of(unknowns, x, turn);
    for (int32_t row = 0; row < 2; row++) {
        double by_turn[3];
        double bent[3]; /* a further turn is not quite a change of the first */
        osw_cross(sight->by_towards[row], sight->towards, by_turn);
        osw_cross(by_turn, turn, bent);
        for (int32_t k = 0; k < unknowns->count; k++) {
            const double slope =
                k < 3 ? by_turn[k] + bent[k] / 2
                : k < unknowns->lens
                    ? -p->inverse * sight->by_towards[row][k - 3]
                    : sight->lens.by_parameter[unknowns->parameters[k - unknowns->lens]][row] /
                          bundle->evidence->pixel_size[camera];
            slopes->by[k][row] = slope * unknowns->units[k];
        }
    }
    for (int32_t k = 0; k < unknowns->count; k++) {
        for (int32_t j = 0; j < 3; j++) {
            slopes->absorbed[k][j] = j < p->unknowns ? slopes->by[k][0] * sight->by_point[0][j] +
                                                           slopes->by[k][1] * sight->by_point[1][j]
                                                     : 0;
        }
        osw_whiten(p->factor, p->unknowns, slopes->absorbed[k]);
    }
}

static void add_equations(const osw_bundle *bundle, const double *x, const osw_point *p,
                          double weight, osw_bundle_sums *sums) {
    camera_slopes slopes[OSW_LONGEST_RUN];
    for (int32_t i = 0; i < p->run->count; i++) {
        find_camera_slopes(bundle, x, p, i, &slopes[i]);
    }
    for (int32_t i = 0; i < p->run->count; i++) {
        const osw_unknowns *own = &bundle->cameras[p->run[i].camera];
        const double *error = p->sights[i].error;
        for (int32_t k = 0; k < own->count; k++) {
            const double *by = slopes[i].by[k];
            sums->gradient[own->first + k] += weight * (by[0] * error[0] + by[1] * error[1] -
                                                        osw_dot(slopes[i].absorbed[k], p->pull));
            for (int32_t j = 0; j < p->run->count; j++) {
                const osw_unknowns *other = &bundle->cameras[p->run[j].camera];
                double *row =
                    sums->curvature + (size_t)(own->first + k) * bundle->count + other->first;
                for (int32_t l = 0; l < other->count; l++) {
                    const double direct =
                        i == j ? by[0] * slopes[j].by[l][0] + by[1] * slopes[j].by[l][1] : 0;
                    row[l] +=
                        weight * (direct - osw_dot(slopes[i].absorbed[k], slopes[j].absorbed[l]));
                }
            }
        }
    }
}

static void begin_with_prior(const osw_bundle *bundle, const double *x, osw_bundle_sums *sums) {
    const int32_t n = bundle->count;
    const double weight = sums->held_out ? 0 : bundle->prior_scale * bundle->prior_scale;
    sums->cost = sums->freedom = 0;
    for (int32_t k = 0; k < n; k++) {
        sums->cost += weight * x[k] * x[k];
        if (sums->gradient != NULL) {
            sums->gradient[k] = weight * x[k];
            memset(sums->curvature + (size_t)k * n, 0, n * sizeof(double));
            sums->curvature[(size_t)k * n + k] = weight;
        }
    }
}

static bool is_ignored(const osw_bundle *bundle, const osw_observation *run) {
    bool ignored = false;
    for (int32_t i = 0; i < run->count; i++) {
        ignored |= bundle->cameras[run[i].camera].ignored;
    }
    return ignored;
}

double osw_bundle_loss(const osw_bundle *bundle, const osw_observation *run, double error) {
    const double scale2 = bundle->robust_scale * bundle->robust_scale;
    return is_ignored(bundle, run) ? 0
                                   : scale2 * osw_freedom_of(run) * log1p(error * error / scale2);
}

void osw_bundle_sum(const osw_bundle *bundle, const double *x, osw_bundle_sums *sums) {
    const osw_evidence *evidence = bundle->evidence;
    osw_eye eyes[OSW_CAMERAS];
    osw_bundle_eyes(bundle, x, eyes);
    begin_with_prior(bundle, x, sums);
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        osw_point p;
        p.run = &evidence->observations[i];
        if (p.run->held_out != sums->held_out) {
            continue;
        }
        const bool found = osw_settle_point(evidence, eyes, &p);
        const double error = osw_point_error(&p, found);
        if (sums->errors != NULL) {
            sums->errors[i] = error;
        }
        if (is_ignored(bundle, p.run)) {
            continue;
        }
        sums->cost += osw_bundle_loss(bundle, p.run, error);
        sums->freedom += osw_freedom_of(p.run);
        if (found && sums->gradient != NULL) {
            const double scaled = error / bundle->robust_scale;
            add_equations(bundle, x, &p, 1 / (1 + scaled * scaled), sums);
        }
    }
}
