/* Decoding a capture's frames into one format, and fitting its rig to them. */
#include "io/capture/capture.h"

#include "base/image.h"
#include "base/memory.h"
#include "io/capture/sizes.h"
#include "io/files/jobs.h"
#include "io/files/notes.h"
#include "io/images/codecs.h"
#include "io/images/convert.h"

#include <string.h>

enum { NO_FRAME = -1 };

static int32_t cameras_per_track(const osw_capture *capture) {
    return capture->layout.side_by_side ? capture->camera_count : 1;
}

static const char *picture_path(const osw_capture *capture, int32_t track) {
    return capture->layout.tracks[track].frames.items[capture->frame];
}

static osw_status decode(void *argument, int32_t track, osw_error *error) {
    osw_capture *capture = argument;
    osw_image_free(&capture->pictures[track]);
    return osw_image_read(picture_path(capture, track), &capture->pictures[track], error);
}

static osw_status promote(void *argument, int32_t track, osw_error *error) {
    osw_capture *capture = argument;
    return osw_image_promote(&capture->pictures[track], capture->info.channels, capture->info.type,
                             capture->white, error);
}

static osw_status make_views(osw_capture *capture, osw_error *error) {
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
    osw_stem_of(picture_path(capture, 0), capture->name);
    return OSW_OK;
}

static void choose_format(osw_capture *capture) {
    osw_common_format format = OSW_NARROWEST_FORMAT;
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        osw_format_widen(&format, &capture->pictures[i], picture_path(capture, i));
    }
    osw_format_note_white(&format, &capture->options);
    capture->info = (osw_capture_info){.size = sizeof capture->info,
                                       .channels = format.channels,
                                       .type = format.type,
                                       .frame_count = capture->layout.tracks[0].frames.count};
    capture->white = format.white;
}

/* Makes the rig, from the calibration's cameras, to suit the decoded pictures. */
static osw_status fit_rig(osw_capture *capture, osw_error *error) {
    OSW_TRY(osw_rig_create(&capture->rig, error));
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        const char *path = picture_path(capture, i);
        OSW_TRY(osw_fit_cameras(&capture->cameras[i], cameras_per_track(capture),
                                &capture->pictures[i], path, &capture->options, error));
        for (int32_t camera = i; camera < i + cameras_per_track(capture); camera++) {
            osw_error cause;
            const osw_status status =
                osw_rig_add_camera(capture->rig, &capture->cameras[camera], &cause);
            if (status != OSW_OK) {
                return OSW_BLAME(error, path, status, cause);
            }
        }
    }
    return OSW_OK;
}

static bool distorts(const osw_camera *camera) {
    bool found = false;
    for (int32_t i = 4; i < camera->parameter_count; i++) {
        found |= camera->parameters[i] != 0;
    }
    return found;
}

/* Rectified pictures have the raw ones' size, so only their names can give them away. */
static void note_if_rectified(const osw_capture *capture) {
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        if (distorts(&capture->cameras[i]) && osw_is_named_rectified(picture_path(capture, i))) {
            osw_note(&capture->options,
                     "%s is named like a rectified image, but is taken to have the lens "
                     "distortion of camera %s; if it has none, give the raw images instead",
                     picture_path(capture, i), capture->cameras[i].name);
            return;
        }
    }
}

static osw_status check_later_picture(const osw_capture *capture, int32_t track, osw_error *error) {
    const osw_image *picture = &capture->pictures[track];
    const char *path = picture_path(capture, track);
    const int32_t height = capture->cameras[track].height;
    int32_t width = 0;
    for (int32_t i = 0; i < cameras_per_track(capture); i++) {
        width += capture->cameras[track + i].width;
    }
    /* Cameras that were stretched to share a picture may leave a few columns over. */
    const int32_t spare = capture->options.stretch != 0 ? cameras_per_track(capture) - 1 : 0;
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

static osw_status read_later_frame(osw_capture *capture, osw_error *error) {
    OSW_TRY(osw_run_jobs(capture->pool, capture->layout.track_count, decode, capture, error));
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        OSW_TRY(check_later_picture(capture, i, error));
    }
    return make_views(capture, error);
}

static osw_status take_cameras(osw_capture *capture, const osw_capture_source *source,
                               const osw_selection *selection, osw_error *error) {
    const bool selected = selection->count > 0;
    const int32_t count =
        selected ? selection->count : osw_rig_camera_count(source->calibration.rig);
    if (count > OSW_MAX_STITCH_CAMERAS) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the calibration has %d cameras, but a capture may have at most %d; "
                        "save it with `omnisweep rig -o FILE`, and keep there the ones to use",
                        source->rig_paths[0], count, OSW_MAX_STITCH_CAMERAS);
    }
    if (capture->camera_count != 0 && count != capture->camera_count) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s changed while it was read; try again",
                        source->rig_paths[0]);
    }
    capture->camera_count = count;
    for (int32_t i = 0; i < count; i++) {
        capture->cameras[i].size = sizeof *capture->cameras;
        OSW_TRY(osw_rig_get_camera(source->calibration.rig, selected ? selection->indices[i] : i,
                                   &capture->cameras[i], error));
        if (selected) {
            memcpy(capture->cameras[i].name, selection->names[i], OSW_MAX_NAME);
        }
    }
    return OSW_OK;
}

