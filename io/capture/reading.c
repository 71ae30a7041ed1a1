/* Decoding a capture's frames into one format, in its own pictures or the caller's. */
#include "io/capture/capture.h"

#include "base/image.h"
#include "io/files/jobs.h"
#include "io/files/notes.h"
#include "io/images/convert.h"

#include <string.h>

enum { BANDS = 8 }; /* of each image, so that few cameras still feed many threads */

typedef struct reading {
    osw_capture *capture;
    int64_t index;
    const osw_image *images;
    bool decoded; /* the views do not hold the frame already */
} reading;

static osw_decoder *decoder_of(const osw_capture *capture, int32_t track) {
    return capture->feeds[osw_feed_of(capture, track)].decoder;
}

/* Whether a video's planes make the capture's pixels in one step. None do before it has a format.
 */
static bool is_direct(const osw_capture *capture, int32_t track) {
    const osw_decoder *decoder = decoder_of(capture, track);
    return decoder != NULL &&
           osw_decoder_clip(decoder)->planes.channels == capture->info.channels &&
           osw_decoder_clip(decoder)->planes.type == capture->info.type;
}

static osw_status fetch(void *argument, int32_t feed, osw_error *error) {
    const reading *work = argument;
    osw_decoder *decoder = work->capture->feeds[feed].decoder;
    return decoder != NULL
               ? osw_decoder_fetch(decoder, osw_frame_of(work->capture, feed, work->index), error)
               : OSW_OK;
}

static osw_status decode(void *argument, int32_t track, osw_error *error) {
    const reading *work = argument;
    osw_capture *capture = work->capture;
    if (is_direct(capture, track)) {
        return OSW_OK;
    }
    osw_image *picture = &capture->pictures[track];
    osw_image_free(picture);
    osw_decoder *decoder = decoder_of(capture, track);
    char path[OSW_PATH_SIZE];
    return decoder != NULL
               ? osw_decoder_read(decoder, osw_frame_of(capture, track, work->index), picture,
                                  error)
               : osw_image_read(osw_frame_path(capture, track, work->index, path), picture, error);
}

osw_status osw_decode_pictures(osw_capture *capture, int64_t index, osw_error *error) {
    reading work = {.capture = capture, .index = index};
    OSW_TRY(osw_run_jobs(capture->pool, capture->feed_count, fetch, &work, error));
    return osw_run_jobs(capture->pool, capture->layout.track_count, decode, &work, error);
}

void osw_widen_format(osw_capture *capture, int64_t index) {
    osw_common_format format = {capture->info.channels, capture->info.type, capture->white, NULL};
    char brightest[OSW_PATH_SIZE];
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        const float white = format.white;
        osw_format_widen(&format, &capture->pictures[i], brightest);
        if (format.white > white) {
            osw_frame_path(capture, i, index, brightest);
        }
    }
    osw_format_note_white(&format, &capture->options);
    capture->info.channels = format.channels;
    capture->info.type = format.type;
    capture->white = format.white;
}

static osw_status promote(void *argument, int32_t track, osw_error *error) {
    osw_capture *capture = argument;
    return osw_image_promote(&capture->pictures[track], capture->info.channels, capture->info.type,
                             capture->white, error);
}

osw_status osw_make_views(osw_capture *capture, osw_error *error) {
    OSW_TRY(osw_run_jobs(capture->pool, capture->layout.track_count, promote, capture, error));
    const bool shared = capture->layout.side_by_side;
    for (int32_t i = 0; i < capture->camera_count; i++) {
        osw_image *view = &capture->views[i];
        *view = capture->pictures[shared ? 0 : i];
        view->width = capture->cameras[i].width;
        if (shared && i > 0) {
            view->data = (char *)view[-1].data + osw_image_row_bytes(&view[-1]);
        }
    }
    return OSW_OK;
}

