#include "calibrate/bundle.h"

#include "calibrate/cholesky.h"
#include "geometry/pose.h"

#include <string.h>

/* What is plausible: a turn, a shift over the spacing, and a lens's change as an angle. */
static const double PLAUSIBLE_TURN = 2 * OSW_DEGREE;
static const double PLAUSIBLE_SHIFT = 0.1;
static const double PLAUSIBLE_LENS = 0.4 * OSW_DEGREE;

/* A plausible change costs as much as an error of this many pixels. That is more than the noise,
 * since errors that many points share would otherwise move what they hardly determine. */
static const double PRIOR_PIXELS = 1;

/* Noise may put a point this many pixels beyond infinity. A limit of 0 would turn the cameras until
 * the horizon's noise lay all on the near side. */
static const double BEYOND_INFINITY = 0.5;

/* Stands for the error of a point that cannot be projected. */
static const double LOST_PIXELS = 1000;

static double typical_spacing(const osw_evidence *evidence) {
    double sum = 0;
    for (int32_t i = 0; i < evidence->cameras; i++) {
        sum += osw_nearest_neighbour(evidence->eyes, evidence->cameras, i);
    }
    return sum / evidence->cameras;
}

/* Each parameter's unit is what moves the picture by a plausible amount where it moves most. */
static void add_lens_unknowns(const osw_evidence *evidence, int32_t camera,
                              osw_unknowns *unknowns) {
    const osw_lens *lens = &evidence->eyes[camera].lens;
    double effects[OSW_LENS_UNKNOWNS] = {0};
    for (int32_t i = 0; i < evidence->count; i++) {
        double ray[3];
        osw_lens_slopes slopes;
        if (evidence->observations[i].camera == camera &&
            osw_lens_unproject(lens, evidence->observations[i].pixel, ray) &&
            osw_lens_differentiate(lens, ray, &slopes)) {
            for (int32_t k = 0; k < 4 + lens->count; k++) {
                effects[k] =
                    fmax(effects[k], hypot(slopes.by_parameter[k][0], slopes.by_parameter[k][1]));
            }
        }
    }
    const osw_lens_facts *facts = osw_lens_facts_of(lens->model);
    for (int32_t k = 0; k < 4 + lens->count; k++) {
        /* A coefficient of exactly 0 was held by whoever calibrated the lens. */
        const bool held =
            k >= 4 && (lens->k[k - 4] == 0 || facts->coefficients[k - 4].is_convention);
        if (!held && effects[k] > 0) {
            unknowns->parameters[unknowns->count - unknowns->lens] = k;
            unknowns->units[unknowns->count++] =
                PLAUSIBLE_LENS * osw_lens_density(lens) / effects[k];
        }
    }
}

osw_bundle osw_bundle_of(const osw_evidence *evidence, bool positions, bool lenses) {
    const double spacing = typical_spacing(evidence);
    osw_bundle bundle = {.evidence = evidence,
                         .shifts = positions && spacing > OSW_LEAST_BASELINE,
                         .robust_scale = 1};
    for (int32_t camera = 0; camera < evidence->cameras; camera++) {
        osw_unknowns *unknowns = &bundle.cameras[camera];
        unknowns->first = bundle.count;
        unknowns->count = unknowns->lens = bundle.shifts ? 6 : 3;
        for (int32_t k = 0; k < unknowns->count; k++) {
            unknowns->units[k] = k < 3 ? PLAUSIBLE_TURN : PLAUSIBLE_SHIFT * spacing;
        }
        if (lenses) {
            add_lens_unknowns(evidence, camera, unknowns);
        }
        bundle.count += unknowns->count;
    }
    return bundle;
}

static void turn_of(const osw_unknowns *unknowns, const double *x, double turn[3]) {
    for (int32_t k = 0; k < 3; k++) {
        turn[k] = x[unknowns->first + k] * unknowns->units[k];
    }
}

/* Rodrigues's formula, on each column. */
static void turn_rotation(const double turn[3], double rotation[9]) {
    const double angle = osw_length(turn);
    for (int32_t j = 0; j < 3 && angle > 0; j++) {
        const double column[3] = {rotation[j], rotation[3 + j], rotation[6 + j]};
        double once[3];
        double twice[3];
        osw_cross(turn, column, once);
        osw_cross(turn, once, twice);
        for (int32_t i = 0; i < 3; i++) {
            rotation[3 * i + j] +=
                sin(angle) / angle * once[i] + 2 * pow(sin(angle / 2) / angle, 2) * twice[i];
        }
    }
}

void osw_bundle_eyes(const osw_bundle *bundle, const double *x, osw_eye *eyes) {
    for (int32_t camera = 0; camera < bundle->evidence->cameras; camera++) {
        const osw_unknowns *unknowns = &bundle->cameras[camera];
        osw_eye *eye = &eyes[camera];
        *eye = bundle->evidence->eyes[camera];
        double turn[3];
        turn_of(unknowns, x, turn);
        turn_rotation(turn, eye->pose.rotation);
        for (int32_t k = 3; k < unknowns->count; k++) {
            double *value =
                k < unknowns->lens
                    ? &eye->pose.position[k - 3]
                    : osw_lens_parameter(&eye->lens, unknowns->parameters[k - unknowns->lens]);
            *value += x[unknowns->first + k] * unknowns->units[k];
        }
    }
}

