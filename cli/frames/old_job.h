/* Going on with a job whose file has version 1.
 *
 * Its frames hold guesses where distance is now unknown, and its program chose some settings in
 * other ways. A run that joins it keeps those frames, and rewrites the file in today's version with
 * `has_guesses`, so that later runs go on alike. */
#ifndef OSW_CLI_FRAMES_OLD_JOB_H
#define OSW_CLI_FRAMES_OLD_JOB_H

#include "cli/commands.h"

bool is_version_1(const json_t *stored);

/* If the stored job is such a one, changes the settings that the user left open so that its frames
 * and the new ones fit together, and returns true. `stored` may be NULL. */
bool adopt_old_job(const json_t *stored, cli_settings *settings);

/* A stored job of version 1 in today's form. What it lacks, and what its program chose and the
 * settings leave open, comes from `job`. The caller frees it. */
json_t *migrate_job(const json_t *stored, const json_t *job, const cli_settings *settings);

#endif
