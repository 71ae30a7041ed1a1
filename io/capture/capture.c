/* Opening a capture, and fitting its rig to its first frame. */
#include "io/capture/capture.h"

#include "base/memory.h"
#include "io/capture/sizes.h"
#include "io/files/notes.h"
#include "io/images/convert.h"

#include <malloc.h>
#include <string.h>

static const char *picture_path(const osw_capture *capture, int32_t track) {
    return capture->first_paths.items[track];
}

static osw_status choose_format(osw_capture *capture, osw_error *error) {
    const osw_common_format narrowest = OSW_NARROWEST_FORMAT;
    capture->info.channels = narrowest.channels;
    capture->info.type = narrowest.type;
    capture->white = narrowest.white;
    osw_widen_format(capture, 0);
    return osw_make_views(capture, error);
}

/* Makes the rig, from the calibration's cameras, to suit the decoded pictures. */
static osw_status fit_rig(osw_capture *capture, osw_error *error) {
    OSW_TRY(osw_rig_create(&capture->rig, error));
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        const char *path = picture_path(capture, i);
        OSW_TRY(osw_fit_cameras(&capture->cameras[i], osw_cameras_per_track(capture),
                                &capture->pictures[i], path, &capture->options, error));
        for (int32_t camera = i; camera < i + osw_cameras_per_track(capture); camera++) {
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

/* Undistorted pictures have the raw ones' size, and osw_align recognises only a pair's. */
static void note_if_rectified(const osw_capture *capture) {
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        if (distorts(&capture->cameras[i]) && osw_is_named_rectified(picture_path(capture, i))) {
            osw_note(&capture->options,
                     "%s is named like a rectified image, but camera %s has lens distortion; "
                     "unless the alignment finds a rectified pair, give the raw images instead",
                     picture_path(capture, i), capture->cameras[i].name);
            return;
        }
    }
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
    OSW_TRY(osw_open_feeds(capture, error));

    const osw_image *first = &capture->pictures[0];
    OSW_TRY(osw_source_settle(source, first->width / osw_cameras_per_track(capture), first->height,
                              error));
    OSW_TRY(take_cameras(capture, source, &selection, error));
    OSW_TRY(fit_rig(capture, error));
    note_if_rectified(capture);
    OSW_TRY(choose_format(capture, error));
    OSW_TRY(osw_capture_mask(capture, source, error));
    osw_finish_fingerprint(capture);
    return osw_find_key_frame(capture, error);
}

static osw_status finish_opening(osw_status status, osw_capture **capture) {
    if (status != OSW_OK) {
        osw_capture_destroy(*capture);
        *capture = NULL;
        return status;
    }
#ifdef __GLIBC__
    /* Long folders' listings would otherwise stay in the heap for the whole job. */
    if ((*capture)->layout.tracks[0].frames.count > 1000) {
        malloc_trim(0);
    }
#endif
    return OSW_OK;
}

static osw_status load_pair(osw_capture *capture, const char *const *inputs, int32_t input_count,
                            const osw_read_options *options, osw_error *error) {
    OSW_TRY(osw_read_struct(options, &capture->options, sizeof capture->options, "osw_read_options",
                            error));
    capture->camera_count = 2;
    capture->cameras[0] = (osw_camera){.name = "left"};
    capture->cameras[1] = (osw_camera){.name = "right"};
    const osw_search search = {.cameras = capture->cameras,
                               .camera_count = 2,
                               .options = &capture->options,
                               .error = error};
    OSW_TRY(osw_layout_from_origins(&search, inputs, input_count, &capture->layout));
    capture->layout.side_by_side = capture->layout.track_count == 1;
    OSW_TRY(osw_open_feeds(capture, error));
    const osw_image *first = &capture->pictures[0];
    if (!capture->layout.side_by_side) {
        OSW_TRY(osw_check_pair_sizes(capture->pictures,
                                     (const char *const *)capture->first_paths.items, error));
    } else if (first->width % 2 != 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image is %d wide, which two cameras side by side cannot share "
                        "evenly; give a file for each camera",
                        picture_path(capture, 0), first->width);
    }
    for (int32_t i = 0; i < 2; i++) {
        capture->cameras[i].width = first->width / osw_cameras_per_track(capture);
        capture->cameras[i].height = first->height;
    }
    OSW_TRY(choose_format(capture, error));
    osw_finish_fingerprint(capture);
    return osw_find_key_frame(capture, error);
}

osw_status osw_capture_open_pair(const char *const *inputs, int32_t input_count,
                                 const osw_read_options *options, osw_capture **capture,
                                 osw_error *error) {
    if (inputs == NULL || input_count < 1 || input_count > 2 || capture == NULL) {
        return OSW_FAIL(
            error, OSW_INVALID_ARGUMENT,
            "osw_capture_open_pair needs one or two inputs and a place for the capture");
    }
    *capture = NULL;
    OSW_TRY(osw_check_inputs(inputs, input_count, error));
    *capture = osw_allocate(1, sizeof **capture);
    if (*capture == NULL) {
        return OSW_NO_MEMORY(error);
    }
    return finish_opening(load_pair(*capture, inputs, input_count, options, error), capture);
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
                        osw_is_raw_input(inputs, input_count) ? OSW_RAW_INPUT_NAME : inputs[0]);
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
    return finish_opening(status, capture);
}

static void free_shared_parts(osw_capture *capture) {
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        osw_decoder_destroy(capture->feeds[i].decoder);
        osw_packed_free(&capture->feeds[i].picks.list);
    }
    osw_packed_free(&capture->held.list);
    osw_paths_free(&capture->first_paths);
    osw_paths_free(&capture->masks);
    osw_layout_free(&capture->layout);
    osw_rig_destroy(capture->rig);
    osw_calibration_free(&capture->calibration);
}

void osw_capture_destroy(osw_capture *capture) {
    if (capture == NULL) {
        return;
    }
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        osw_image_free(&capture->pictures[i]);
    }
    if (!capture->is_share) {
        free_shared_parts(capture);
    }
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
