/* job.json: all that a folder's results depend on, so that runs with other settings do not mix. */
#ifndef OSW_CLI_FRAMES_JOB_FILE_H
#define OSW_CLI_FRAMES_JOB_FILE_H

#include "cli/frames/claim.h"

#define JOB_FILE_NAME "job.json"

enum { JOB_FILE_VERSION = 2 };

typedef enum job_match { JOB_ABSENT, JOB_SAME, JOB_OTHER } job_match;

/* For JOB_OTHER, `difference` says how the stored job differs from `job`. */
job_match job_compare(const json_t *stored, const json_t *job, osw_error *difference);

/* The job that a folder or a video holds, finished or not. NULL if there is none to be read. */
json_t *job_file_find(const char *output);

/* Writes the file whole. Unless it `replaces`, one that is there stays, even if it came just now.
 */
osw_status job_file_write(const cli_claim *claim, const json_t *job, bool replaces,
                          osw_error *error);

#endif
