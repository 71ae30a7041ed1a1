#include "io/formats/opencv_size.h"

#include "io/files/notes.h"
#include "io/formats/lines.h"

#include <math.h>

static bool is_centred(const osw_camera *camera, int32_t width, int32_t height) {
    return fabs(camera->parameters[2] - width / 2.0) < 0.05 * width &&
           fabs(camera->parameters[3] - height / 2.0) < 0.05 * height;
}

/* Python's users often store an image's shape, which is its height, width and perhaps channels. */
static osw_status read_shape(const osw_import *import, const osw_stored *size, osw_camera *camera) {
    double sides[3] = {0};
    if (osw_json_numbers(size->value, sides, 3) == 3 && sides[2] >= 1 && sides[2] <= 4 &&
        osw_whole_number(sides[0], &camera->height) && osw_whole_number(sides[1], &camera->width)) {
        return OSW_OK;
    }
    OSW_TRY(osw_fields_size(&size->parent, size->key, &camera->width, &camera->height));
    const int32_t first = camera->width;
    const int32_t second = camera->height;
    if (4 * (int64_t)second <= 5 * (int64_t)first || !is_centred(camera, second, first)) {
        return OSW_OK;
    }
    camera->width = second;
    camera->height = first;
    if (import->count == 0 || size->label != OSW_LABEL_NONE) {
        osw_note(import->options,
                 "%s: \"%s\" is taken as height and width, since the principal point is in the "
                 "middle of %dx%d",
                 size->parent.place, size->key, second, first);
    }
    return OSW_OK;
}

osw_status osw_storage_read_size(const osw_import *import, const osw_storage *storage,
                                 int32_t label, osw_camera *camera) {
    const osw_stored *size = osw_storage_find_shared(storage, OSW_ROLE_SIZE, label);
    const osw_stored *width = osw_storage_find_shared(storage, OSW_ROLE_WIDTH, label);
    const osw_stored *height = osw_storage_find_shared(storage, OSW_ROLE_HEIGHT, label);
    if (width != NULL && height != NULL) {
        OSW_TRY(osw_fields_integer(&width->parent, width->key, &camera->width));
        return osw_fields_integer(&height->parent, height->key, &camera->height);
    }
    return size != NULL ? read_shape(import, size, camera) : OSW_OK;
}
