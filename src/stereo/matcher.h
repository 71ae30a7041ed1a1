/* Matches a rectified pair that is already on the context's device. */
#ifndef OSW_STEREO_MATCHER_H
#define OSW_STEREO_MATCHER_H

#include "device/device.h"

#include <omnisweep/stereo.h>

#define OSW_MAX_PAIR_PIXELS (1 << 28)

typedef struct osw_matcher osw_matcher;

/* Checks all but `rig`, which is ignored, and fills in every default. An option that is off, by
 * choice or by default, becomes OSW_OFF. */
osw_status osw_matcher_settle(osw_stereo_options *options, osw_error *error);

/* Takes settled options. The matcher lives in the arena, and the memory limit covers all that the
 * arena holds by then. */
osw_status osw_matcher_create(osw_arena *arena, const osw_stereo_options *options,
                              osw_matcher **matcher);

/* The arena is the one that it was created in. */
osw_status osw_matcher_set_temporal(osw_matcher *matcher, osw_arena *arena, bool on, void *stream);

/* The masks and either result may have no data. */
void osw_matcher_run(const osw_matcher *matcher, osw_queue *queue, const osw_picture images[2],
                     const osw_picture masks[2], osw_picture disparity, osw_picture confidence);

#endif
