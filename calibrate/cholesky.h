/* Small symmetric positive definite systems, row-major, for eliminating and comparing unknowns. */
#ifndef OSW_CALIBRATE_CHOLESKY_H
#define OSW_CALIBRATE_CHOLESKY_H

#include <math.h>
#include <stdint.h>

/* Replaces the lower triangle by L, with L Lᵀ the matrix. A pivot that rounding has eaten is kept
 * just above 0. */
static inline void osw_cholesky(double *matrix, int32_t n) {
    for (int32_t i = 0; i < n; i++) {
        double *row = matrix + i * n;
        for (int32_t j = 0; j <= i; j++) {
            const double *other = matrix + j * n;
            double sum = row[j];
            for (int32_t k = 0; k < j; k++) {
                sum -= row[k] * other[k];
            }
            row[j] = j < i ? sum / other[j] : sqrt(fmax(sum, 1e-14 * fabs(row[j]) + 1e-100));
        }
    }
}

/* Replaces x by L⁻¹ x. */
static inline void osw_whiten(const double *factor, int32_t n, double *x) {
    for (int32_t i = 0; i < n; i++) {
        for (int32_t k = 0; k < i; k++) {
            x[i] -= factor[i * n + k] * x[k];
        }
        x[i] /= factor[i * n + i];
    }
}

/* Replaces x by (L Lᵀ)⁻¹ x. */
static inline void osw_cholesky_solve(const double *factor, int32_t n, double *x) {
    osw_whiten(factor, n, x);
    for (int32_t i = n - 1; i >= 0; i--) {
        for (int32_t k = i + 1; k < n; k++) {
            x[i] -= factor[k * n + i] * x[k];
        }
        x[i] /= factor[i * n + i];
    }
}

#endif
