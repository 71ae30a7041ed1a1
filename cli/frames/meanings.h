/* How much of a job's results is measured, too far, too near and unknown. */
#ifndef OSW_CLI_FRAMES_MEANINGS_H
#define OSW_CLI_FRAMES_MEANINGS_H

#include "cli/job.h"

#include <omnisweep/sequence.h>

/* A plan sets the first two fields, and the rest start zeroed. */
typedef struct cli_meanings {
    osw_map_kind kind;
    bool has_guesses; /* which only the confidence tells from measurements */

    bool is_sample; /* of the key frame alone, since the output has no use for distance */
    int64_t frames;
    osw_shares sums;
} cli_meanings;

/* The osw_result bits of what find_shares looks at. */
int32_t results_for_shares(const cli_meanings *meanings);

/* Several threads may call this at once. */
osw_status find_shares(const cli_meanings *meanings, const osw_sequence_frame *frame,
                       osw_shares *shares, osw_error *error);
void add_shares(cli_meanings *meanings, const osw_shares *shares);

/* If little is measured, a note says why. `faults` are the cameras', or "". */
void note_if_little_is_measured(const cli_meanings *meanings, const cli_job *job,
                                const char *faults);

json_t *report_meanings(const cli_meanings *meanings);
void summarise_meanings(const cli_meanings *meanings, const cli_job *job);

#endif
