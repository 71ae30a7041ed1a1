#include "calibrate/correction.h"

#include "base/error.h"
#include "base/median.h"
#include "calibrate/doubt.h"
#include "calibrate/improvement.h"
#include "geometry/pose.h"

#include <string.h>

/* Matches that miss by less are not worth correcting. A pair is matched along its own pixels'
 * rows. A sweep has cells of about a third of a degree, or pixels if those are larger. */
static const double HARMLESS_ROWS = 0.35;
static const double HARMLESS_ANGLE = 0.07 * OSW_DEGREE;
static const double HARMLESS_PIXELS = 0.1;

/* A few matches must show a miss under this share of that, to settle the matter. */
static const double SCREENING_SHARE = 0.7;

/* A calibration does not fit if its median error is this many times the harmless miss, and this
 * many of the views' pixels, which no true match of a sharp picture is off. */
static const double MISFIT_TIMES = 3;
static const double MISFIT_PIXELS = 0.5;

/* A camera strays if its median error is this many times that of the others among themselves. */
static const double STRAY_TIMES = 2.5;

/* Views that show this many corners in common must match at least this share of them. */
enum { MANY_CORNERS = 150 };
static const double LEAST_MATCHING_SHARE = 0.025;

/* Cameras whose axes are within 30° look the same way. */
static const double SAME_WAY_COSINE = 0.866;

bool osw_is_side_by_side(const osw_eye *eyes, int32_t count) {
    return count == 2 && osw_pose_distance(&eyes[0].pose, &eyes[1].pose) > OSW_LEAST_BASELINE &&
           osw_pose_relative(&eyes[1].pose, &eyes[0].pose).rotation[8] > SAME_WAY_COSINE;
}

/* In the view's pixels. */
static double harmless_miss(const osw_evidence *evidence, int32_t camera) {
    const double density = osw_lens_density(&evidence->eyes[camera].lens);
    double pixels = fmax(HARMLESS_ANGLE * density, HARMLESS_PIXELS);
    if (osw_is_side_by_side(evidence->eyes, evidence->cameras)) {
        pixels = HARMLESS_ROWS;
    }
    return pixels / evidence->pixel_size[camera];
}

static osw_improvement at_camera(const osw_comparison *comparison, int32_t camera) {
    return osw_improvement_of(comparison,
                              (osw_point_choice){osw_only(camera), OSW_ANY_FRAME, false});
}

static bool is_misfit(const osw_evidence *evidence, int32_t camera, double error) {
    return error > fmax(MISFIT_TIMES * harmless_miss(evidence, camera), MISFIT_PIXELS);
}

static int32_t corners_tried(const osw_evidence *evidence, int32_t camera) {
    int32_t tried = 0;
    for (int32_t other = 0; other < evidence->cameras; other++) {
        tried += evidence->tried[camera][other] + evidence->tried[other][camera];
    }
    return tried;
}

static void begin(const osw_evidence *evidence, osw_correction *correction) {
    *correction = (osw_correction){.evidence = *evidence};
    memcpy(correction->eyes, evidence->eyes, sizeof correction->eyes);
}

osw_status osw_screen(osw_arena *arena, const osw_evidence *evidence, osw_correction *correction) {
    enum { FEWEST_POINTS = 10 };
    begin(evidence, correction);
    osw_eye turned[OSW_CAMERAS];
    osw_comparison comparison;
    OSW_TRY(osw_fit_roughly(arena, evidence, turned));
    OSW_TRY(osw_compare(arena, evidence, evidence->eyes, turned, &comparison));
    bool sound = true;
    for (int32_t i = 0; i < evidence->cameras; i++) {
        const osw_improvement own = at_camera(&comparison, i);
        sound &= own.points >= FEWEST_POINTS && !is_misfit(evidence, i, own.error) &&
                 own.pixels < SCREENING_SHARE * harmless_miss(evidence, i);
    }
    correction->outcome = sound ? OSW_ALIGNMENT_FITS : OSW_ALIGNMENT_UNCHECKED;
    return OSW_OK;
}

/* The median error of the points that the camera does not see. NaN if they are few. */
static double error_of_others(const osw_comparison *comparison, int32_t camera) {
    const osw_evidence *evidence = comparison->evidence;
    size_t count = 0;
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        if ((osw_cameras_of(&evidence->observations[i]) & osw_only(camera)) == 0) {
            comparison->room[count++] = comparison->after[i];
        }
    }
    return count >= OSW_FEWEST_AGREEING ? osw_median_of(comparison->room, count) : NAN;
}

/* The camera that the fit explains far worse than the rest, or -1. */
static int32_t find_stray(const osw_comparison *comparison) {
    int32_t stray = -1;
    double worst = STRAY_TIMES;
    for (int32_t i = 0; i < comparison->evidence->cameras; i++) {
        const double error = at_camera(comparison, i).error;
        const double times = error / error_of_others(comparison, i);
        if (times > worst && 2 * error > harmless_miss(comparison->evidence, i)) {
            worst = times;
            stray = i;
        }
    }
    return stray;
}

