/* Matching a capture's folders to its cameras: by name, or else by order. Order is trusted only
 * where a missing camera or a stray folder cannot have shifted the rest. */
#include "io/capture/layout.h"

#include "io/files/notes.h"
#include "io/images/codecs.h"

#include <stdlib.h>
#include <string.h>

typedef struct matching {
    const char *capture;
    const osw_camera *cameras;
    int32_t camera_count;
    osw_paths found;
    osw_error *error;
} matching;

static bool is_folder(const char *path, const void *unused) {
    (void)unused;
    return osw_is_folder(path);
}

static bool holds(const char *folder, const char *name) {
    char path[OSW_PATH_SIZE];
    return osw_path_join(folder, name, path, NULL) == OSW_OK && osw_is_file(path);
}

static bool holds_pictures(const char *folder) {
    osw_paths entries = {0};
    bool found = false;
    if (osw_list_folder(folder, &entries, NULL) == OSW_OK) {
        for (int32_t i = 0; i < entries.count && !found; i++) {
            found = osw_is_image_name(entries.items[i]);
        }
    }
    osw_paths_free(&entries);
    return found;
}

static bool may_be_camera(const char *path, const void *unused) {
    (void)unused;
    static const char *const others[] = {"truth",      "masks",   "panorama",
                                         "confidence", "preview", "distance"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (osw_same_word(osw_path_name(path), others[i])) {
            return false;
        }
    }
    return !holds(path, "panorama.png") && holds_pictures(path);
}

/* The folder of this name, perhaps in another case, or NULL. */
static const char *folder_named(const osw_paths *folders, const char *name) {
    const char *match = NULL;
    for (int32_t i = 0; i < folders->count; i++) {
        const char *own = osw_path_name(folders->items[i]);
        if (strcmp(own, name) == 0 || (match == NULL && osw_same_word(own, name))) {
            match = folders->items[i];
        }
    }
    return match;
}

/* NULL if the camera has no folder of its name, or shares it with an earlier camera. */
static const char *own_folder(const matching *match, int32_t camera) {
    const char *folder = folder_named(&match->found, match->cameras[camera].name);
    for (int32_t i = 0; i < camera && folder != NULL; i++) {
        if (folder_named(&match->found, match->cameras[i].name) == folder) {
            return NULL;
        }
    }
    return folder;
}

/* A series is the folders whose names are the same up to a number: cam0, cam1, cam2_rear. */
static size_t prefix_length(const char *path) { return strcspn(osw_path_name(path), "0123456789"); }

static long number_of(const char *path) {
    return strtol(osw_path_name(path) + prefix_length(path), NULL, 10);
}

static bool in_series(const char *path, const void *member) {
    const size_t length = prefix_length(member);
    return prefix_length(path) == length && osw_path_name(path)[length] != '\0' &&
           osw_path_name(member)[length] != '\0' &&
           strncmp(osw_path_name(path), osw_path_name(member), length) == 0;
}

/* Keeps only the likeliest series, if there is any. Those called "cam" come first, or a complete
 * depth0, depth1, depth2 would stand in for cameras of which one is missing. */
static bool narrow_to_series(osw_paths *folders) {
    char best[OSW_PATH_SIZE] = "";
    int32_t best_score = 1;
    bool tied = false;
    for (int32_t i = 0; i < folders->count; i++) {
        const char *member = folders->items[i];
        int32_t score = 0;
        for (int32_t j = 0; j < folders->count; j++) {
            score += in_series(folders->items[j], member);
        }
        if (score > 0 && osw_starts_with(osw_path_name(member), "cam")) {
            score += folders->count;
        }
        if (score > best_score) {
            best_score = score;
            tied = false;
            (void)snprintf(best, sizeof best, "%s", member);
        } else if (score == best_score && !in_series(member, best)) {
            tied = true;
        }
    }
    if (best_score == 1 || tied) {
        return false;
    }
    osw_paths_keep(folders, in_series, best);
    return true;
}

/* How many of a series count up without a gap, from 0 or from 1. */
static int32_t unbroken_length(const osw_paths *series) {
    const long first = number_of(series->items[0]) > 0;
    int32_t length = 0;
    while (length < series->count && number_of(series->items[length]) == first + length) {
        length++;
    }
    return length;
}

static bool names_ascend(const matching *match) {
    for (int32_t i = 1; i < match->camera_count; i++) {
        if (osw_compare_naturally(match->cameras[i - 1].name, match->cameras[i].name) > 0) {
            return false;
        }
    }
    return true;
}

static osw_status refuse(const matching *match, int32_t missing) {
    char names[400];
    osw_paths_describe(&match->found, names, sizeof names);
    if (missing >= match->camera_count) {
        return OSW_FAIL(match->error, OSW_FILE_ERROR,
                        "%s: the calibration has %d cameras, but there are %d folders with images "
                        "(%s); name each camera's folder after it (%s, ...), or give those folders "
                        "as the inputs, with --rig",
                        match->capture, match->camera_count, match->found.count, names,
                        match->cameras[0].name);
    }
    return OSW_FAIL(match->error, OSW_FILE_ERROR,
                    "%s: camera %s is missing: the calibration has %d cameras, and the folders "
                    "with images are: %s; add its folder, or give a file for each camera, with "
                    "--rig",
                    match->capture, match->cameras[missing].name, match->camera_count, names);
}

/* `unnamed` is the first camera without a folder of its name. */
static osw_status match_by_order(matching *match, int32_t named_count, int32_t unnamed,
                                 const osw_read_options *options) {
    osw_paths *found = &match->found;
    osw_paths_keep(found, may_be_camera, NULL);
    const bool numbered = narrow_to_series(found);
    const int32_t unbroken = numbered ? unbroken_length(found) : 0;
    /* Where some names match, only numbering from 1 instead of 0, or the reverse, is a reason. */
    if (named_count > 0 && (unbroken != match->camera_count || !names_ascend(match))) {
        return refuse(match, unnamed);
    }
    if (found->count != match->camera_count) {
        return refuse(match, numbered && found->count < match->camera_count ? unbroken
                             : found->count == 0                            ? 0
                                                                            : match->camera_count);
    }
    char names[400];
    osw_note(options, "%s: the folders are not named after the cameras, so they go in order: %s",
             match->capture, osw_paths_describe(found, names, sizeof names));
    return OSW_OK;
}

static osw_status match_folders(matching *match, const osw_read_options *options,
                                osw_paths *folders) {
    OSW_TRY(osw_list_folder(match->capture, &match->found, match->error));
    osw_paths_keep(&match->found, is_folder, NULL);
    int32_t named_count = 0;
    int32_t unnamed = 0;
    for (int32_t i = match->camera_count - 1; i >= 0; i--) {
        if (own_folder(match, i) != NULL) {
            named_count++;
        } else {
            unnamed = i;
        }
    }
    const bool by_name = named_count == match->camera_count;
    if (!by_name) {
        OSW_TRY(match_by_order(match, named_count, unnamed, options));
    }
    for (int32_t i = 0; i < match->camera_count; i++) {
        OSW_TRY(osw_paths_add(folders, by_name ? own_folder(match, i) : match->found.items[i],
                              match->error));
    }
    return OSW_OK;
}

osw_status osw_match_camera_folders(const char *capture, const osw_camera *cameras,
                                    int32_t camera_count, const osw_read_options *options,
                                    osw_paths *folders, osw_error *error) {
    matching match = {capture, cameras, camera_count, {0}, error};
    const osw_status status = match_folders(&match, options, folders);
    osw_paths_free(&match.found);
    return status;
}
