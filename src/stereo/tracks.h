/* Finds a few points of the left picture in the right one, in any column and in nearby rows. */
#ifndef OSW_STEREO_TRACKS_H
#define OSW_STEREO_TRACKS_H

#include "stereo/intake.h"

/* One point is tried in each cell of a grid. */
enum { OSW_TRACK_COLUMNS = 12, OSW_TRACK_ROWS = 8 };
#define OSW_MAX_PAIR_TRACKS (OSW_TRACK_COLUMNS * OSW_TRACK_ROWS)

typedef struct osw_pair_track {
    double left[2]; /* x and y */
    double right[2];
} osw_pair_track;

/* The greys and masks are on the host, and the arena gives working memory. `reach` is the rows each
 * way that are searched, in pictures halved to at most 256 pixels across. Some tracks may be wrong.
 */
osw_status osw_track_pair(osw_arena *arena, const osw_pair_frame *greys, int32_t reach,
                          osw_pair_track tracks[OSW_MAX_PAIR_TRACKS], int32_t *count);

#endif