/* A knock shows in every frame. Gives a camera whose turn makes some frame clearly worse, or -1. */
static osw_status find_unsteady(osw_arena *arena, const osw_evidence *evidence, const osw_fit *fit,
                                int32_t *unsteady) {
    for (int32_t i = 0; i < evidence->cameras && evidence->frames > 1; i++) {
        if (!fit->cameras[i].turned) {
            continue;
        }
        osw_eye without[OSW_CAMERAS];
        memcpy(without, fit->eyes, sizeof without);
        without[i] = evidence->eyes[i];
        osw_comparison comparison;
        OSW_TRY(osw_compare(arena, evidence, fit->eyes, without, &comparison));
        for (int32_t frame = 0; frame < evidence->frames; frame++) {
            const osw_point_choice choice = {osw_only(i), frame, false};
            *unsteady = osw_is_clear(osw_improvement_of(&comparison, choice)) ? i : *unsteady;
        }
    }
    return OSW_OK;
}

/* Fits, and fits again without a stray camera for as long as there is one and it is a minority. */
static osw_status fit_without_strays(osw_arena *arena, const osw_evidence *evidence,
                                     osw_correction *correction, osw_fit *fit,
                                     osw_comparison *comparison) {
    const osw_evidence *rest = &correction->evidence;
    for (int32_t strays = 0;; strays++) {
        OSW_TRY(osw_fit_evidence(arena, rest, (osw_freedom){0}, fit));
        OSW_TRY(osw_compare(arena, rest, rest->eyes, fit->eyes, comparison));
        int32_t stray = find_stray(comparison);
        if (stray < 0) {
            OSW_TRY(find_unsteady(arena, rest, fit, &stray));
        }
        if (stray < 0 || 2 * strays >= evidence->cameras) {
            return OSW_OK;
        }
        correction->strays |= osw_only(stray);
        OSW_TRY(osw_evidence_without(arena, evidence, correction->strays, &correction->evidence));
    }
}

/* Whether the held-out points of some changed camera clearly improve, by enough to matter. */
static bool is_worthwhile(const osw_comparison *comparison, osw_camera_set changed) {
    bool matters = false;
    for (int32_t i = 0; i < comparison->evidence->cameras; i++) {
        matters |= (changed & osw_only(i)) != 0 &&
                   at_camera(comparison, i).pixels > harmless_miss(comparison->evidence, i);
    }
    const osw_improvement held =
        osw_improvement_of(comparison, (osw_point_choice){changed, OSW_ANY_FRAME, true});
    return matters && osw_is_clear(held);
}

/* What can be said of the calibration that the comparison has second. */
static osw_alignment_outcome judge(const osw_comparison *comparison) {
    const osw_evidence *evidence = comparison->evidence;
    int32_t fitting = 0;
    int32_t misfits = 0;
    for (int32_t i = 0; i < evidence->cameras; i++) {
        const osw_improvement own = at_camera(comparison, i);
        const int32_t tried = corners_tried(evidence, i);
        if (own.points >= OSW_FEWEST_AGREEING) {
            *(is_misfit(evidence, i, own.error) ? &misfits : &fitting) += 1;
        } else {
            misfits += tried >= MANY_CORNERS && own.points < LEAST_MATCHING_SHARE * tried;
        }
    }
    return misfits > fitting ? OSW_ALIGNMENT_MISFIT
           : fitting > 0     ? OSW_ALIGNMENT_FITS
                             : OSW_ALIGNMENT_UNCHECKED;
}

osw_status osw_correct(osw_arena *arena, const osw_evidence *evidence, osw_correction *correction) {
    begin(evidence, correction);
    const osw_evidence *rest = &correction->evidence;
    osw_fit fit;
    osw_comparison comparison;
    OSW_TRY(fit_without_strays(arena, evidence, correction, &fit, &comparison));
    osw_camera_set turned = 0;
    for (int32_t i = 0; i < rest->cameras; i++) {
        turned |= fit.cameras[i].turned ? osw_only(i) : 0;
    }
    if (is_worthwhile(&comparison, turned) && judge(&comparison) == OSW_ALIGNMENT_FITS) {
        osw_doubt doubt;
        OSW_TRY(osw_doubt_fit(arena, rest, &fit, &doubt));
        if (doubt.misled || doubt.harmful) {
            correction->outcome = OSW_ALIGNMENT_MISFIT;
            return OSW_OK;
        }
        correction->outcome = OSW_ALIGNMENT_ALIGNED;
        for (int32_t i = 0; i < rest->cameras; i++) {
            correction->eyes[i] = fit.eyes[i];
            correction->turns[i] = osw_length(fit.cameras[i].turn);
        }
        return OSW_OK;
    }
    OSW_TRY(osw_compare(arena, rest, rest->eyes, rest->eyes, &comparison));
    correction->outcome = judge(&comparison);
    return OSW_OK;
}
