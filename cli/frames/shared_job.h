/* Describing a sink's job, and joining or refusing the one that is there. */
#ifndef OSW_CLI_FRAMES_SHARED_JOB_H
#define OSW_CLI_FRAMES_SHARED_JOB_H

#include "cli/frames/job_file.h"
#include "cli/frames/sink.h"

/* Sets the sink's `job`, for these OSW_FILE bits. */
osw_status describe_job(cli_sink *sink, int32_t files);

/* As job_compare, for a job of any version; and for the one in a folder's job file. */
job_match compare_job(const cli_sink *sink, const json_t *stored, osw_error *difference);
job_match compare_job_file(const cli_sink *sink, const char *folder, osw_error *difference);

/* Leaves the claimed folder with the sink's job file, or refuses the one that it has. */
osw_status enter_job(const cli_sink *sink, const cli_claim *claim, bool replaces);

osw_status refuse_other_job(const cli_sink *sink, const char *place, const osw_error *difference);
osw_status refuse_busy(const cli_sink *sink, const char *place);

#endif
