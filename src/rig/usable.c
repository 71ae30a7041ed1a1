/* Which pixels a camera's mask and crop leave. A crop is never stored as a picture, so a
 * calibration of many large cameras stays small. */
#include "rig/rig.h"

#include <string.h>

/* The columns of row y that the crop keeps, from `first` up to `end`. */
static void crop_row(const osw_camera *camera, int32_t y, int32_t *first, int32_t *end) {
    const double *crop = camera->crop;
    *first = 0;
    *end = camera->width;
    if (camera->crop_shape == OSW_CROP_NONE) {
        return;
    }
    const double height = (2 * y - crop[1] - crop[3]) / (crop[3] - crop[1]);
    if (fabs(height) > 1) {
        *end = 0;
        return;
    }
    const double share = camera->crop_shape == OSW_CROP_ELLIPSE ? sqrt(1 - height * height) : 1;
    const double inset = (1 - share) * (crop[2] - crop[0]) / 2;
    *first = (int32_t)fmin(fmax(ceil(crop[0] + inset), 0), camera->width);
    *end = (int32_t)fmin(fmax(floor(crop[2] - inset) + 1, *first), camera->width);
}

bool osw_is_masked(const osw_rig_camera *camera) {
    return camera->mask != NULL || camera->camera.crop_shape != OSW_CROP_NONE;
}

void osw_mask_span(const osw_rig_camera *camera, int32_t x, int32_t y, int32_t count,
                   uint8_t *weights) {
    int32_t first;
    int32_t end;
    crop_row(&camera->camera, y, &first, &end);
    first = osw_clamp(first - x, 0, count);
    end = osw_clamp(end - x, first, count);
    if (camera->mask != NULL) {
        memcpy(weights, camera->mask + (size_t)y * camera->camera.width + x, count);
    } else {
        memset(weights, UINT8_MAX, count);
    }
    memset(weights, 0, first);
    memset(weights + end, 0, count - end);
}

uint8_t osw_mask_at(const osw_rig_camera *camera, int32_t x, int32_t y) {
    int32_t first;
    int32_t end;
    crop_row(&camera->camera, y, &first, &end);
    if (x < first || x >= end) {
        return 0;
    }
    return camera->mask != NULL ? camera->mask[(size_t)y * camera->camera.width + x] : UINT8_MAX;
}