/* A point lies along `direction` from `origin`, at the inverse distance `inverse`. Its own unknowns
 * are two across the direction, and the inverse distance. */
typedef struct point {
    const osw_observation *run;
    const double *origin;
    double direction[3];
    double across[2][3];
    double inverse;
    double least_inverse;
    int32_t unknowns; /* 2 while the inverse distance is at its limit, or means nothing */
    double square;    /* of all its errors */
    double factor[9]; /* of its normal equations */
    double pull[3];
    struct sight {
        double error[2];
        double towards[3]; /* from the camera, in the rig's axes */
        double by_towards[2][3];
        double by_point[2][3];
        osw_lens_slopes lens;
    } sights[OSW_LONGEST_RUN];
} point;

/* From the first ray, and the inverse distance that suits the others best. */
static bool place_point(const osw_bundle *bundle, const osw_eye *eyes, point *p) {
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
    const double density = host->lens.fx / bundle->evidence->pixel_size[p->run->camera];
    p->least_inverse = has_parallax ? -BEYOND_INFINITY / (density * widest) : 0;
    p->inverse = has_parallax ? fmax(sums[0] / sums[1], p->least_inverse) : 0;
    p->unknowns = p->inverse > p->least_inverse ? 3 : 2;
    return valid;
}

static bool sight_point(const osw_eye *eye, double pixel_size, const double pixel[2],
                        const point *p, struct sight *sight) {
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

static bool linearise(const osw_bundle *bundle, const osw_eye *eyes, point *p) {
    const double *d = p->direction;
    osw_perpendicular(d, p->across[0]);
    osw_cross(d, p->across[0], p->across[1]);
    const int32_t n = p->unknowns;
    memset(p->factor, 0, sizeof p->factor);
    memset(p->pull, 0, sizeof p->pull);
    p->square = 0;
    for (int32_t i = 0; i < p->run->count; i++) {
        const int32_t camera = p->run[i].camera;
        struct sight *sight = &p->sights[i];
        if (!sight_point(&eyes[camera], bundle->evidence->pixel_size[camera], p->run[i].pixel, p,
                         sight)) {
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

/* Leaves the point linearised one step from its best place, with `pull` whitened and `square` what
 * that last step would leave. */
static bool settle(const osw_bundle *bundle, const osw_eye *eyes, point *p) {
    if (!place_point(bundle, eyes, p) || !linearise(bundle, eyes, p)) {
        return false;
    }
    osw_cholesky_solve(p->factor, p->unknowns, p->pull);
    for (int32_t k = 0; k < 3; k++) {
        p->direction[k] -= p->pull[0] * p->across[0][k] + p->pull[1] * p->across[1][k];
    }
    p->inverse = fmax((p->inverse - p->pull[2]) / osw_normalise(p->direction), p->least_inverse);
    p->unknowns = p->inverse > p->least_inverse ? p->unknowns : 2;
    if (!linearise(bundle, eyes, p)) {
        return false;
    }
    osw_whiten(p->factor, p->unknowns, p->pull);
    p->square = fmax(p->square - osw_dot(p->pull, p->pull), 0);
    return true;
}

/* One observation's derivatives by its camera's unknowns, and what the point's own absorb of them.
 */
typedef struct camera_slopes {
    double by[OSW_CAMERA_UNKNOWNS][2];
    double absorbed[OSW_CAMERA_UNKNOWNS][3];
} camera_slopes;

static void find_camera_slopes(const osw_bundle *bundle, const double *x, const point *p, int32_t i,
                               camera_slopes *slopes) {
    const int32_t camera = p->run[i].camera;
    const osw_unknowns *unknowns = &bundle->cameras[camera];
    const struct sight *sight = &p->sights[i];
    double turn[3];
    turn_of(unknowns, x, turn);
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

static void add_equations(const osw_bundle *bundle, const double *x, const point *p, double weight,
                          osw_bundle_sums *sums) {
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
    const double weight = sums->held_out ? 0 : PRIOR_PIXELS * PRIOR_PIXELS;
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

void osw_bundle_sum(const osw_bundle *bundle, const double *x, osw_bundle_sums *sums) {
    const osw_evidence *evidence = bundle->evidence;
    osw_eye eyes[OSW_CAMERAS];
    osw_bundle_eyes(bundle, x, eyes);
    begin_with_prior(bundle, x, sums);
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        point p;
        p.run = &evidence->observations[i];
        if (p.run->held_out != sums->held_out) {
            continue;
        }
        const bool found = settle(bundle, eyes, &p);
        const double freedom = 2 * p.run->count - 3;
        const double square = found ? p.square : LOST_PIXELS * LOST_PIXELS;
        if (sums->errors != NULL) {
            sums->errors[i] = sqrt(square / freedom);
        }
        if (is_ignored(bundle, p.run)) {
            continue;
        }
        /* Cauchy's loss. */
        const double scale2 = bundle->robust_scale * bundle->robust_scale * freedom;
        sums->cost += scale2 * log1p(square / scale2);
        sums->freedom += freedom;
        if (found && sums->gradient != NULL) {
            add_equations(bundle, x, &p, 1 / (1 + square / scale2), sums);
        }
    }
}
