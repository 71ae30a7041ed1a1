/* Findings about a camera whose image is not where its calibration says. */
#include "calibrate/findings.h"
#include "geometry/pose.h"

/* A turn is reported from this angle, or from so many pixels of a longer lens. */
static const double NOTICEABLE_TURN = 0.18 * OSW_DEGREE;
static const double NOTICEABLE_PIXELS = 2.5;

static int32_t corners_tried(const osw_checking *c, int32_t camera) {
    int32_t tried = 0;
    for (int32_t other = 0; other < c->rig->count; other++) {
        tried += c->evidence.tried[camera][other] + c->evidence.tried[other][camera];
    }
    return tried;
}

/* Both it and its neighbours show texture where they should overlap, but not the same. A
 * blurred or blocky image has few matches too, but most of them agree. */
static bool is_lost(const osw_checking *c, int32_t camera) {
    const int32_t tried = corners_tried(c, camera);
    const osw_fitted_camera *fitted = &c->fit.cameras[camera];
    const bool consistent = fitted->agreeing >= 5 && 2 * fitted->agreeing > fitted->seen;
    return tried >= 150 && fitted->agreeing < 0.025 * tried && !consistent;
}

int32_t osw_count_lost(const osw_checking *c) {
    int32_t lost = 0;
    for (int32_t i = 0; i < c->rig->count; i++) {
        lost += is_lost(c, i);
    }
    return lost;
}

static bool is_turned(const osw_checking *c, int32_t i) {
    const double noticeable =
        fmin(NOTICEABLE_TURN, NOTICEABLE_PIXELS / osw_eye_density(&c->eyes[i]));
    return osw_sure_turn(&c->fit.cameras[i], c->eyes[i].pose.rotation) > noticeable;
}

int32_t osw_count_turned(const osw_checking *c) {
    int32_t turned = 0;
    for (int32_t i = 0; i < c->rig->count; i++) {
        turned += is_turned(c, i);
    }
    return turned;
}

void osw_find_turn(const osw_checking *c, int32_t i) {
    const osw_fitted_camera *camera = &c->fit.cameras[i];
    if (is_lost(c, i)) {
        osw_find(c->diagnosis, "mismatch", i,
                 "Camera %s's image does not show what its neighbours' do: %d of %d corners match. "
                 "Check that it is the right file and moment, that it is not mirrored or turned, "
                 "and that the lens model and the pose are this camera's.",
                 osw_name_of(c->rig, i), camera->agreeing, corners_tried(c, i));
        return;
    }
    if (!is_turned(c, i)) {
        return;
    }
    double own[3];
    osw_rotate_back(c->eyes[i].pose.rotation, camera->turn, own);
    const double degrees = c->diagnosis->cameras[i].turn;
    osw_find(
        c->diagnosis, "rotation", i,
        "Camera %s is turned %.2f degrees from its calibration (%.2f %s, %.2f %s, %.2f "
        "%sclockwise)%s. Run omnisweep refine on the same input, and use the rig that it writes.",
        osw_name_of(c->rig, i), degrees, fabs(own[1]) / OSW_DEGREE, own[1] < 0 ? "left" : "right",
        fabs(own[0]) / OSW_DEGREE, own[0] < 0 ? "down" : "up", fabs(own[2]) / OSW_DEGREE,
        own[2] < 0 ? "anti" : "",
        c->rig->count == 2 ? ", or the other camera the opposite way" : "");
}
