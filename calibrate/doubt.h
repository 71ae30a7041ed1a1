/* A second opinion on a fit, from one in which lenses and positions are free too. Turns can make
 * up for their faults in the overlaps, and so suit the matches better while they spoil the rig. */
#ifndef OSW_CALIBRATE_DOUBT_H
#define OSW_CALIBRATE_DOUBT_H

#include "calibrate/fit.h"

/* Degrees of doubt about a rotation that are worth a warning. */
#define OSW_LOOSE_TURN 0.25

/* In pixels: a fit that turns nothing, with a smaller median error, leaves nothing to explain. */
#define OSW_CLOSE_FIT 0.05

/* All zero unless the freer fit is clearly the better. */
typedef struct osw_doubt {
    bool misled;  /* it is far better, and without the turns */
    bool serious; /* the lenses or positions are off by enough to matter */
    bool harmful; /* by its measure, the turns may do more harm than good */
    double angle; /* radians by which it disputes how two fitted cameras point, at most */
} osw_doubt;

osw_status osw_doubt_fit(osw_arena *arena, const osw_evidence *evidence, const osw_fit *fit,
                         osw_doubt *doubt);

/* For a fit with this freedom. Lenses and positions that are far off are held back too firmly in
 * it, and turns take up the rest. So a loose fit replaces it, if that is clearly better. */
osw_status osw_loosen_fit(osw_arena *arena, const osw_evidence *evidence, osw_freedom freedom,
                          osw_fit *fit);

#endif
