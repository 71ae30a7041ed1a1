#include "io/capture/layout.h"

#include "base/memory.h"
#include "io/images/codecs.h"

#include <stdlib.h>
#include <string.h>

static bool is_mask(const char *path) {
    return osw_path_stem_length(path) == strlen("mask") &&
           osw_starts_with(osw_path_name(path), "mask") && osw_is_image_name(path);
}

static bool is_picture(const char *path, const void *unused) {
    (void)unused;
    return osw_is_image_name(path) && !is_mask(path) && !osw_is_folder(path);
}

static osw_status list_track(osw_track *track, const char *camera, osw_error *error) {
    OSW_TRY(osw_list_folder(track->origin, &track->frames, error));
    for (int32_t i = 0; i < track->frames.count; i++) {
        const char *path = track->frames.items[i];
        if (!is_mask(path)) {
            continue;
        }
        if (track->mask != NULL) {
            return OSW_FAIL(error, OSW_FILE_ERROR, "%s and %s are both masks; remove one",
                            track->mask, path);
        }
        track->mask = strdup(path);
        if (track->mask == NULL) {
            return OSW_NO_MEMORY(error);
        }
    }
    osw_paths_keep(&track->frames, is_picture, NULL);
    if (track->frames.count == 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image of camera %s is missing; put a .png, .jpg or .pfm file in "
                        "this folder",
                        track->origin, camera);
    }
    return OSW_OK;
}

static osw_status make_tracks(const char *const *origins, int32_t count, const osw_camera *cameras,
                              const osw_read_options *options, osw_layout *layout,
                              osw_error *error) {
    layout->tracks = osw_allocate((size_t)count, sizeof *layout->tracks);
    if (layout->tracks == NULL) {
        return OSW_NO_MEMORY(error);
    }
    layout->track_count = count;
    int32_t folder_count = 0;
    for (int32_t i = 0; i < count; i++) {
        osw_track *track = &layout->tracks[i];
        track->origin = strdup(origins[i]);
        if (track->origin == NULL) {
            return OSW_NO_MEMORY(error);
        }
        const bool is_folder = osw_is_folder(origins[i]);
        folder_count += is_folder;
        OSW_TRY(is_folder ? list_track(track, cameras[i].name, error)
                          : osw_paths_add(&track->frames, origins[i], error));
    }
    return folder_count > 0 ? osw_pair_frames(layout->tracks, count, options, error) : OSW_OK;
}

osw_status osw_layout_find(const char *const *inputs, int32_t input_count,
                           const osw_camera *cameras, int32_t camera_count,
                           const osw_read_options *options, osw_layout *layout, osw_error *error) {
    if (input_count == 1 && osw_is_folder(inputs[0])) {
        osw_paths folders = {0};
        osw_status status =
            osw_match_camera_folders(inputs[0], cameras, camera_count, options, &folders, error);
        if (status == OSW_OK) {
            status = make_tracks((const char *const *)folders.items, folders.count, cameras,
                                 options, layout, error);
        }
        osw_paths_free(&folders);
        return status;
    }
    if (input_count != 1 && input_count != camera_count) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s and the rest are %d inputs, but the calibration has %d cameras; give "
                        "one for each camera, in its order",
                        inputs[0], input_count, camera_count);
    }
    layout->side_by_side = input_count < camera_count;
    return make_tracks(inputs, input_count, cameras, options, layout, error);
}

void osw_layout_free(osw_layout *layout) {
    for (int32_t i = 0; i < layout->track_count; i++) {
        free(layout->tracks[i].origin);
        free(layout->tracks[i].mask);
        osw_paths_free(&layout->tracks[i].frames);
    }
    osw_free(layout->tracks);
    *layout = (osw_layout){0};
}
