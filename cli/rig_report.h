/* What `omnisweep rig` tells of a rig, as text and as JSON. */
#ifndef OSW_CLI_RIG_REPORT_H
#define OSW_CLI_RIG_REPORT_H

#include "cli/commands.h"

enum { TRIAL_COUNT = 3 };

typedef struct rig_findings {
    osw_rig *rig;
    osw_summary *summary;
    osw_summary_info info;
    double match_error; /* pixels */
    double distances[TRIAL_COUNT];
    osw_distance_error errors[TRIAL_COUNT];
} rig_findings;

/* Sets the console's report. */
osw_status report_rig(const rig_findings *findings, cli_console *console);
osw_status summarise_rig(const rig_findings *findings, cli_console *console);

#endif
