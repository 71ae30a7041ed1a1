/* What `omnisweep stereo` tells of its settings and its range. */
#ifndef OSW_CLI_STEREO_REPORT_H
#define OSW_CLI_STEREO_REPORT_H

#include "cli/job.h"

typedef struct stereo_findings {
    osw_stereo_info plan;
    bool range_was_found;
    osw_disparity_counts counts; /* summed over the frames */
} stereo_findings;

/* Notes a range that looks wrong, and adds result.json. */
osw_status add_stereo_report(const cli_job *job, const stereo_findings *findings);

void summarise_stereo(const cli_job *job, const stereo_findings *findings);

#endif
