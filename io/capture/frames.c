/* Pairing the cameras' files into frames: by name where they share names, or else by order. */
#include "io/capture/names.h"

#include "io/files/notes.h"

#include <stdlib.h>
#include <string.h>

static int compare_stems(const void *a, const void *b) {
    char stems[2][OSW_STEM_SIZE];
    return osw_compare_naturally(osw_stem_of(*(char *const *)a, stems[0]),
                                 osw_stem_of(*(char *const *)b, stems[1]));
}

static const char *pattern_of(const char *path, char pattern[OSW_STEM_SIZE]) {
    char stem[OSW_STEM_SIZE];
    return osw_pattern_of(osw_stem_of(path, stem), pattern);
}

typedef struct pairing {
    osw_track *tracks;
    int32_t track_count;
    const osw_read_options *options;
    char pattern[OSW_STEM_SIZE]; /* of a name that every track has */
} pairing;

static const osw_track *track_without(const pairing *pairs, const char *path) {
    for (int32_t i = 0; i < pairs->track_count; i++) {
        const osw_paths *frames = &pairs->tracks[i].frames;
        if (bsearch(&path, frames->items, (size_t)frames->count, sizeof path, compare_stems) ==
            NULL) {
            return &pairs->tracks[i];
        }
    }
    return NULL;
}

static bool is_numbered(const char *path) {
    char stem[OSW_STEM_SIZE];
    return strpbrk(osw_stem_of(path, stem), "0123456789") != NULL;
}

static bool keep_if(bool kept, const char *path, const pairing *pairs) {
    if (!kept) {
        osw_note(pairs->options, "%s is ignored: it is not named like the frames", path);
    }
    return kept;
}

static bool keep_numbered(const char *path, const void *pairs) {
    return keep_if(is_numbered(path), path, pairs);
}

/* Beside 0.jpg, a thumbnail.jpg is no frame. */
static void drop_unnumbered(const pairing *pairs, osw_paths *frames) {
    for (int32_t i = 0; i < frames->count; i++) {
        if (is_numbered(frames->items[i])) {
            osw_paths_keep(frames, keep_numbered, pairs);
            return;
        }
    }
}

static osw_status check_distinct(const osw_paths *frames, osw_error *error) {
    for (int32_t i = 1; i < frames->count; i++) {
        if (compare_stems(&frames->items[i - 1], &frames->items[i]) == 0) {
            return OSW_FAIL(error, OSW_FILE_ERROR, "%s and %s are the same frame; remove one",
                            frames->items[i - 1], frames->items[i]);
        }
    }
    return OSW_OK;
}

static bool find_shared_name(pairing *pairs) {
    const osw_paths *first = &pairs->tracks[0].frames;
    for (int32_t i = 0; i < first->count; i++) {
        if (track_without(pairs, first->items[i]) == NULL) {
            pattern_of(first->items[i], pairs->pattern);
            return true;
        }
    }
    return false;
}

/* A file that some camera lacks is a stray, unless it is named like the frames. */
static osw_status pair_by_name(const pairing *pairs, osw_track *track, osw_error *error) {
    osw_paths *frames = &track->frames;
    for (int32_t i = frames->count - 1; i >= 0; i--) {
        char *path = frames->items[i];
        const osw_track *lacking = track_without(pairs, path);
        char text[OSW_STEM_SIZE];
        if (lacking != NULL && strcmp(pattern_of(path, text), pairs->pattern) == 0) {
            return OSW_FAIL(error, OSW_FILE_ERROR,
                            "%s: frame %s is missing, though there is %s; add it, or remove it "
                            "from every camera",
                            lacking->origin, osw_stem_of(path, text), path);
        }
        if (!keep_if(lacking == NULL, path, pairs)) {
            free(path);
            frames->count--;
            memmove(frames->items + i, frames->items + i + 1,
                    (size_t)(frames->count - i) * sizeof *frames->items);
        }
    }
    return OSW_OK;
}

static osw_status check_counts(const osw_track *first, const osw_track *other, osw_error *error) {
    char names[2][200];
    if (other->frames.count != first->frames.count) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s has %d images (%s), but %s has %d (%s); give every camera the same "
                        "frames",
                        first->origin, first->frames.count,
                        osw_paths_describe(&first->frames, names[0], sizeof names[0]),
                        other->origin, other->frames.count,
                        osw_paths_describe(&other->frames, names[1], sizeof names[1]));
    }
    return OSW_OK;
}

osw_status osw_pair_frames(osw_track *tracks, int32_t track_count, const osw_read_options *options,
                           osw_error *error) {
    pairing pairs = {tracks, track_count, options, ""};
    for (int32_t i = 0; i < track_count; i++) {
        drop_unnumbered(&pairs, &tracks[i].frames);
        OSW_TRY(check_distinct(&tracks[i].frames, error));
    }
    const bool by_name = find_shared_name(&pairs);
    for (int32_t i = 0; i < track_count; i++) {
        OSW_TRY(by_name ? pair_by_name(&pairs, &tracks[i], error)
                        : check_counts(&tracks[0], &tracks[i], error));
    }
    return OSW_OK;
}
