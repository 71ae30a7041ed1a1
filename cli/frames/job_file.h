/* job.json: all that a folder's results depend on, so that runs with other settings do not mix. */
#ifndef OSW_CLI_FRAMES_JOB_FILE_H
#define OSW_CLI_FRAMES_JOB_FILE_H

#include "cli/frames/claim.h"

#define JOB_FILE_NAME "job.json"

enum { JOB_FILE_VERSION = 1 };

typedef enum job_match { JOB_ABSENT, JOB_SAME, JOB_OTHER } job_match;

/* For JOB_OTHER, `difference` says how the stored job differs from `job`. */
job_match job_compare(const json_t *stored, const json_t *job, osw_error *difference);
job_match job_file_compare(const char *folder, const json_t *job, osw_error *difference);

/* Writes the file whole. Unless it `replaces`, one that is there stays, even if it came just now.
 */
osw_status job_file_write(const cli_claim *claim, const json_t *job, bool replaces,
                          osw_error *error);

#endif
