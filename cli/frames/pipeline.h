/* Reading, computing and writing a span of frames, all at once.
 *
 * Readers decode into the sequence's ring, and writers encode out of it. Both work on several
 * frames at a time, and take turns to hand them on, so all frames before a faulty one are written
 * and none after it. */
#ifndef OSW_CLI_FRAMES_PIPELINE_H
#define OSW_CLI_FRAMES_PIPELINE_H

#include "cli/frames/progress.h"
#include "cli/frames/sink.h"

/* With its first three fields set and the rest zeroed, it is ready. */
typedef struct cli_pipeline {
    cli_source *source;
    cli_sink *sink;
    double open_ms;         /* that opening the inputs took */
    osw_sequence *sequence; /* made for the first span */

    /* Summed over the spans, and over the threads. */
    int64_t frames_read;
    double read_ms;
    double write_ms;
    double elapsed_ms;
} cli_pipeline;

void pipeline_release(cli_pipeline *pipeline);

/* A span with an open end lasts as long as the source. `done_before` is where the progress stands.
 * After a failure other spans can still be run. */
osw_status pipeline_run(cli_pipeline *pipeline, frame_span span, cli_progress *progress,
                        int64_t done_before);

#endif
