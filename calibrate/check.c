/* The public call for checking a rig, and the findings that follow from its figures. */
#include "base/error.h"
#include "base/median.h"
#include "calibrate/brightness.h"
#include "calibrate/suspects.h"
#include "geometry/pose.h"

#include <stdio.h>

/* How far out cameras are looked for, and again if one is not found. */
static const double MAX_TURNS[2] = {4 * OSW_DEGREE, 15 * OSW_DEGREE};

/* A turn is reported from this angle, or from so many pixels of a longer lens. */
static const double NOTICEABLE_TURN = 0.18 * OSW_DEGREE;
static const double NOTICEABLE_PIXELS = 2.5;

/* Ratios to the median camera. Lenses and sensors of one make differ by less. */
static const double NOTICEABLE_EXPOSURE = 1.16;
static const double NOTICEABLE_TINT = 1.12;

/* For unmatched overlaps: a ratio that parallax does not give, and a picture's mean over white. */
static const double GROSS_EXPOSURE = 1.4;
static const double BURNT_OUT = 0.7;
static const double BLACKED_OUT = 0.1;

/* Metres between neighbours that few rigs exceed, or fall short of. */
static const double WIDEST_SPACING = 2.5;
static const double NARROWEST_SPACING = 0.004;

typedef struct checking {
    osw_arena arena;
    const osw_rig *rig;
    osw_eye eyes[OSW_CAMERAS];
    osw_evidence evidence;
    osw_fit fit;
    osw_diagnosis *diagnosis;
} checking;

static const char *name_of(const checking *c, int32_t camera) {
    return c->rig->cameras[camera].camera.name;
}

static void check_units(const checking *c) {
    const int32_t count = c->rig->count;
    double nearest[OSW_CAMERAS] = {0};
    int32_t loneliest = 0;
    for (int32_t i = 0; i < count; i++) {
        nearest[i] = osw_nearest_neighbour(c->eyes, count, i);
        loneliest = nearest[i] > nearest[loneliest] ? i : loneliest;
    }
    const double widest = nearest[loneliest];
    const double usual = osw_median_of(nearest, count);
    if (usual > WIDEST_SPACING) {
        const bool millimetres = usual >= 30;
        osw_find(
            c->diagnosis, "units", -1,
            "Neighbouring cameras are %.3g m apart, so the positions are probably in %s, and every "
            "distance is too large. Pass --units %s, or --units m if the rig is that large.",
            usual, millimetres ? "millimetres" : "centimetres or inches",
            millimetres ? "mm" : "cm or in");
    } else if (widest < NARROWEST_SPACING && usual > OSW_LEAST_BASELINE) {
        osw_find(c->diagnosis, "units", -1,
                 "Neighbouring cameras are %.3g mm apart, so the positions have probably been "
                 "converted to metres twice, and every distance is too small. Correct them, or "
                 "pass --units m if the rig is that small.",
                 1000 * usual);
    } else if (widest > WIDEST_SPACING && widest > 30 * usual) {
        osw_find(c->diagnosis, "units", loneliest,
                 "Camera %s is %.3g m from the others, which are %.3g m apart, so its position is "
                 "probably not in metres. Correct it, or pass --units m if it is right.",
                 name_of(c, loneliest), widest, usual);
    }
}

static void check_overlaps(const checking *c) {
    const int32_t count = c->rig->count;
    int32_t groups[OSW_CAMERAS] = {0};
    int32_t sizes[OSW_CAMERAS] = {0};
    for (int32_t i = 0; i < count; i++) {
        groups[i] = i;
    }
    for (int32_t step = 0; step < count * count * count; step++) {
        const int32_t a = step % count;
        const int32_t b = step / count % count;
        groups[a] = c->evidence.overlaps[a][b] > 0 ? osw_min(groups[a], groups[b]) : groups[a];
    }
    for (int32_t i = 0; i < count; i++) {
        sizes[groups[i]]++;
    }
    int32_t first_group = -1;
    for (int32_t i = 0; i < count; i++) {
        if (sizes[i] == 1) {
            osw_find(c->diagnosis, "overlap", i,
                     "Camera %s shares no part of its view with another, so it gives no distance "
                     "and cannot be checked. Check its rotation and its mask, turn it towards a "
                     "neighbour, or fit a wider lens.",
                     name_of(c, i));
        } else if (sizes[i] > 1 && first_group >= 0) {
            osw_find(c->diagnosis, "overlap", i,
                     "No chain of overlaps joins camera %s to camera %s, so their two groups "
                     "cannot be checked against each other. Close the gap with a turned or added "
                     "camera, or wider lenses.",
                     name_of(c, i), name_of(c, first_group));
        } else if (sizes[i] > 1) {
            first_group = i;
        }
    }
}

