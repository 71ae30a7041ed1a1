/* The correction that a rig's matches call for, if they clearly call for one. */
#ifndef OSW_CALIBRATE_CORRECTION_H
#define OSW_CALIBRATE_CORRECTION_H

#include "calibrate/evidence.h"

#include <omnisweep/calibrate.h>

typedef struct osw_correction {
    osw_alignment_outcome outcome; /* never OSW_ALIGNMENT_RECTIFIED */
    osw_eye eyes[OSW_CAMERAS];     /* the evidence's own, unless it is OSW_ALIGNMENT_ALIGNED */
    double turns[OSW_CAMERAS];     /* radians */
    double rows;
    osw_camera_set strays; /* whose pictures fit no turn, while the others' agree */
    osw_evidence evidence; /* without them. In the arena */
} osw_correction;

/* Whether the rig is two cameras that look the same way, as a stereo pair's do. */
bool osw_is_side_by_side(const osw_eye *eyes, int32_t count);

/* For a few matches. Gives OSW_ALIGNMENT_FITS if they show that no correction would matter, and
 * otherwise OSW_ALIGNMENT_UNCHECKED. */
osw_status osw_screen(osw_arena *arena, const osw_evidence *evidence, osw_correction *correction);

osw_status osw_correct(osw_arena *arena, const osw_evidence *evidence, osw_correction *correction);

#endif
