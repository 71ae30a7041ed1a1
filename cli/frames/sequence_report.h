/* What a sequence's run tells of its frames, their pairing and its stages. */
#ifndef OSW_CLI_FRAMES_SEQUENCE_REPORT_H
#define OSW_CLI_FRAMES_SEQUENCE_REPORT_H

#include "cli/frames/pipeline.h"

/* The unfinished frames, as a list of [first, end]. */
json_t *report_missing(cli_sink *sink);

/* The keys that every answer has: the count of frames, the boundary and the look-back. */
json_t *report_layout(const cli_sink *sink);

/* Sets the console's report. `skipped` frames were finished already. */
osw_status set_sequence_report(cli_pipeline *pipeline, json_t *missing, int64_t skipped);

void summarise_sequence(const cli_pipeline *pipeline, int64_t skipped);

#endif
