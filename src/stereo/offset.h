/* Measures by how much the rows of a pair without a calibration disagree. */
#ifndef OSW_STEREO_OFFSET_H
#define OSW_STEREO_OFFSET_H

#include "stereo/intake.h"

/* The greys and masks are on the host, and the arena gives working memory. `offset` becomes an
 * osw_stereo_options' `vertical_offset`, which is all zeros unless the rows clearly disagree.
 * `*measured` says whether the pictures held enough to tell; otherwise `offset` stays. */
osw_status osw_measure_offset(osw_arena *arena, const osw_pair_frame *greys, double offset[3],
                              bool *measured);

#endif
