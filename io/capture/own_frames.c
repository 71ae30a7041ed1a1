/* The key frame among a caller's own frames: they pass through a capture that has no files. */
#include "base/error.h"
#include "base/image.h"
#include "io/capture/capture.h"
#include "io/capture/detail.h"

#include <omnisweep/key_frame.h>
#include <stdlib.h>

struct osw_key_finder {
    osw_capture capture;
};

static osw_status describe_cameras(osw_capture *capture, uint32_t circles, osw_error *error) {
    for (int32_t i = 0; capture->rig != NULL && i < capture->camera_count; i++) {
        capture->cameras[i].size = sizeof(osw_camera);
        OSW_TRY(osw_rig_get_camera(capture->rig, i, &capture->cameras[i], error));
        /* A camera that has a mask's file takes no circle. */
        OSW_TRY(osw_paths_add(&capture->masks, (circles >> i & 1) != 0 ? "" : "given", error));
    }
    return OSW_OK;
}

osw_status osw_key_finder_create(osw_rig *rig, uint32_t circles, osw_key_finder **finder,
                                 osw_error *error) {
    if (finder == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_key_finder_create needs a place for it");
    }
    *finder = NULL;
    const int32_t count = rig != NULL ? osw_rig_camera_count(rig) : 2;
    if (count < 1 || count > OSW_MAX_STITCH_CAMERAS) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the rig must have 1 to %d cameras, not %d",
                        OSW_MAX_STITCH_CAMERAS, count);
    }
    osw_key_finder *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "there is no memory for a key finder");
    }
    made->capture.rig = rig;
    made->capture.camera_count = count;
    made->capture.frame = OSW_NO_FRAME;
    const osw_status status = describe_cameras(&made->capture, circles, error);
    if (status != OSW_OK) {
        osw_key_finder_destroy(made);
        return status;
    }
    *finder = made;
    return OSW_OK;
}

void osw_key_finder_destroy(osw_key_finder *finder) {
    if (finder != NULL) {
        osw_paths_free(&finder->capture.masks);
    }
    free(finder);
}

static osw_status check_image(const osw_capture *capture, int32_t index, const osw_image *image,
                              osw_error *error) {
    const osw_camera *camera = &capture->cameras[index];
    const bool is_sized = capture->rig != NULL;
    return osw_host_image_check(
        image, is_sized ? camera->name : "an image of the pair",
        is_sized ? camera->width : image->width, is_sized ? camera->height : image->height,
        image->channels == 1 ? 1 : 3, image->type == OSW_U16 ? OSW_U16 : OSW_U8, error);
}

osw_status osw_key_finder_add(osw_key_finder *finder, int64_t index, const osw_image *images,
                              osw_key_verdict *verdict, osw_error *error) {
    if (finder == NULL || images == NULL || verdict == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_key_finder_add needs a finder, a frame and a place for the verdict");
    }
    osw_capture *capture = &finder->capture;
    const bool is_first = capture->frame == OSW_NO_FRAME;
    if (is_first ? index != 0 : index <= capture->frame) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "frames must count up from 0, so frame %lld cannot come next",
                        (long long)index);
    }
    for (int32_t i = 0; i < capture->camera_count; i++) {
        OSW_TRY(check_image(capture, i, &images[i], error));
        capture->views[i] = images[i];
    }
    capture->frame = index;
    osw_key_verdict found = {.size = sizeof found, .is_blank = 1, .is_final = 1};
    found.is_key = is_first || osw_shows_more(capture, index, images);
    if (found.is_key) {
        OSW_TRY(osw_take_key_frame(capture, error));
    }
    for (int32_t i = 0; i < capture->camera_count; i++) {
        found.is_blank &= capture->key.detail[i] == 0;
        found.is_final &= capture->key.detail[i] >= OSW_CLEAR_CONTRAST;
    }
    return osw_write_struct(verdict, &found, sizeof found, "osw_key_verdict", error);
}
