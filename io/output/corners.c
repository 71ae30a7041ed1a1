/* A list of corners as a CSV file. */
#include "base/error.h"
#include "io/files/plain_locale.h"
#include "io/files/staged.h"

#include <omnisweep/io.h>
#include <stdio.h>

typedef struct corner_table {
    const osw_corner *corners;
    int32_t count;
} corner_table;

static osw_status encode(osw_staged *file, const void *content, osw_error *error) {
    const corner_table *table = content;
    locale_t theirs = (locale_t)0;
    OSW_TRY(osw_enter_plain_locale(&theirs, error));
    enum { LONGEST_LINE = 64 };
    char text[256 * LONGEST_LINE];
    size_t length = snprintf(text, LONGEST_LINE, "x,y,score\n");
    for (int32_t i = 0; i < table->count; i++) {
        const osw_corner corner = table->corners[i];
        length += snprintf(text + length, LONGEST_LINE, "%.9g,%.9g,%.9g\n", corner.x, corner.y,
                           corner.score);
        if (length + LONGEST_LINE > sizeof text) {
            osw_staged_put(file, text, length);
            length = 0;
        }
    }
    osw_staged_put(file, text, length);
    osw_leave_plain_locale(theirs);
    return OSW_OK;
}

osw_status osw_corners_write(const char *path, const osw_corner *corners, int32_t count,
                             osw_error *error) {
    if (path == NULL || count < 0 || (corners == NULL && count > 0)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_corners_write needs a path, corners and their count");
    }
    return osw_write_file(path, encode, &(corner_table){corners, count}, error);
}
