/* Faults so gross that the images do not match until they are undone. Each suspect is tried: it is
 * the culprit if, without it, far more corners match on their epipolar lines. */
#ifndef OSW_CALIBRATE_SUSPECTS_H
#define OSW_CALIBRATE_SUSPECTS_H

#include "calibrate/trial.h"

/* Each reports what it finds, and undoes it in the trial's eyes. `calibrated` may be NULL. */
void osw_try_sizes(osw_trial *t, const osw_rig *calibrated);
void osw_try_poses(osw_trial *t);

#endif