static int32_t corners_tried(const checking *c, int32_t camera) {
    int32_t tried = 0;
    for (int32_t other = 0; other < c->rig->count; other++) {
        tried += c->evidence.tried[camera][other] + c->evidence.tried[other][camera];
    }
    return tried;
}

/* Both it and its neighbours show texture where they should overlap, but not the same. A
 * blurred or blocky image has few matches too, but most of them agree. */
static bool is_lost(const checking *c, int32_t camera) {
    const int32_t tried = corners_tried(c, camera);
    const osw_fitted_camera *fitted = &c->fit.cameras[camera];
    const bool consistent = fitted->agreeing >= 5 && 2 * fitted->agreeing > fitted->seen;
    return tried >= 150 && fitted->agreeing < 0.025 * tried && !consistent;
}

static int32_t count_lost(const checking *c) {
    int32_t lost = 0;
    for (int32_t i = 0; i < c->rig->count; i++) {
        lost += is_lost(c, i);
    }
    return lost;
}

/* The most by which the camera is surely turned, about its fitted axis or one of its own. */
static double sure_turn(const osw_fitted_camera *camera, const double rotation[9]) {
    double surest = 0;
    for (int32_t k = 0; k < 4; k++) {
        double axis[3];
        double spread[3];
        for (int32_t i = 0; i < 3; i++) {
            axis[i] = k < 3 ? rotation[3 * i + k] : camera->turn[i];
        }
        osw_normalise(axis);
        osw_rotate(camera->covariance, axis, spread);
        surest = fmax(surest, fabs(osw_dot(axis, camera->turn)) - 2 * sqrt(osw_dot(axis, spread)));
    }
    return surest;
}

static void check_rotation(const checking *c, int32_t i) {
    const osw_fitted_camera *camera = &c->fit.cameras[i];
    if (is_lost(c, i)) {
        osw_find(c->diagnosis, "mismatch", i,
                 "Camera %s's image does not show what its neighbours' do: %d of %d corners match. "
                 "Check that it is the right file and moment, that it is not mirrored or turned, "
                 "and that the lens model and the pose are this camera's.",
                 name_of(c, i), camera->agreeing, corners_tried(c, i));
        return;
    }
    const double noticeable =
        fmin(NOTICEABLE_TURN, NOTICEABLE_PIXELS / osw_eye_density(&c->eyes[i]));
    if (sure_turn(camera, c->eyes[i].pose.rotation) <= noticeable) {
        return;
    }
    double own[3];
    osw_rotate_back(c->eyes[i].pose.rotation, camera->turn, own);
    const double degrees = c->diagnosis->cameras[i].turn;
    char wider[32] = "";
    if (degrees > 3) {
        (void)snprintf(wider, sizeof wider, " --max-turn %.0f", fmin(ceil(degrees) + 2, 20));
    }
    osw_find(
        c->diagnosis, "rotation", i,
        "Camera %s is turned %.2f degrees from its calibration (%.2f %s, %.2f %s, %.2f "
        "%sclockwise)%s. Run omnisweep refine%s on the same input, and use the rig that it writes.",
        name_of(c, i), degrees, fabs(own[1]) / OSW_DEGREE, own[1] < 0 ? "left" : "right",
        fabs(own[0]) / OSW_DEGREE, own[0] < 0 ? "down" : "up", fabs(own[2]) / OSW_DEGREE,
        own[2] < 0 ? "anti" : "",
        c->rig->count == 2 ? ", or the other camera the opposite way" : "", wider);
}

/* A picture that is black or burnt out has no matched patches to compare. */
static void check_gross_exposure(const checking *c, int32_t i) {
    double ratios[OSW_CAMERAS];
    int32_t count = 0;
    for (int32_t other = 0; other < c->rig->count; other++) {
        if (c->evidence.overlaps[i][other] > 0) {
            ratios[count] = osw_brightness_ratio(&c->eyes[i], &c->eyes[other]);
            count += !isnan(ratios[count]);
        }
    }
    bool brighter = count > 0;
    bool darker = count > 0;
    for (int32_t k = 0; k < count; k++) {
        brighter &= ratios[k] > GROSS_EXPOSURE;
        darker &= ratios[k] < 1 / GROSS_EXPOSURE;
    }
    const double own = osw_mean_brightness(c->eyes[i].view);
    if (brighter && own > BURNT_OUT) {
        osw_find(c->diagnosis, "exposure", i,
                 "Camera %s is much brighter than its neighbours, and too burnt out to compare. "
                 "Lock every camera to one exposure and gain.",
                 name_of(c, i));
    } else if (darker && own < BLACKED_OUT) {
        osw_find(c->diagnosis, "exposure", i,
                 "Camera %s is much darker than its neighbours, and too dark to compare. Uncover "
                 "its lens, and lock every camera to one exposure and gain.",
                 name_of(c, i));
    }
}

