/* Listing each camera's frames and mask, once its file or folder is known. */
#include "io/capture/layout.h"

#include "io/capture/names.h"
#include "io/capture/sizes.h"
#include "io/capture/timestamps.h"
#include "io/images/codecs.h"
#include "io/video/clip.h"
#include "io/video/raw_input.h"

#include <stdlib.h>
#include <string.h>

static bool is_mask(const char *path) {
    return osw_path_stem_length(path) == strlen("mask") &&
           osw_starts_with(osw_path_name(path), "mask") && osw_is_image_name(path);
}

bool osw_is_picture(const char *path, const void *unused) {
    (void)unused;
    return osw_is_image_name(path) && !is_mask(path) && !osw_is_folder(path);
}

bool osw_is_footage(const char *path, const void *unused) {
    (void)unused;
    return !osw_is_image_name(path) && !osw_is_by_product(path) && osw_is_video(path);
}

static bool is_picture_or_footage(const char *path) {
    return osw_is_picture(path, NULL) || osw_is_footage(path, NULL);
}

static bool lists_pictures(const char *folder) {
    return osw_folder_has(folder, is_picture_or_footage);
}

static bool find_inner_folder(const char *folder, char inner[OSW_PATH_SIZE]) {
    static const char *const names[] = {"data", "images",    "rgb",      "frames",
                                        "img",  "image_raw", "data_rect"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (osw_path_join(folder, names[i], inner, NULL) == OSW_OK && lists_pictures(inner)) {
            return true;
        }
    }
    return false;
}

bool osw_holds_pictures(const char *folder) {
    char inner[OSW_PATH_SIZE];
    return lists_pictures(folder) || find_inner_folder(folder, inner);
}

/* Beside a video, a thumbnail is no frame. */
static bool prefers_video(const osw_paths *entries) {
    for (int32_t i = 0; i < entries->count; i++) {
        if (osw_is_picture(entries->items[i], NULL) && !osw_is_by_product(entries->items[i])) {
            return false;
        }
    }
    bool found = false;
    for (int32_t i = 0; i < entries->count && !found; i++) {
        found = osw_is_footage(entries->items[i], NULL);
    }
    return found;
}

/* Replaces the frames with the folder's pictures or videos, and gives the track its mask. */
static osw_status list_folder(const osw_search *search, const char *folder, osw_paths *frames,
                              osw_track *track) {
    osw_paths_free(frames);
    OSW_TRY(osw_list_folder(folder, frames, search->error));
    for (int32_t i = 0; i < frames->count; i++) {
        const char *path = frames->items[i];
        if (!is_mask(path)) {
            continue;
        }
        if (track->mask != NULL) {
            return OSW_FAIL(search->error, OSW_FILE_ERROR, "%s and %s are both masks; remove one",
                            track->mask, path);
        }
        track->mask = strdup(path);
        if (track->mask == NULL) {
            return OSW_NO_MEMORY(search->error);
        }
    }
    const bool videos = prefers_video(frames);
    osw_paths_keep(frames, videos ? osw_is_footage : osw_is_picture, NULL);
    return videos ? OSW_OK : osw_tidy_frames(frames, search->options, search->error);
}

static osw_status list_track(const osw_search *search, const char *origin, osw_paths *frames,
                             osw_layout *layout) {
    if (!osw_is_folder(origin)) {
        return osw_paths_add(frames, origin, search->error);
    }
    osw_track *track = &layout->tracks[layout->track_count];
    OSW_TRY(list_folder(search, origin, frames, track));
    char inner[OSW_PATH_SIZE];
    if (frames->count == 0 && find_inner_folder(origin, inner)) {
        OSW_TRY(list_folder(search, inner, frames, track));
    }
    if (frames->count == 0) {
        return OSW_FAIL(search->error, OSW_FILE_ERROR,
                        "%s: the image of camera %s is missing; put its picture in this folder",
                        origin, search->cameras[layout->track_count].name);
    }
    return OSW_OK;
}

osw_status osw_layout_add(const osw_search *search, const char *origin, osw_paths *frames,
                          osw_layout *layout) {
    osw_track *track = &layout->tracks[layout->track_count++];
    track->origin = strdup(origin);
    if (track->origin == NULL) {
        return OSW_NO_MEMORY(search->error);
    }
    track->is_video = !layout->is_raw && osw_is_video(frames->items[0]);
    track->units_per_second = track->is_video ? 0 : osw_find_timestamps(frames, search->options);
    return osw_pack_paths(frames, &track->frames, search->error);
}

bool osw_layout_goes_by_name(const osw_layout *layout) {
    bool all_timed = true;
    for (int32_t i = 0; i < layout->track_count; i++) {
        if (layout->tracks[i].is_video) {
            return false;
        }
        all_timed &= osw_track_is_timed(&layout->tracks[i]);
    }
    return !all_timed;
}

bool osw_is_raw_input(const char *const *inputs, int32_t input_count) {
    return input_count == 1 && strcmp(inputs[0], "-") == 0;
}

/* Cameras side by side are taken apart as they are read, unless they are crops of one picture. */
static osw_status add_raw_tracks(const osw_search *search, osw_layout *layout) {
    layout->is_raw = true;
    const bool one_picture = search->options->raw_side_by_side != 0 &&
                             osw_crops_divide_picture(search->cameras, search->camera_count);
    char *name = (char[]){OSW_RAW_INPUT_NAME};
    while (layout->track_count < (one_picture ? 1 : search->camera_count)) {
        OSW_TRY(osw_layout_add(search, name, &(osw_paths){&name, 1, 1}, layout));
    }
    return OSW_OK;
}

/* One folder's paths are held at a time, since a long recording has many. */
osw_status osw_layout_from_origins(const osw_search *search, const char *const *origins,
                                   int32_t count, osw_layout *layout) {
    if (osw_is_raw_input(origins, count)) {
        return add_raw_tracks(search, layout);
    }
    bool any_folder = false;
    for (int32_t i = 0; i < count; i++) {
        any_folder |= osw_is_folder(origins[i]);
        osw_paths frames = {0};
        osw_status status = list_track(search, origins[i], &frames, layout);
        status = status == OSW_OK ? osw_layout_add(search, origins[i], &frames, layout) : status;
        osw_paths_free(&frames);
        OSW_TRY(status);
    }
    return any_folder && osw_layout_goes_by_name(layout)
               ? osw_pair_frames(layout->tracks, count, search->options, search->error)
               : OSW_OK;
}

void osw_layout_free(osw_layout *layout) {
    for (int32_t i = 0; i < OSW_MAX_STITCH_CAMERAS; i++) {
        free(layout->tracks[i].origin);
        free(layout->tracks[i].mask);
        osw_packed_free(&layout->tracks[i].frames);
    }
    *layout = (osw_layout){0};
}
