/* Noticing calibrations whose lengths are not metres. */
#include "io/formats/formats.h"

#include "io/files/notes.h"

#include <math.h>

/* In metres. Even on a lorry, neighbouring cameras are nearer than the first. */
static const double suspect_spacing = 10;
static const double absurd_spacing = 20000;

/* The widest gap between a camera and its nearest neighbour, or 0 for a lone camera. */
static osw_status find_spacing(const osw_rig *rig, double *spacing, int32_t *loneliest,
                               osw_error *error) {
    const int32_t count = osw_rig_camera_count(rig);
    osw_camera camera = {.size = sizeof camera};
    osw_camera other = camera;
    *spacing = 0;
    for (int32_t i = 0; i < count && count > 1; i++) {
        OSW_TRY(osw_rig_get_camera(rig, i, &camera, error));
        double nearest = INFINITY;
        for (int32_t step = 1; step < count && nearest > *spacing; step++) {
            OSW_TRY(osw_rig_get_camera(rig, (i + step) % count, &other, error));
            const double *a = camera.pose.position;
            const double *b = other.pose.position;
            nearest = fmin(nearest, hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]));
        }
        if (nearest > *spacing) {
            *spacing = nearest;
            *loneliest = i;
        }
    }
    return OSW_OK;
}

osw_status osw_check_units(const osw_rig *rig, const char *path, const osw_read_options *options,
                           osw_error *error) {
    double spacing = 0;
    int32_t loneliest = 0;
    OSW_TRY(find_spacing(rig, &spacing, &loneliest, error));
    if (spacing > absurd_spacing) {
        return OSW_FAIL(
            error, OSW_FILE_ERROR,
            "%s: camera %d is %.3g m from the nearest other, which is absurd for a rig; "
            "check its position and the units",
            path, loneliest, spacing);
    }
    if (spacing >= suspect_spacing && options->metres_per_unit == 0) {
        osw_note(options,
                 "%s: cameras are %.4g m apart, so its lengths are probably millimetres, not "
                 "metres; if so, pass --units mm (or cm, or m to confirm)",
                 path, spacing);
    }
    return OSW_OK;
}
