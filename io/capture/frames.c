/* Pairing the cameras' files into frames: by name where they share names, or else by order. */
#include "io/capture/names.h"

#include "io/files/notes.h"

#include <string.h>

static int compare_stems(const char *a, const char *b) {
    char stems[2][OSW_STEM_SIZE];
    return osw_compare_naturally(osw_stem_of(a, stems[0]), osw_stem_of(b, stems[1]));
}

static bool is_numbered(const char *path) {
    char stem[OSW_STEM_SIZE];
    return strpbrk(osw_stem_of(path, stem), "0123456789") != NULL;
}

bool osw_keep_frame_if(bool kept, const char *path, const osw_read_options *options) {
    if (!kept) {
        osw_note(options, "%s is ignored: it is not named like the frames", path);
    }
    return kept;
}

static bool keep_numbered(const char *path, const void *options) {
    return osw_keep_frame_if(is_numbered(path), path, options);
}

/* Beside 0.jpg, a thumbnail.jpg is no frame. */
osw_status osw_tidy_frames(osw_paths *frames, const osw_read_options *options, osw_error *error) {
    for (int32_t i = 0; i < frames->count; i++) {
        if (is_numbered(frames->items[i])) {
            osw_paths_keep(frames, keep_numbered, options);
            break;
        }
    }
    for (int32_t i = 1; i < frames->count; i++) {
        if (compare_stems(frames->items[i - 1], frames->items[i]) == 0) {
            return OSW_FAIL(error, OSW_FILE_ERROR, "%s and %s are the same frame; remove one",
                            frames->items[i - 1], frames->items[i]);
        }
    }
    return OSW_OK;
}

typedef struct pairing {
    osw_track *tracks;
    int32_t track_count;
    const osw_read_options *options;
    char pattern[OSW_STEM_SIZE]; /* of a name that every track has */
} pairing;

/* A search by halves, which tries the `likely` place and the ends first. */
static bool has_stem(const osw_packed *frames, const char *path, int32_t likely) {
    int32_t low = 0;
    int32_t high = frames->count;
    for (int32_t tries = 0; low < high; tries++) {
        const int32_t at = tries == 0 && likely < high ? likely
                           : tries == 1                ? low
                           : tries == 2                ? high - 1
                                                       : low + (high - low) / 2;
        char own[OSW_PATH_SIZE];
        const int order = compare_stems(path, osw_packed_path(frames, at, own));
        if (order == 0) {
            return true;
        }
        *(order < 0 ? &high : &low) = at + (order > 0);
    }
    return false;
}

static const osw_track *track_without(const pairing *pairs, const char *path, int32_t likely) {
    for (int32_t i = 0; i < pairs->track_count; i++) {
        if (!has_stem(&pairs->tracks[i].frames, path, likely)) {
            return &pairs->tracks[i];
        }
    }
    return NULL;
}

static bool find_shared_name(pairing *pairs) {
    const osw_packed *first = &pairs->tracks[0].frames;
    for (int32_t i = 0; i < first->count; i++) {
        char path[OSW_PATH_SIZE];
        if (track_without(pairs, osw_packed_path(first, i, path), i) == NULL) {
            osw_stem_pattern(path, pairs->pattern);
            return true;
        }
    }
    return false;
}

static bool keep_shared(const char *path, const void *argument) {
    const pairing *pairs = argument;
    return osw_keep_frame_if(track_without(pairs, path, 0) == NULL, path, pairs->options);
}

static osw_status drop_strays(const pairing *pairs, osw_track *track, osw_error *error) {
    osw_paths frames = {0};
    osw_status status = osw_unpack_paths(&track->frames, &frames, error);
    if (status == OSW_OK) {
        osw_paths_keep(&frames, keep_shared, pairs);
        status = osw_pack_paths(&frames, &track->frames, error);
    }
    osw_paths_free(&frames);
    return status;
}

/* A file that some camera lacks is a stray, unless it is named like the frames. */
static osw_status pair_by_name(const pairing *pairs, osw_track *track, osw_error *error) {
    bool has_strays = false;
    for (int32_t i = track->frames.count - 1; i >= 0; i--) {
        char path[OSW_PATH_SIZE];
        char text[OSW_STEM_SIZE];
        const osw_track *lacking =
            track_without(pairs, osw_packed_path(&track->frames, i, path), i);
        if (lacking != NULL && strcmp(osw_stem_pattern(path, text), pairs->pattern) == 0) {
            return OSW_FAIL(error, OSW_FILE_ERROR,
                            "%s: frame %s is missing, though there is %s; add it, or remove it "
                            "from every camera",
                            lacking->origin, osw_stem_of(path, text), path);
        }
        has_strays |= lacking != NULL;
    }
    return has_strays ? drop_strays(pairs, track, error) : OSW_OK;
}

static const char *describe(const osw_packed *frames, char *text, size_t size) {
    osw_paths paths = {0};
    osw_unpack_paths(frames, &paths, NULL);
    osw_paths_describe(&paths, text, size);
    osw_paths_free(&paths);
    return text;
}

static osw_status check_counts(const osw_track *first, const osw_track *other, osw_error *error) {
    char names[2][200];
    if (other->frames.count != first->frames.count) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s has %d images (%s), but %s has %d (%s); give every camera the same "
                        "frames",
                        first->origin, first->frames.count,
                        describe(&first->frames, names[0], sizeof names[0]), other->origin,
                        other->frames.count, describe(&other->frames, names[1], sizeof names[1]));
    }
    return OSW_OK;
}

osw_status osw_pair_frames(osw_track *tracks, int32_t track_count, const osw_read_options *options,
                           osw_error *error) {
    pairing pairs = {tracks, track_count, options, ""};
    const bool by_name = find_shared_name(&pairs);
    for (int32_t i = 0; i < track_count; i++) {
        OSW_TRY(by_name ? pair_by_name(&pairs, &tracks[i], error)
                        : check_counts(&tracks[0], &tracks[i], error));
    }
    return OSW_OK;
}
