/* Which of two arrangements of a pair suits its images, when each may be turned as it likes. */
#ifndef OSW_CALIBRATE_CONTEST_H
#define OSW_CALIBRATE_CONTEST_H

#include "calibrate/view.h"

/* Whether the eyes leave a far smaller error than their rivals, on about as many matches. A failure
 * gives false, and is kept in the arena. */
bool osw_pair_fits_far_better(osw_arena *arena, const osw_eye eyes[2], const osw_eye rivals[2]);

#endif
