/* The public calls that give a capture's frames. */
#include "io/capture/capture.h"

#include "base/image.h"

#include <string.h>

/* A raw frame cannot be read again, so one that may become the key frame is kept. */
static void keep_frame(osw_capture *capture, int64_t index, const osw_image *images) {
    for (int32_t i = 0; i < capture->camera_count && images != capture->views; i++) {
        for (int32_t y = 0; y < images[i].height; y++) {
            memcpy(osw_image_row(&capture->views[i], y), osw_image_row(&images[i], y),
                   osw_image_row_bytes(&images[i]));
        }
    }
    capture->frame = index;
}

static osw_status read_frame(osw_capture *capture, int64_t index, const osw_image *images,
                             osw_frame *frame, osw_error *error) {
    osw_frame_label label = {.size = sizeof label};
    OSW_TRY(osw_capture_label(capture, index, &label, error));
    memcpy(capture->name, label.name, sizeof capture->name);
    bool found = false;
    OSW_TRY(osw_read_images(capture, index, images, &found, error));
    const osw_frame ours = {.size = sizeof ours,
                            .image_count = found ? capture->camera_count : 0,
                            .images = images,
                            .name = capture->name,
                            .late = osw_late_cameras(capture, index),
                            .shows_more = found && capture->info.kind == OSW_CAPTURE_RAW &&
                                          osw_shows_more(capture, index, images)};
    if (ours.shows_more != 0) {
        keep_frame(capture, index, images);
    }
    return osw_write_struct(frame, &ours, sizeof ours, "osw_frame", error);
}

osw_status osw_capture_read(osw_capture *capture, int64_t index, osw_frame *frame,
                            osw_error *error) {
    if (capture == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the capture is NULL");
    }
    return read_frame(capture, index, capture->views, frame, error);
}

osw_status osw_capture_read_into(osw_capture *capture, int64_t index, const osw_image *images,
                                 osw_frame *frame, osw_error *error) {
    if (capture == NULL || images == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the capture or the images are NULL");
    }
    for (int32_t i = 0; i < capture->camera_count; i++) {
        const osw_camera *camera = &capture->cameras[i];
        OSW_TRY(osw_image_check(&images[i], camera->name, camera->width, camera->height,
                                capture->info.channels, capture->info.type, error));
        if (images[i].memory != OSW_HOST) {
            return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                            "%s: a capture decodes only into host memory", camera->name);
        }
    }
    return read_frame(capture, index, images, frame, error);
}

osw_status osw_capture_renew_key(osw_capture *capture, osw_error *error) {
    if (capture == NULL || capture->info.kind != OSW_CAPTURE_RAW ||
        capture->frame == OSW_NO_FRAME ||
        !osw_shows_more(capture, capture->frame, capture->views)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_capture_renew_key must follow the reading of a frame that shows more");
    }
    return osw_take_key_frame(capture, error);
}
