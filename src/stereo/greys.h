/* A rectified pair in any format, to the 8-bit greys that are matched. */
#ifndef OSW_STEREO_GREYS_H
#define OSW_STEREO_GREYS_H

#include "stereo/intake.h"

typedef struct osw_greys {
    osw_format format;
    int32_t *levels;         /* for 16-bit pictures */
    osw_picture pictures[2]; /* unless the format is OSW_GREY8 already */
} osw_greys;

/* Takes settled options with the rectified size. A failure is the arena's. */
osw_greys osw_greys_create(osw_arena *arena, const osw_stereo_options *options);

/* The masks are passed on. */
osw_pair_frame osw_greys_run(const osw_greys *greys, osw_queue *queue, const osw_pair_frame *frame);

#endif
