/* Which of two arrangements suits the images, where counting matches cannot tell. */
#ifndef OSW_CALIBRATE_CONTEST_H
#define OSW_CALIBRATE_CONTEST_H

#include "calibrate/view.h"

/* Whether a pair leaves a far smaller error than its rivals, on about as many matches, when each
 * may be turned as it likes. A failure gives false, and is kept in the arena. */
bool osw_pair_fits_far_better(osw_arena *arena, const osw_eye eyes[2], const osw_eye rivals[2]);

/* The median angle in degrees by which the eyes' matches miss their epipolar planes, with no turns.
 * A failure gives NaN, and is kept in the arena. */
double osw_arrangement_error(osw_arena *arena, const osw_eye *eyes, int32_t count);

#endif
