/* What check and refine both tell of a diagnosis. */
#ifndef OSW_CLI_DIAGNOSIS_H
#define OSW_CLI_DIAGNOSIS_H

#include "cli/console.h"

#include <omnisweep/calibrate.h>

osw_diagnosis_info describe_diagnosis(const osw_diagnosis *diagnosis);

/* An object of the findings and every figure. NULL without memory. */
json_t *report_diagnosis(const osw_diagnosis *diagnosis, const osw_rig *rig);

void say_findings(const osw_diagnosis *diagnosis, cli_console *console);
void say_pairs(const osw_diagnosis *diagnosis, const osw_rig *rig, cli_console *console);
void say_turns(const osw_diagnosis *diagnosis, const osw_rig *rig, bool with_shifts,
               cli_console *console);

#endif
