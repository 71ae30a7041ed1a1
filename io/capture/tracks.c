/* Listing each camera's frames and mask, once its file or folder is known. */
#include "io/capture/layout.h"

#include "io/images/codecs.h"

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

static bool lists_pictures(const char *folder) {
    osw_paths entries = {0};
    bool found = false;
    if (osw_list_folder(folder, &entries, NULL) == OSW_OK) {
        for (int32_t i = 0; i < entries.count && !found; i++) {
            found = osw_is_picture(entries.items[i], NULL);
        }
    }
    osw_paths_free(&entries);
    return found;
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

/* Replaces the track's frames with the folder's pictures, and takes its mask. */
static osw_status list_folder(osw_track *track, const char *folder, osw_error *error) {
    osw_paths_free(&track->frames);
    OSW_TRY(osw_list_folder(folder, &track->frames, error));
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
    osw_paths_keep(&track->frames, osw_is_picture, NULL);
    return OSW_OK;
}

static osw_status list_track(osw_track *track, const char *camera, osw_error *error) {
    OSW_TRY(list_folder(track, track->origin, error));
    char inner[OSW_PATH_SIZE];
    if (track->frames.count == 0 && find_inner_folder(track->origin, inner)) {
        OSW_TRY(list_folder(track, inner, error));
    }
    if (track->frames.count == 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image of camera %s is missing; put its picture in this folder",
                        track->origin, camera);
    }
    return OSW_OK;
}

osw_status osw_layout_add(osw_layout *layout, const char *origin, const osw_paths *frames,
                          osw_error *error) {
    osw_track *track = &layout->tracks[layout->track_count++];
    track->origin = strdup(origin);
    if (track->origin == NULL) {
        return OSW_NO_MEMORY(error);
    }
    for (int32_t i = 0; frames != NULL && i < frames->count; i++) {
        OSW_TRY(osw_paths_add(&track->frames, frames->items[i], error));
    }
    return OSW_OK;
}

osw_status osw_layout_from_origins(const osw_search *search, const char *const *origins,
                                   int32_t count, osw_layout *layout) {
    int32_t folder_count = 0;
    for (int32_t i = 0; i < count; i++) {
        osw_track *track = &layout->tracks[i];
        OSW_TRY(osw_layout_add(layout, origins[i], NULL, search->error));
        const bool is_folder = osw_is_folder(origins[i]);
        folder_count += is_folder;
        OSW_TRY(is_folder ? list_track(track, search->cameras[i].name, search->error)
                          : osw_paths_add(&track->frames, origins[i], search->error));
    }
    return folder_count > 0 ? osw_pair_frames(layout->tracks, count, search->options, search->error)
                            : OSW_OK;
}

void osw_layout_free(osw_layout *layout) {
    for (int32_t i = 0; i < layout->track_count; i++) {
        free(layout->tracks[i].origin);
        free(layout->tracks[i].mask);
        osw_paths_free(&layout->tracks[i].frames);
    }
    *layout = (osw_layout){0};
}
