#include "calibrate/correction.h"

#include "base/error.h"
#include "base/median.h"
#include "calibrate/doubt.h"
#include "calibrate/improvement.h"
#include "calibrate/pair_fit.h"
#include "geometry/pose.h"

#include <string.h>

/* Matches that miss by less are not worth correcting. A pair is matched along its own pixels'
 * rows. A sweep has cells of about a third of a degree, or pixels if those are larger. */
static const double HARMLESS_ROWS = 0.4;
static const double HARMLESS_ANGLE = 0.07 * OSW_DEGREE;
static const double HARMLESS_PIXELS = 0.1;

/* A turn along the epipolar lines spoils distances while its matches hardly miss, so a sure one
 * beyond this counts too. */
static const double HARMLESS_TURN = 0.12 * OSW_DEGREE;

/* A lens's decentring passes for toe-in: 0.002 of it for this much. So a pair's must be larger, and
 * leave under this share of the loss. */
static const double LEAST_TOE_IN = 0.23 * OSW_DEGREE;
static const double TOE_IN_SHARE = 0.5;

/* A few matches settle the matter if they miss by under this share of what is harmless, or by what
 * chance would give, and if no camera is sure to be turned by this share of the harmless turn. */
static const double SCREENING_SHARE = 0.85;
static const double CHANCE = 2;
static const double SUSPECT_SHARE = 0.15;

/* A turn along the epipolar lines may show only as a miss of this share of what is harmless, which
 * counts if it is this many standard errors. */
static const double TELLING_SHARE = 0.5;
static const double BEYOND_CHANCE = 3.5;

/* Matches that fix a turn no better than this, as a standard error, could hide half a degree. */
static const double LOOSEST_TURN = 0.17 * OSW_DEGREE;

/* Turns that leave over this share of the loss, on the very matches that they were fitted to, would
 * not clearly improve held-out ones. */
static const double SLIGHT_SHARE = 0.72;

/* A freer correction must remove this share of the harmless miss, beyond what a simpler one does.
 */
static const double FURTHER_SHARE = 0.5;

/* A calibration does not fit if its median error is this many times the harmless miss, and this
 * many of the views' pixels, which no true match of a sharp picture is off. */
static const double MISFIT_TIMES = 3;
static const double MISFIT_PIXELS = 0.5;

/* A camera strays if its median error is this many times that of the others among themselves. */
static const double STRAY_TIMES = 2.5;

/* Two views that should share this many corners are strangers if no more than this share match. A
 * camera is lost if most of its corners were tried with strangers. That takes many to be sure. */
enum { FEW_CORNERS = 25, MANY_CORNERS = 150 };
static const double STRANGERS_SHARE = 0.04;

/* In the view's pixels. */
static double harmless_miss(const osw_evidence *evidence, int32_t camera) {
    const double density = osw_lens_density(&evidence->eyes[camera].lens);
    double pixels = fmax(HARMLESS_ANGLE * density, HARMLESS_PIXELS);
    if (osw_is_stereo_pair(evidence->eyes, evidence->cameras)) {
        pixels = HARMLESS_ROWS;
    }
    return pixels / evidence->pixel_size[camera];
}

/* By more than is harmless, and beyond doubt by this share of that. */
static bool is_surely_turned(const osw_evidence *evidence, int32_t camera,
                             const osw_fitted_camera *fitted, double share) {
    return osw_length(fitted->turn) > HARMLESS_TURN &&
           osw_sure_turn(fitted, evidence->eyes[camera].pose.rotation) > share * HARMLESS_TURN;
}

static bool is_surely_toed_in(const osw_evidence *evidence, const osw_fitted_camera *fitted) {
    const osw_pose frame = osw_pair_frame(evidence->eyes);
    const double axis[3] = {frame.rotation[1], frame.rotation[4], frame.rotation[7]};
    double spread[3];
    osw_rotate(fitted->covariance, axis, spread);
    return fabs(osw_dot(axis, fitted->turn)) - 2 * sqrt(osw_dot(axis, spread)) > LEAST_TOE_IN;
}

static bool proves_turn(const osw_evidence *evidence, osw_improvement improvement) {
    return !osw_is_stereo_pair(evidence->eyes, evidence->cameras) ||
           improvement.share_left < TOE_IN_SHARE;
}

static osw_improvement at_camera(const osw_comparison *comparison, int32_t camera) {
    return osw_improvement_of(comparison,
                              (osw_point_choice){osw_only(camera), OSW_ANY_FRAME, false});
}

