/* Telling how far a sequence has come: a bar on a terminal, and lines now and then in a log. */
#ifndef OSW_CLI_FRAMES_PROGRESS_H
#define OSW_CLI_FRAMES_PROGRESS_H

#include "cli/commands.h"

typedef struct cli_progress {
    cli_console *console;
    int64_t total; /* OPEN_END if unknown */
    bool on_terminal;
    double start;
    double shown_at;
    int64_t shown; /* how many were done then */
} cli_progress;

cli_progress progress_start(cli_console *console, int64_t total);

/* Call it often: it decides when to show something. */
void progress_update(cli_progress *progress, int64_t done);

void progress_end(cli_progress *progress, int64_t done);

/* Names a slow step that has no frames to count. */
void progress_say(const cli_console *console, const char *step);

#endif
