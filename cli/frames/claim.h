/* Telling live runs in a shared folder from dead ones.
 *
 * Each run holds a lock on a file of its own, which the system frees however the run ends, and on
 * whatever machine. Its temporary files carry that file's tag, as .NAME.TAG-*. */
#ifndef OSW_CLI_FRAMES_CLAIM_H
#define OSW_CLI_FRAMES_CLAIM_H

#include "cli/files.h"

enum { TAG_LENGTH = 16 };

/* Zeroed, it holds nothing. */
typedef struct cli_claim {
    const char *folder; /* borrowed */
    char tag[TAG_LENGTH + 1];
    int descriptor;
} cli_claim;

/* Makes the folder where it is missing. */
osw_status claim_take(cli_claim *claim, const char *folder, osw_error *error);
void claim_release(cli_claim *claim);

/* Other runs in the folder. Without locks on the file system, all are doubtful. */
typedef struct other_runs {
    int live;
    int doubtful;
} other_runs;

/* Removes what dead runs left in the folder and its sub-folders, and counts the rest. */
other_runs claim_sweep(const cli_claim *claim);

/* A temporary name in the folder. */
cli_path claim_temporary(const cli_claim *claim, const char *name);

#endif
