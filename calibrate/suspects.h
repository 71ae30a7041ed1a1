/* Faults so gross that the images do not match until they are undone. Each suspect is tried: it is
 * the culprit if, without it, far more corners match on their epipolar lines. */
#ifndef OSW_CALIBRATE_SUSPECTS_H
#define OSW_CALIBRATE_SUSPECTS_H

#include "calibrate/diagnosis.h"

/* Reports wrong sizes, inverted poses and swapped images, and undoes them in `eyes`. `calibrated`
 * may be NULL. */
osw_status osw_try_suspects(osw_arena *arena, const osw_rig *rig, const osw_rig *calibrated,
                            osw_eye *eyes, osw_diagnosis *diagnosis);

#endif