static bool is_misfit(const osw_evidence *evidence, int32_t camera, double error) {
    return error > fmax(MISFIT_TIMES * harmless_miss(evidence, camera), MISFIT_PIXELS);
}

/* By the matches that the second calibration explains, since some false ones are always found. */
static bool is_lost(const osw_comparison *comparison, int32_t camera, int32_t least_tried) {
    const osw_evidence *evidence = comparison->evidence;
    int32_t matches[OSW_CAMERAS] = {0};
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        const osw_observation *run = &evidence->observations[i];
        if ((osw_cameras_of(run) & osw_only(camera)) != 0 &&
            !is_misfit(evidence, camera, comparison->after[i] / 2)) {
            for (int32_t k = 0; k < run->count; k++) {
                matches[run[k].camera]++;
            }
        }
    }
    int32_t tried[2] = {0, 0}; /* with friends, and with strangers */
    for (int32_t other = 0; other < evidence->cameras; other++) {
        const int32_t own = evidence->tried[camera][other] + evidence->tried[other][camera];
        tried[own >= FEW_CORNERS && matches[other] <= STRANGERS_SHARE * own] += own;
    }
    return tried[1] >= least_tried && tried[1] > tried[0];
}

osw_correction osw_no_correction(const osw_evidence *evidence, osw_alignment_outcome outcome) {
    osw_correction correction = {.outcome = outcome, .evidence = *evidence};
    memcpy(correction.eyes, evidence->eyes, sizeof correction.eyes);
    return correction;
}

static bool may_be_turned(const osw_evidence *evidence, int32_t camera,
                          const osw_fitted_camera *alone, osw_improvement own) {
    /* A few small matches are never sure of a pair's toe-in, though they do show it. */
    if (osw_is_stereo_pair(evidence->eyes, evidence->cameras)) {
        return osw_length(alone->turn) > LEAST_TOE_IN && own.significance >= CHANCE;
    }
    /* One step understates a turn that makes outliers of the few matches that show it. */
    return is_surely_turned(evidence, camera, alone, SUSPECT_SHARE) ||
           (own.significance > BEYOND_CHANCE &&
            own.pixels > TELLING_SHARE * harmless_miss(evidence, camera));
}

static bool may_hide_turn(const osw_evidence *evidence, const osw_fitted_camera *alone) {
    const double *covariance = alone->covariance;
    return !osw_is_stereo_pair(evidence->eyes, evidence->cameras) &&
           sqrt(covariance[0] + covariance[4] + covariance[8]) > LOOSEST_TURN;
}

static osw_screening screen_camera(const osw_comparison *comparison, int32_t camera,
                                   const osw_fitted_camera *alone) {
    enum { FEWEST_POINTS = 10 };
    const osw_evidence *evidence = comparison->evidence;
    const osw_improvement own = at_camera(comparison, camera);
    const double harmless = harmless_miss(evidence, camera);
    if (is_lost(comparison, camera, 2 * FEW_CORNERS)) {
        return OSW_SCREENED_UNSURE;
    }
    if (own.points < FEWEST_POINTS) {
        return OSW_SCREENED_PARTLY;
    }
    const bool slight = own.share_left > SLIGHT_SHARE;
    if (is_misfit(evidence, camera, own.error) ||
        (own.pixels > harmless && !slight && osw_is_clear(own))) {
        return OSW_SCREENED_OFF;
    }
    /* The lenses' own faults then outweigh any turn, and finer pictures would show the same. */
    if (slight && own.error > harmless) {
        return OSW_SCREENED_SOUND;
    }
    const bool misses = own.pixels >= SCREENING_SHARE * harmless && own.significance >= CHANCE;
    if ((misses && !slight) || may_be_turned(evidence, camera, alone, own)) {
        return OSW_SCREENED_UNSURE;
    }
    return misses || may_hide_turn(evidence, alone) ? OSW_SCREENED_LOOSELY : OSW_SCREENED_SOUND;
}

