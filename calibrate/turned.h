/* Which cameras a fit lets turn. */
#ifndef OSW_CALIBRATE_TURNED_H
#define OSW_CALIBRATE_TURNED_H

#include "calibrate/fit.h"
#include "calibrate/solver.h"

/* Matches say little about a turn of all the cameras together, and a plain fit would share one
 * camera's knock among them. So all are held, and let go one by one for as long as that pays.
 * Leaves the result in `trial`. */
void osw_choose_turned_cameras(osw_solver *solver, osw_solver *spare, osw_fit *fit);

#endif
