/* The rig as a simulated capture has it. */
#ifndef OSW_CLI_SIMULATED_RIG_H
#define OSW_CLI_SIMULATED_RIG_H

#include "cli/commands.h"

/* Adds the cameras of `from` to an empty rig, each with a name that can be its folder's, and masked
 * to `field_of_view` degrees unless that is 0. */
osw_status prepare_simulated_rig(const osw_rig *from, double field_of_view, osw_rig *rig,
                                 cli_console *console);

#endif
