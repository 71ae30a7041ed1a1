/* Finding the first frame that shows something, and each camera's image circle on the way.
 *
 * Frame 0 of a sound capture settles both, and nothing more is read. Otherwise frames 1, 2, 4, 8
 * and so on are tried, so that even a camera that never shows anything costs few frames. */
#include "io/capture/capture.h"

#include "io/capture/detail.h"
#include "io/files/notes.h"

#include <math.h>

/* A contrast, in levels of 255, that no later frame need better. Well-lit scenes have 20 to 100. */
static const float clear = OSW_CLEAR_CONTRAST;

/* By this factor a fade has moved on; a still scene's contrast varies far less. */
static const float brighter = 1.4F;

/* By this one a picture differs from what shows through a covered lens. */
static const float uncovered = 4;

static osw_detail detail_of(const osw_capture *capture, int32_t camera, const osw_image *images) {
    const double *lens = capture->cameras[camera].parameters;
    return osw_measure_detail(&images[camera], lens[2], lens[3]);
}

/* A fade that still goes on has doubled its light by twice its age. */
static bool betters(const osw_key_search *key, int32_t camera, int64_t index, float contrast) {
    const float factor = index <= 2 * key->since[camera] + 1 ? brighter : uncovered;
    return key->detail[camera] < clear && contrast > factor * key->detail[camera];
}

bool osw_shows_more(const osw_capture *capture, int64_t index, const osw_image *images) {
    for (int32_t i = 0; i < capture->camera_count; i++) {
        if (capture->key.detail[i] < clear &&
            betters(&capture->key, i, index, detail_of(capture, i, images).contrast)) {
            return true;
        }
    }
    return false;
}

static bool takes_circle(const osw_capture *capture, int32_t camera) {
    return capture->rig != NULL && capture->masks.items[camera][0] == '\0';
}

/* A scene that is dark along the rim, or a half-covered lens, hides a circle that is there. */
static bool lacks_circle(const osw_capture *capture, int32_t camera, osw_detail detail) {
    osw_image mask = {0};
    return detail.has_black_corners && takes_circle(capture, camera) &&
           osw_rig_get_mask(capture->rig, camera, &mask, NULL) == OSW_OK && mask.data == NULL;
}

static osw_status take_circle(osw_capture *capture, int32_t camera, osw_error *error) {
    /* The glow in a covered lens may have passed for a circle. */
    if (capture->key.detail[camera] == 0) {
        OSW_TRY(osw_rig_set_mask(capture->rig, camera, NULL, error));
    }
    return osw_rig_mask_image_circle(capture->rig, camera, &capture->views[camera], NULL, error);
}

/* Takes what the frame in the views adds. It `settles` the search if no later one should add more.
 */
static osw_status examine(osw_capture *capture, bool *settles, osw_error *error) {
    osw_key_search *key = &capture->key;
    const uint32_t late = osw_late_cameras(capture, capture->frame);
    int32_t showing = 0;
    bool is_better = false;
    float faintest = clear;
    float strongest = 0;
    *settles = late == 0;
    for (int32_t i = 0; i < capture->camera_count; i++) {
        const osw_detail detail = detail_of(capture, i, capture->views);
        const bool gains = betters(key, i, capture->frame, detail.contrast);
        /* Frame 0's circles came with the masks. */
        if (capture->frame > 0 && detail.contrast > 0 &&
            (gains ? takes_circle(capture, i) : lacks_circle(capture, i, detail))) {
            OSW_TRY(take_circle(capture, i, error));
        }
        if (gains) {
            key->detail[i] = detail.contrast;
            key->since[i] = capture->frame;
        }
        faintest = fminf(faintest, detail.contrast);
        strongest = fmaxf(strongest, detail.contrast);
        is_better |= gains;
        showing += detail.contrast > 0 && (late >> i & 1) == 0;
        *settles &= (!gains || detail.contrast >= clear) && !lacks_circle(capture, i, detail);
    }
    *settles &= faintest == clear || uncovered * faintest > strongest;
    if (showing > key->showing || (showing == key->showing && is_better)) {
        key->showing = showing;
        capture->info.key_frame = capture->frame;
    }
    return OSW_OK;
}

osw_status osw_take_key_frame(osw_capture *capture, osw_error *error) {
    capture->info.key_frame = capture->frame;
    return examine(capture, &(bool){false}, error);
}

static int64_t next_trial(int64_t index, int64_t last) {
    const int64_t next = index > 0 ? 2 * index : 1;
    return next < last ? next : last;
}

/* Many programs save a black picture as grey, and it says nothing of white. So the first frame that
 * shows something may widen the format. */
static osw_status try_frame(osw_capture *capture, int64_t index, bool *settles, osw_error *error) {
    const osw_capture_info narrow = capture->info;
    const float white = capture->white;
    capture->format_is_open = capture->key.showing == 0 && osw_has_only_images(capture);
    osw_status status = osw_read_images(capture, index, capture->views, &(bool){false}, error);
    if (status == OSW_OK) {
        status = examine(capture, settles, error);
    }
    if (capture->format_is_open && capture->key.showing == 0) {
        capture->info = narrow;
        capture->white = white;
        capture->frame = OSW_NO_FRAME;
    }
    capture->format_is_open = false;
    /* A corrupt frame is told of when its turn comes. */
    return status == OSW_FILE_ERROR ? OSW_OK : status;
}

osw_status osw_find_key_frame(osw_capture *capture, osw_error *error) {
    bool settled = false;
    OSW_TRY(examine(capture, &settled, error));
    const int64_t last = capture->info.frame_count - 1;
    for (int64_t index = 0; !settled && index < last;) {
        index = next_trial(index, last);
        OSW_TRY(osw_check_cancelled(&capture->options, capture->first_paths.items[0], error));
        OSW_TRY(try_frame(capture, index, &settled, error));
    }
    return OSW_OK;
}
