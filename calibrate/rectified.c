#include "calibrate/rectified.h"

#include "calibrate/pair_fit.h"
#include "geometry/pose.h"

#include <string.h>

/* The rectified cameras' median error over the raw ones': clearly less, and no more. */
static const double FAR_BETTER = 0.7;
static const double AS_GOOD = 1.25;

/* Radians, or a share of the focal length, that is only a file's rounding. */
static const double ROUNDING = 1e-4;

bool osw_knows_rectified(const osw_rig *rig) {
    return rig->cameras[0].camera.rectified[0] > 0 && rig->cameras[1].camera.rectified[0] > 0;
}

static bool are_alike(const osw_eye *a, const osw_eye *b) {
    bool alike = a->lens.model == b->lens.model;
    for (int i = 0; i < OSW_LENS_COEFFICIENTS; i++) {
        alike &= a->lens.k[i] == b->lens.k[i];
    }
    for (int i = 0; i < 9; i++) {
        alike &= fabs(a->pose.rotation[i] - b->pose.rotation[i]) < ROUNDING;
    }
    return alike && fabs(a->lens.fx - b->lens.fx) + fabs(a->lens.fy - b->lens.fy) +
                            fabs(a->lens.cx - b->lens.cx) + fabs(a->lens.cy - b->lens.cy) <
                        ROUNDING * a->lens.fx;
}

/* The pair's frame, rolled by right angles to stand as the first picture does. */
static osw_pose upright_frame(const osw_eye raw[2]) {
    osw_pose frame = osw_pair_frame(raw);
    const osw_pose first = osw_pose_relative(&raw[0].pose, &frame);
    const bool along_rows = osw_lies_along_rows(raw);
    const double cosine = along_rows ? copysign(1, first.rotation[0]) : 0;
    const double sine = along_rows ? 0 : copysign(1, first.rotation[3]);
    for (double *row = frame.rotation; row < frame.rotation + 9; row += 3) {
        const double x = cosine * row[0] + sine * row[1];
        row[1] = cosine * row[1] - sine * row[0];
        row[0] = x;
    }
    return frame;
}

bool osw_rectified_eyes(const osw_rig *rig, osw_eye eyes[2]) {
    osw_eye raw[2];
    osw_eyes_of(rig, raw);
    const osw_pose frame = upright_frame(raw);
    for (int i = 0; i < 2; i++) {
        const osw_camera *own = &rig->cameras[i].camera;
        osw_camera camera = {.width = own->width, .height = own->height, .parameter_count = 4};
        memcpy(camera.parameters,
               osw_knows_rectified(rig) ? own->rectified : rig->cameras[0].camera.parameters,
               sizeof own->rectified);
        eyes[i] = raw[i];
        memcpy(eyes[i].pose.rotation, frame.rotation, sizeof frame.rotation);
        if (osw_lens_from_camera(&camera, &eyes[i].lens, NULL) != OSW_OK) {
            return false;
        }
    }
    return !(are_alike(&eyes[0], &raw[0]) && are_alike(&eyes[1], &raw[1]));
}

/* As any two real lenses do. Through those, no raw images' rows would agree. */
static bool distort_differently(const osw_rig *rig) {
    bool differ = false;
    for (int i = 0; i < OSW_LENS_COEFFICIENTS; i++) {
        differ |= rig->cameras[0].lens.k[i] != rig->cameras[1].lens.k[i];
    }
    return differ;
}

bool osw_images_are_rectified(const osw_rig *rig, const osw_correction *raw,
                              const osw_correction *rectified) {
    const bool known = osw_knows_rectified(rig);
    const bool fits = rectified->outcome == OSW_ALIGNMENT_FITS;
    if ((!fits && rectified->outcome != OSW_ALIGNMENT_ALIGNED) ||
        2 * rectified->evidence.count < raw->evidence.count ||
        (!known && raw->outcome == OSW_ALIGNMENT_FITS)) {
        return false;
    }
    /* A knock that happened to bring the rows together would be a great coincidence. */
    const bool simpler =
        fits && raw->outcome != OSW_ALIGNMENT_FITS && (known || distort_differently(rig));
    return raw->outcome == OSW_ALIGNMENT_UNCHECKED ||
           rectified->least_error < (simpler ? AS_GOOD : FAR_BETTER) * raw->least_error;
}