osw_status osw_screen(osw_arena *arena, const osw_evidence *evidence, const osw_eye *rival,
                      osw_screening *screening) {
    osw_eye turned[OSW_CAMERAS];
    osw_comparison comparison;
    osw_fitted_camera alone[OSW_CAMERAS];
    /* The matches are too few to hold any out, and nothing is changed on their word. */
    osw_evidence all;
    OSW_TRY(osw_evidence_without(arena, evidence, 0, &all));
    for (int32_t i = 0; i < all.count; i++) {
        all.observations[i].held_out = false;
    }
    OSW_TRY(osw_fit_roughly(arena, &all, turned, alone));
    OSW_TRY(osw_compare(arena, evidence, evidence->eyes, turned, &comparison));
    *screening = OSW_SCREENED_SOUND;
    bool any_sound = false;
    for (int32_t i = 0; i < evidence->cameras; i++) {
        const osw_screening own = screen_camera(&comparison, i, &alone[i]);
        *screening = own > *screening ? own : *screening;
        any_sound |= own <= OSW_SCREENED_LOOSELY;
    }
    if (!any_sound && *screening == OSW_SCREENED_PARTLY) {
        *screening = OSW_SCREENED_UNSURE;
    }
    if (rival != NULL) {
        OSW_TRY(osw_compare(arena, evidence, evidence->eyes, rival, &comparison));
        *screening = osw_is_clear(at_camera(&comparison, 0)) ? OSW_SCREENED_OFF : *screening;
    }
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
        const osw_improvement own = at_camera(comparison, i);
        const bool unmatched =
            own.points < OSW_FEWEST_AGREEING && is_lost(comparison, i, MANY_CORNERS);
        const double error = unmatched ? INFINITY : own.error;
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
        OSW_TRY(osw_evidence_without(arena, evidence, rest->left_out | osw_only(stray),
                                     &correction->evidence));
    }
}

/* Whether some changed camera's matches come together by this share of a miss that matters. */
static bool matters(const osw_comparison *comparison, osw_camera_set changed, double share) {
    bool any = false;
    for (int32_t i = 0; i < comparison->evidence->cameras; i++) {
        any |= (changed & osw_only(i)) != 0 &&
               at_camera(comparison, i).pixels > share * harmless_miss(comparison->evidence, i);
    }
    return any;
}

/* What can be said of the calibration that the comparison has second. */
static osw_alignment_outcome judge(const osw_comparison *comparison) {
    const osw_evidence *evidence = comparison->evidence;
    int32_t fitting = 0;
    int32_t misfits = 0;
    for (int32_t i = 0; i < evidence->cameras; i++) {
        const osw_improvement own = at_camera(comparison, i);
        if (is_lost(comparison, i, MANY_CORNERS)) {
            misfits++;
        } else if (own.points >= OSW_FEWEST_AGREEING) {
            *(is_misfit(evidence, i, own.error) ? &misfits : &fitting) += 1;
        }
    }
    return misfits > fitting ? OSW_ALIGNMENT_MISFIT
           : fitting > 0     ? OSW_ALIGNMENT_FITS
                             : OSW_ALIGNMENT_UNCHECKED;
}

/* What a correction must show besides a clear improvement. */
typedef enum burden {
    A_MISS,         /* that matters */
    A_MISS_OR_TURN, /* or else only what `proves_turn` asks, since a camera is surely turned */
    A_MISS_AT_FIRST /* nothing over an earlier correction, since it risks no more than that did */
} burden;

/* Whether these eyes leave a rig that fits, clearly suit the held-out matches better than the given
 * ones do, and are worth their further freedom over any correction so far. */
static osw_status is_better(osw_arena *arena, const osw_correction *correction, const osw_eye *eyes,
                            osw_camera_set changed, burden asked, bool *better) {
    const bool surely = asked == A_MISS_OR_TURN;
    const osw_evidence *evidence = &correction->evidence;
    osw_point_choice choice = {changed, OSW_ANY_FRAME, .held_out_only = true};
    osw_comparison comparison;
    OSW_TRY(osw_compare(arena, evidence, evidence->eyes, eyes, &comparison));
    const osw_improvement held_out = osw_improvement_of(&comparison, choice);
    *better = osw_is_clear(held_out) && judge(&comparison) == OSW_ALIGNMENT_FITS &&
              (matters(&comparison, changed, 1) || (surely && proves_turn(evidence, held_out)));
    if (*better && correction->outcome == OSW_ALIGNMENT_ALIGNED) {
        choice.held_out_only = false;
        OSW_TRY(osw_compare(arena, evidence, correction->eyes, eyes, &comparison));
        const osw_improvement further = osw_improvement_of(&comparison, choice);
        *better = osw_is_clear(further) &&
                  (asked == A_MISS_AT_FIRST || matters(&comparison, changed, FURTHER_SHARE) ||
                   (surely && proves_turn(evidence, further)));
    }
    return OSW_OK;
}