static void check_exposure(const checking *c, int32_t i) {
    const double *gain = c->diagnosis->cameras[i].gain;
    if (isnan(gain[0])) {
        check_gross_exposure(c, i);
        return;
    }
    const double exposure = cbrt(gain[0] * gain[1] * gain[2]);
    const double tint =
        fmax(fmax(gain[0], gain[1]), gain[2]) / fmin(fmin(gain[0], gain[1]), gain[2]);
    const char *others = c->rig->count == 2 ? "the other" : "the others";
    if (tint > NOTICEABLE_TINT) {
        osw_find(c->diagnosis, "exposure", i,
                 "Camera %s's colour is off: its red, green and blue are %.2f, %.2f and %.2f times "
                 "those of %s. Stitching evens that out unless it clips; lock every camera to one "
                 "white balance and exposure.",
                 name_of(c, i), gain[0], gain[1], gain[2], others);
    } else if (fmax(exposure, 1 / exposure) > NOTICEABLE_EXPOSURE) {
        osw_find(c->diagnosis, "exposure", i,
                 "Camera %s is %s than %s: %.2f times as bright. Stitching evens that out unless "
                 "it clips; lock every camera to one exposure and gain.",
                 name_of(c, i), exposure > 1 ? "brighter" : "darker", others, exposure);
    }
}

static osw_status match_and_fit(checking *c, double max_turn) {
    osw_evidence_free(&c->evidence);
    OSW_TRY(osw_evidence_add(&c->evidence, &c->arena, c->eyes, c->rig->count, max_turn));
    return osw_fit_evidence(&c->arena, &c->evidence, false, false, &c->fit);
}

static osw_status examine(checking *c, const osw_image *images, const osw_check_options *options) {
    OSW_TRY(osw_look(&c->arena, c->rig, images, c->eyes));
    OSW_TRY(osw_try_suspects(&c->arena, c->rig, options->calibrated, c->eyes, c->diagnosis));
    if (!options->units_confirmed) {
        check_units(c);
    }
    bool explained = c->diagnosis->info.finding_count > 0;
    OSW_TRY(match_and_fit(c, MAX_TURNS[0]));
    if (count_lost(c) > 0) {
        OSW_TRY(match_and_fit(c, MAX_TURNS[1]));
    }
    OSW_TRY(osw_diagnosis_measure(c->diagnosis, &c->arena, &c->evidence, &c->fit));
    check_overlaps(c);
    if (!explained && count_lost(c) == 0) {
        OSW_TRY(osw_fit_is_misled(&c->arena, &c->evidence, &c->fit, &explained));
        if (explained) {
            osw_find(c->diagnosis, "geometry", -1,
                     "No turn of the cameras explains the matches, but other lenses or positions "
                     "do. Check that the calibration is this rig's, with each lens in its place; "
                     "if so, run omnisweep refine --lenses --positions on several frames.");
        }
    }
    /* Undoing a gross fault by guesswork leaves errors of its own, which would pass for turns. */
    for (int32_t i = 0; i < c->rig->count && !explained; i++) {
        check_rotation(c, i);
    }
    for (int32_t i = 0; i < c->rig->count; i++) {
        check_exposure(c, i);
    }
    return OSW_OK;
}

osw_status osw_check(osw_context *context, const osw_rig *rig, const osw_image *images,
                     const osw_check_options *options, osw_diagnosis **diagnosis,
                     osw_error *error) {
    if (diagnosis == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the place for the diagnosis is NULL");
    }
    *diagnosis = NULL;
    osw_check_options ours;
    OSW_TRY(osw_check_matchable(context, rig, error));
    OSW_TRY(osw_read_struct(options, &ours, sizeof ours, "osw_check_options", error));
    if (ours.calibrated != NULL && ours.calibrated->count != rig->count) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the rig has %d cameras, but the calibrated one %d", rig->count,
                        ours.calibrated->count);
    }
    checking c = {.arena = {.context = context, .error = error}, .rig = rig};
    OSW_TRY(osw_diagnosis_create(&c.diagnosis, error));
    const osw_status status = examine(&c, images, &ours);
    osw_evidence_free(&c.evidence);
    osw_arena_release(&c.arena);
    if (status == OSW_OK) {
        *diagnosis = c.diagnosis;
    } else {
        osw_diagnosis_destroy(c.diagnosis);
    }
    return status;
}
