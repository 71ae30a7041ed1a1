/* Lists with an entry for each frame, in a few bytes an entry. Zeroed, they are empty. Reading
 * changes nothing, so threads may share them. */
#ifndef OSW_IO_FILES_PACKED_H
#define OSW_IO_FILES_PACKED_H

#include "io/files/paths.h"

/* Each entry is coded against the one before, but for the first of a block. */
typedef struct osw_packed {
    uint8_t *bytes;
    size_t length;
    size_t capacity;
    uint32_t *blocks; /* where each starts */
    int32_t count;
} osw_packed;

void osw_packed_free(osw_packed *list);

/* Numbers that rise by about the same step. */
typedef struct osw_series {
    osw_packed list;
    int64_t last;
    int64_t step;
} osw_series;

osw_status osw_series_add(osw_series *series, int64_t value, osw_error *error);
int64_t osw_series_at(const osw_series *series, int32_t index);

/* Replaces the list with paths that differ little from one to the next. */
osw_status osw_pack_paths(const osw_paths *paths, osw_packed *list, osw_error *error);

/* Adds the list's paths to `paths`. */
osw_status osw_unpack_paths(const osw_packed *list, osw_paths *paths, osw_error *error);

/* Returns `path`. */
const char *osw_packed_path(const osw_packed *list, int32_t index, char path[OSW_PATH_SIZE]);

#endif