static void adopt(osw_correction *correction, const osw_eye *eyes) {
    memcpy(correction->eyes, eyes, correction->evidence.cameras * sizeof *eyes);
    correction->outcome = OSW_ALIGNMENT_ALIGNED;
}

/* A shift comes first: it changes no disparity at all. A turn makes a rectified pair need
 * rectifying, which takes the offset between its principal points out of its disparities. */
static osw_status correct_pair(osw_arena *arena, osw_correction *correction) {
    const osw_evidence *evidence = &correction->evidence;
    const bool has_offset = osw_is_rectified_pair(evidence->eyes) &&
                            evidence->eyes[0].lens.cx != evidence->eyes[1].lens.cx;
    const burden asked = has_offset ? A_MISS : A_MISS_AT_FIRST;
    for (int turn = 0; turn < 2; turn++) {
        osw_eye eyes[2];
        bool better = false;
        OSW_TRY((turn ? osw_fit_pair_turn : osw_fit_pair_shift)(arena, evidence, eyes));
        OSW_TRY(is_better(arena, correction, eyes, osw_only(1), asked, &better));
        if (better) {
            adopt(correction, eyes);
        }
    }
    return OSW_OK;
}

osw_status osw_correct(osw_arena *arena, const osw_evidence *evidence, osw_correction *correction) {
    *correction = osw_no_correction(evidence, OSW_ALIGNMENT_UNCHECKED);
    const osw_evidence *rest = &correction->evidence;
    osw_fit fit;
    osw_comparison comparison;
    OSW_TRY(fit_without_strays(arena, evidence, correction, &fit, &comparison));
    correction->least_error = fit.median_error;
    OSW_TRY(osw_compare(arena, rest, rest->eyes, rest->eyes, &comparison));
    correction->outcome = judge(&comparison);
    /* Cameras that agree among themselves vouch for the calibration only as a majority. */
    if (2 * __builtin_popcount(rest->left_out & ~evidence->left_out) >= rest->cameras) {
        correction->outcome = OSW_ALIGNMENT_MISFIT;
        return OSW_OK;
    }
    const bool is_pair = osw_is_stereo_pair(rest->eyes, rest->cameras);
    if (is_pair && fit.cameras[1].agreeing >= OSW_FEWEST_AGREEING) {
        OSW_TRY(correct_pair(arena, correction));
    }
    if (correction->outcome == OSW_ALIGNMENT_ALIGNED) {
        OSW_TRY(osw_compare(arena, rest, correction->eyes, correction->eyes, &comparison));
        correction->least_error = fmin(correction->least_error, at_camera(&comparison, 1).error);
    }
    osw_camera_set turned = 0;
    bool surely = false;
    for (int32_t i = 0; i < rest->cameras; i++) {
        turned |= fit.cameras[i].turned ? osw_only(i) : 0;
        surely |= is_pair ? is_surely_toed_in(rest, &fit.cameras[i])
                          : is_surely_turned(rest, i, &fit.cameras[i], 1);
    }
    bool better = false;
    OSW_TRY(
        is_better(arena, correction, fit.eyes, turned, surely ? A_MISS_OR_TURN : A_MISS, &better));
    if (!better) {
        return OSW_OK;
    }
    /* A pair's matches fill its pictures, so a close fit leaves no room for a wrong lens. */
    osw_doubt doubt = {0};
    if (!is_pair || fit.median_error >= OSW_CLOSE_FIT) {
        OSW_TRY(osw_doubt_fit(arena, rest, &fit, &doubt));
    }
    /* Short of `serious`, a freer fit that only puts principal points for turns agrees with them.
     */
    if (!doubt.harmful && !(doubt.misled && doubt.serious)) {
        for (int32_t i = 0; i < rest->cameras; i++) {
            const double *turn = fit.cameras[i].turn;
            fit.eyes[i] = rest->eyes[i];
            osw_turn_rotation(
                (double[]){osw_coarsened(turn[0]), osw_coarsened(turn[1]), osw_coarsened(turn[2])},
                fit.eyes[i].pose.rotation);
        }
        adopt(correction, fit.eyes);
    } else if (correction->outcome != OSW_ALIGNMENT_ALIGNED) {
        correction->outcome = OSW_ALIGNMENT_MISFIT;
    }
    return OSW_OK;
}
