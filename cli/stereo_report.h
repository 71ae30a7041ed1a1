/* What `omnisweep stereo` tells of its settings and its range. */
#ifndef OSW_CLI_STEREO_REPORT_H
#define OSW_CLI_STEREO_REPORT_H

#include "cli/job.h"

/* Of a pair without a calibration: whether its vertical offset was measured. */
typedef enum row_finding { ROWS_UNEXAMINED, ROWS_UNCLEAR, ROWS_MEASURED } row_finding;

typedef struct stereo_findings {
    osw_stereo_info plan;
    bool range_was_found;
    row_finding rows;
    int64_t frames;              /* that were computed */
    osw_disparity_counts counts; /* summed over them */
} stereo_findings;

json_t *report_stereo_settings(const cli_job *job, const osw_stereo_options *options);

/* Notes a range that looks wrong, and gives the report's other keys. */
json_t *report_stereo(const cli_job *job, const stereo_findings *findings);

void summarise_stereo(const cli_job *job, const stereo_findings *findings);

#endif
