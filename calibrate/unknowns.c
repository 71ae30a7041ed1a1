/* What a bundle may change, and the calibration that a change stands for. */
#include "calibrate/bundle.h"
#include "geometry/pose.h"

/* What is plausible: a turn, a shift over the spacing, and a lens's change as an angle. */
static const double PLAUSIBLE_TURN = 2 * OSW_DEGREE;
static const double PLAUSIBLE_SHIFT = 0.1;
static const double PLAUSIBLE_LENS = 0.4 * OSW_DEGREE;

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
                         .robust_scale = 1,
                         .prior_scale = 1};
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

void osw_turn_of(const osw_unknowns *unknowns, const double *x, double turn[3]) {
    for (int32_t k = 0; k < 3; k++) {
        turn[k] = x[unknowns->first + k] * unknowns->units[k];
    }
}

/* Rodrigues's formula, on each column. */
void osw_turn_rotation(const double turn[3], double rotation[9]) {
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
        osw_turn_of(unknowns, x, turn);
        osw_turn_rotation(turn, eye->pose.rotation);
        for (int32_t k = 3; k < unknowns->count; k++) {
            double *value =
                k < unknowns->lens
                    ? &eye->pose.position[k - 3]
                    : osw_lens_parameter(&eye->lens, unknowns->parameters[k - unknowns->lens]);
            *value += x[unknowns->first + k] * unknowns->units[k];
        }
    }
}