static osw_status find_layout(osw_capture *capture, const osw_capture_source *source,
                              osw_error *error) {
    const osw_paths *files = &source->calibration.files;
    const char *rig_path = files->count == 1 ? files->items[0] : source->rig_paths[0];
    const osw_search search = {.cameras = capture->cameras,
                               .camera_count = capture->camera_count,
                               .hints = source->calibration.hints,
                               .rig_path = source->rig_apart ? NULL : rig_path,
                               .options = &capture->options,
                               .error = error};
    return osw_layout_find(&search, source->inputs, source->input_count, &capture->layout);
}

osw_status osw_capture_load(osw_capture_source *source, osw_capture **made, osw_error *error) {
    osw_capture *capture = *made = osw_allocate(1, sizeof *capture);
    if (capture == NULL) {
        return OSW_NO_MEMORY(error);
    }
    capture->options = source->options;
    osw_selection selection;
    OSW_TRY(osw_select_cameras(source, &selection, error));
    OSW_TRY(take_cameras(capture, source, &selection, error));
    OSW_TRY(find_layout(capture, source, error));
    OSW_TRY(osw_pool_create(capture->options.threads, &capture->pool, error));
    OSW_TRY(osw_run_jobs(capture->pool, capture->layout.track_count, decode, capture, error));

    const osw_image *first = &capture->pictures[0];
    OSW_TRY(
        osw_source_settle(source, first->width / cameras_per_track(capture), first->height, error));
    OSW_TRY(take_cameras(capture, source, &selection, error));
    OSW_TRY(fit_rig(capture, error));
    note_if_rectified(capture);
    choose_format(capture);
    OSW_TRY(make_views(capture, error));
    return osw_capture_mask(capture, source, error);
}

osw_status osw_capture_open(const char *const *inputs, int32_t input_count,
                            const char *const *rig_paths, int32_t rig_path_count,
                            const osw_read_options *options, osw_capture **capture,
                            osw_error *error) {
    if (inputs == NULL || input_count < 1 || capture == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_capture_open needs an input and a place for the capture");
    }
    *capture = NULL;
    OSW_TRY(osw_check_inputs(inputs, input_count, error));
    if (rig_path_count < 1 && (input_count > 1 || !osw_is_folder(inputs[0]))) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: no calibration goes with this; pass --rig FILE, or give one capture "
                        "folder that holds the calibration",
                        inputs[0]);
    }
    osw_capture_source source;
    osw_status status =
        osw_source_read(&source, inputs, input_count, rig_paths, rig_path_count, options, error);
    if (status == OSW_OK) {
        status = osw_capture_load(&source, capture, error);
    } else if (status == OSW_FILE_ERROR && !source.rig_apart) {
        osw_advise_on_calibrations(inputs[0], &source.options, error);
    }
    if (status == OSW_OK) {
        (*capture)->calibration = source.calibration;
        source.calibration = (osw_calibration){0};
    }
    osw_source_free(&source);
    if (status != OSW_OK) {
        osw_capture_destroy(*capture);
        *capture = NULL;
    }
    return status;
}

void osw_capture_destroy(osw_capture *capture) {
    if (capture == NULL) {
        return;
    }
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        osw_image_free(&capture->pictures[i]);
    }
    osw_paths_free(&capture->masks);
    osw_layout_free(&capture->layout);
    osw_rig_destroy(capture->rig);
    osw_calibration_free(&capture->calibration);
    osw_pool_destroy(capture->pool);
    osw_free(capture);
}

osw_status osw_capture_describe(const osw_capture *capture, osw_capture_info *info,
                                osw_error *error) {
    if (capture == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the capture is NULL");
    }
    return osw_write_struct(info, &capture->info, sizeof *info, "osw_capture_info", error);
}

const osw_rig *osw_capture_rig(const osw_capture *capture) {
    return capture != NULL ? capture->rig : NULL;
}

const osw_rig *osw_capture_calibrated_rig(const osw_capture *capture) {
    return capture != NULL ? capture->calibration.rig : NULL;
}

osw_status osw_capture_read(osw_capture *capture, int64_t index, osw_frame *frame,
                            osw_error *error) {
    if (capture == NULL || index < 0 || index >= capture->info.frame_count) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the capture has no frame %lld",
                        (long long)index);
    }
    if (index != capture->frame) {
        capture->frame = index;
        const osw_status status = read_later_frame(capture, error);
        if (status != OSW_OK) {
            capture->frame = NO_FRAME;
            return status;
        }
    }
    const osw_frame ours = {sizeof ours, capture->camera_count, capture->views, capture->name};
    return osw_write_struct(frame, &ours, sizeof ours, "osw_frame", error);
}
