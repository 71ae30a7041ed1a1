/* Searching a capture folder for its pictures, from the firmest evidence to the weakest. */
#include "io/capture/layout.h"

#include "io/capture/names.h"
#include "io/capture/sizes.h"

typedef osw_status finder(const osw_search *search, const char *folder, osw_layout *layout);

/* A sub-folder whose name says that it holds the whole rig's pictures. */
static bool is_picture_store(const char *path, const void *unused) {
    (void)unused;
    static const char *const names[] = {"mav0",   "images", "image",  "imgs",  "img",
                                        "rgb",    "data",   "frames", "input", "inputs",
                                        "photos", "raw",    "video",  "videos"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (osw_same_word(osw_path_name(path), names[i])) {
            return osw_is_folder(path);
        }
    }
    return false;
}

static osw_status try_each(const osw_search *search, const char *folder, finder *const *finders,
                           osw_layout *layout) {
    for (; *finders != NULL && layout->track_count == 0; finders++) {
        OSW_TRY((*finders)(search, folder, layout));
    }
    return OSW_OK;
}

typedef struct trial {
    const osw_search *search;
    finder *find;
    bool *out_of_memory;
} trial;

/* A finder that fails has found something too, and says what is wrong when it runs again. */
static bool finds_something(const char *folder, const void *argument) {
    const trial *attempt = argument;
    osw_search quiet = *attempt->search;
    quiet.options = &(osw_read_options){.size = sizeof(osw_read_options)};
    quiet.error = NULL;
    osw_layout layout = {0};
    const osw_status status = attempt->find(&quiet, folder, &layout);
    const bool found = status != OSW_OK || layout.track_count > 0;
    *attempt->out_of_memory |= status == OSW_OUT_OF_MEMORY;
    osw_layout_free(&layout);
    return found;
}

static osw_status descend(const osw_search *search, const char *folder, osw_paths *inner,
                          finder *find, osw_layout *layout) {
    bool out_of_memory = false;
    if (inner->count > 1) {
        osw_paths_keep(inner, finds_something, &(trial){search, find, &out_of_memory});
    }
    if (out_of_memory) {
        return OSW_NO_MEMORY(search->error);
    }
    if (inner->count > 1) {
        return osw_refuse_ambiguous(search, folder, inner, &(osw_paths){inner->items, 1, 1});
    }
    return inner->count == 1 ? find(search, inner->items[0], layout) : OSW_OK;
}

static osw_status find_below(const osw_search *search, const char *folder,
                             bool (*test)(const char *path, const void *unused), finder *find,
                             osw_layout *layout) {
    osw_paths inner = {0};
    osw_status status = osw_list_folder(folder, &inner, search->error);
    if (status == OSW_OK) {
        osw_paths_keep(&inner, test, NULL);
        status = descend(search, folder, &inner, find, layout);
    }
    osw_paths_free(&inner);
    return status;
}

static osw_status find_recording(const osw_search *search, const char *folder, osw_layout *layout) {
    return try_each(search, folder,
                    (finder *const[]){osw_find_hinted_folders, osw_find_named_folders, NULL},
                    layout);
}

/* Under any other name, a sub-folder counts only if it has the cameras' own folders. */
static osw_status find_in_recordings(const osw_search *search, const char *folder,
                                     osw_layout *layout) {
    return find_below(search, folder, osw_is_source_folder, find_recording, layout);
}

static osw_status find_in_store(const osw_search *search, const char *folder, osw_layout *layout) {
    return try_each(search, folder,
                    (finder *const[]){osw_find_hinted_folders, osw_find_named_folders,
                                      osw_find_numbered_folders, osw_find_loose_files,
                                      find_in_recordings, NULL},
                    layout);
}

static osw_status find_in_stores(const osw_search *search, const char *folder, osw_layout *layout) {
    return find_below(search, folder, is_picture_store, find_in_store, layout);
}

static osw_status find_tracks(const osw_search *search, const char *const *inputs,
                              int32_t input_count, osw_layout *layout) {
    if (input_count == 1 && !osw_is_raw_input(inputs, 1) && osw_is_folder(inputs[0])) {
        return try_each(search, inputs[0],
                        (finder *const[]){osw_find_hinted_folders, osw_find_hinted_files,
                                          osw_find_named_folders, osw_find_numbered_folders,
                                          osw_find_loose_files, find_in_stores, find_in_recordings,
                                          osw_find_any_folders, NULL},
                        layout);
    }
    if (input_count != 1 && input_count != search->camera_count) {
        return OSW_FAIL(search->error, OSW_FILE_ERROR,
                        "%s and the rest are %d inputs, but the calibration has %d cameras; give "
                        "one for each camera, in its order",
                        inputs[0], input_count, search->camera_count);
    }
    return osw_layout_from_origins(search, inputs, input_count, layout);
}

static osw_status repeat_first_track(const osw_search *search, osw_layout *layout) {
    layout->repeats_first = true;
    osw_paths frames = {0};
    osw_status status = osw_unpack_paths(&layout->tracks[0].frames, &frames, search->error);
    while (status == OSW_OK && layout->track_count < search->camera_count) {
        status = osw_layout_add(search, layout->tracks[0].origin, &frames, layout);
    }
    osw_paths_free(&frames);
    return status;
}

osw_status osw_layout_find(const osw_search *search, const char *const *inputs, int32_t input_count,
                           osw_layout *layout) {
    OSW_TRY(find_tracks(search, inputs, input_count, layout));
    if (layout->track_count < search->camera_count &&
        osw_crops_divide_picture(search->cameras, search->camera_count)) {
        OSW_TRY(repeat_first_track(search, layout));
    }
    layout->side_by_side = layout->track_count < search->camera_count;
    return OSW_OK;
}