static osw_status check_later_picture(const osw_capture *capture, int32_t track, int64_t index,
                                      osw_error *error) {
    const osw_image *picture = &capture->pictures[track];
    char path[OSW_PATH_SIZE];
    osw_frame_path(capture, track, index, path);
    const int32_t height = capture->cameras[track].height;
    const int32_t across = osw_cameras_per_track(capture);
    int32_t width = 0;
    for (int32_t i = 0; i < across; i++) {
        width += capture->cameras[track + i].width;
    }
    /* Cameras that were stretched to share a picture may leave a few columns over. */
    const int32_t spare = capture->options.stretch != 0 ? across - 1 : 0;
    if (picture->width < width || picture->width > width + spare || picture->height != height) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image is %dx%d, but the first frame is %dx%d; give every frame "
                        "the same size",
                        path, picture->width, picture->height, width, height);
    }
    if (picture->channels > capture->info.channels ||
        (picture->type != OSW_U8 && capture->info.type == OSW_U8)) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image has more channels or bits than the first frame; give every "
                        "frame the same format",
                        path);
    }
    if (picture->type == OSW_F32 && osw_image_brightest(picture) > capture->white) {
        osw_note(&capture->options, "%s: values above the first frame's white, %g, are clipped",
                 path, capture->white);
    }
    return OSW_OK;
}

static void fill_band(void *argument, int32_t item, int32_t worker) {
    (void)worker;
    const reading *work = argument;
    const osw_capture *capture = work->capture;
    const int32_t camera = item / BANDS;
    const int32_t track = capture->layout.side_by_side ? 0 : camera;
    const osw_image *image = &work->images[camera];
    const osw_image *view = &capture->views[camera];
    const int32_t top = image->height * (item % BANDS) / BANDS;
    const int32_t bottom = image->height * (item % BANDS + 1) / BANDS;
    if (work->decoded && is_direct(capture, track)) {
        int32_t left = 0;
        for (int32_t i = track; i < camera; i++) {
            left += capture->cameras[i].width;
        }
        const osw_decoder *decoder = decoder_of(capture, track);
        osw_planes_convert(&osw_decoder_clip(decoder)->planes, osw_decoder_planes(decoder), left,
                           top, bottom, image);
        return;
    }
    for (int32_t y = top; y < bottom && image->data != view->data; y++) {
        memcpy(osw_image_row(image, y), osw_image_row(view, y), osw_image_row_bytes(image));
    }
}

static osw_status read_files(reading *work, osw_error *error) {
    osw_capture *capture = work->capture;
    OSW_TRY(osw_decode_pictures(capture, work->index, error));
    if (capture->format_is_open) {
        osw_widen_format(capture, work->index);
    }
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        OSW_TRY(check_later_picture(capture, i, work->index, error));
    }
    return osw_make_views(capture, error);
}

osw_status osw_read_raw(osw_capture *capture, int64_t index, const osw_image *images,
                        osw_error *error) {
    osw_raw_input *raw = &capture->raw;
    if (index < raw->next) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        OSW_RAW_INPUT_NAME ": frame %06lld has gone by; read raw frames in order",
                        (long long)index);
    }
    while (raw->next <= index && !raw->ended) {
        OSW_TRY(osw_raw_input_read(raw, images, capture->feed_count, error));
    }
    /* Cameras that are crops of one picture each have all of it. */
    for (int32_t i = capture->feed_count; i < capture->camera_count; i++) {
        for (int32_t y = 0; y < images[i].height; y++) {
            memcpy(osw_image_row(&images[i], y), osw_image_row(images, y),
                   osw_image_row_bytes(images));
        }
    }
    return OSW_OK;
}

osw_status osw_read_images(osw_capture *capture, int64_t index, const osw_image *images,
                           bool *found, osw_error *error) {
    const bool raw = capture->info.kind == OSW_CAPTURE_RAW;
    reading work = {capture, index, images, index != capture->frame};
    if (work.decoded) {
        capture->frame = OSW_NO_FRAME;
        OSW_TRY(raw ? osw_read_raw(capture, index, images, error) : read_files(&work, error));
    }
    *found = !raw || capture->raw.next > index;
    if (!raw || !work.decoded) {
        osw_pool_run(capture->pool, capture->camera_count * BANDS, fill_band, &work);
    }
    if (images == capture->views && *found) {
        capture->frame = index;
    }
    return OSW_OK;
}
