#include "calibrate/point.h"

#include "calibrate/cholesky.h"
#include "geometry/pose.h"

#include <string.h>

/* Noise may put a point this many pixels beyond infinity. A limit of 0 would turn the cameras until
 * the horizon's noise lay all on the near side. */
static const double BEYOND_INFINITY = 0.5;

/* From the first ray, and the inverse distance that suits the others best. */
static bool place_point(const osw_evidence *evidence, const osw_eye *eyes, osw_point *p) {
    const osw_eye *host = &eyes[p->run->camera];
    bool valid = osw_eye_ray(host, p->run->pixel, p->direction);
    double sums[2] = {0, 0};
    double widest = 0;
    p->origin = host->pose.position;
    for (int32_t i = 1; i < p->run->count && valid; i++) {
        const osw_eye *eye = &eyes[p->run[i].camera];
        double ray[3];
        double baseline[3];
        double off[2][3];
        valid = osw_eye_ray(eye, p->run[i].pixel, ray);
        osw_subtract(p->origin, eye->pose.position, baseline);
        osw_cross(ray, p->direction, off[0]);
        osw_cross(ray, baseline, off[1]);
        sums[0] -= osw_dot(off[0], off[1]);
        sums[1] += osw_dot(off[1], off[1]);
        widest = fmax(widest, osw_length(off[1]));
    }
    const bool has_parallax = widest > OSW_LEAST_BASELINE;
    const double density = host->lens.fx / evidence->pixel_size[p->run->camera];
    p->least_inverse = has_parallax ? -BEYOND_INFINITY / (density * widest) : 0;
    p->inverse = has_parallax ? fmax(sums[0] / sums[1], p->least_inverse) : 0;
    p->unknowns = p->inverse > p->least_inverse ? 3 : 2;
    return valid;
}

static bool sight_point(const osw_eye *eye, double pixel_size, const double pixel[2],
                        const osw_point *p, struct osw_point_sight *sight) {
    double baseline[3];
    double own[3];
    osw_subtract(p->origin, eye->pose.position, baseline);
    for (int32_t k = 0; k < 3; k++) {
        sight->towards[k] = p->direction[k] + p->inverse * baseline[k];
    }
    osw_rotate_back(eye->pose.rotation, sight->towards, own);
    const bool valid = osw_lens_differentiate(&eye->lens, own, &sight->lens);
    for (int32_t row = 0; row < 2; row++) {
        double *by = sight->by_towards[row];
        osw_rotate(eye->pose.rotation, sight->lens.by_point + 3 * row, by);
        for (int32_t k = 0; k < 3; k++) {
            by[k] /= pixel_size;
        }
        sight->error[row] = (sight->lens.pixel[row] - pixel[row]) / pixel_size;
        sight->by_point[row][0] = osw_dot(by, p->across[0]);
        sight->by_point[row][1] = osw_dot(by, p->across[1]);
        sight->by_point[row][2] = osw_dot(by, baseline);
    }
    return valid;
}

static bool linearise(const osw_evidence *evidence, const osw_eye *eyes, osw_point *p) {
    const double *d = p->direction;
    osw_perpendicular(d, p->across[0]);
    osw_cross(d, p->across[0], p->across[1]);
    const int32_t n = p->unknowns;
    memset(p->factor, 0, sizeof p->factor);
    memset(p->pull, 0, sizeof p->pull);
    p->square = 0;
    for (int32_t i = 0; i < p->run->count; i++) {
        const int32_t camera = p->run[i].camera;
        struct osw_point_sight *sight = &p->sights[i];
        if (!sight_point(&eyes[camera], evidence->pixel_size[camera], p->run[i].pixel, p, sight)) {
            return false;
        }
        for (int32_t row = 0; row < 2; row++) {
            p->square += sight->error[row] * sight->error[row];
            for (int32_t k = 0; k < n * n; k++) {
                p->factor[k] += sight->by_point[row][k / n] * sight->by_point[row][k % n];
            }
            for (int32_t k = 0; k < n; k++) {
                p->pull[k] += sight->by_point[row][k] * sight->error[row];
            }
        }
    }
    osw_cholesky(p->factor, n);
    return isfinite(p->square);
}

bool osw_settle_point(const osw_evidence *evidence, const osw_eye *eyes, osw_point *p) {
    if (!place_point(evidence, eyes, p) || !linearise(evidence, eyes, p)) {
        return false;
    }
    osw_cholesky_solve(p->factor, p->unknowns, p->pull);
    for (int32_t k = 0; k < 3; k++) {
        p->direction[k] -= p->pull[0] * p->across[0][k] + p->pull[1] * p->across[1][k];
    }
    p->inverse = fmax((p->inverse - p->pull[2]) / osw_normalise(p->direction), p->least_inverse);
    p->unknowns = p->inverse > p->least_inverse ? p->unknowns : 2;
    if (!linearise(evidence, eyes, p)) {
        return false;
    }
    osw_whiten(p->factor, p->unknowns, p->pull);
    p->square = fmax(p->square - osw_dot(p->pull, p->pull), 0);
    return true;
}
