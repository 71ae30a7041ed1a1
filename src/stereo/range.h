/* Finding the range of disparities that a pair needs. */
#ifndef OSW_STEREO_RANGE_H
#define OSW_STEREO_RANGE_H

#include "stereo/intake.h"

typedef struct osw_range_search {
    osw_context *context;
    osw_pair pair;
    osw_stereo_options options; /* settled */
    osw_pair_frame raw;
    osw_error *error;
} osw_range_search;

/* `range` stays as it is if the pictures hold too little to match. If a rig's pictures match far
 * better `exchanged`, they are left so in `s`, and the range is for that order. This allocates and
 * blocks. */
osw_status osw_find_range(osw_range_search *s, osw_interval *range, bool *found, bool *exchanged);

#endif
