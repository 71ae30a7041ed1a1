/* Matching the frames that a rig is aligned by, without the pictures that would mislead. */
#ifndef OSW_CALIBRATE_FOOTAGE_H
#define OSW_CALIBRATE_FOOTAGE_H

#include "calibrate/evidence.h"

/* Host images: a frame after another, each with an image for each of the rig's cameras. */
typedef struct osw_footage {
    const osw_image *images;
    int32_t frames;
} osw_footage;

/* The evidence lies in the arena. It leaves out the cameras that repeat their
 * own picture while others go on, and those that give another camera's. */
osw_status osw_match_footage(osw_arena *arena, const osw_rig *rig, osw_footage footage,
                             const osw_effort *effort, osw_evidence *evidence);

#endif
