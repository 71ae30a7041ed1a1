/* Where a sequence's results go: a folder of frames, a video, or standard output. */
#ifndef OSW_CLI_FRAMES_SINK_H
#define OSW_CLI_FRAMES_SINK_H

#include "cli/frames/source.h"

enum { MOST_WRITERS = 32 };

typedef enum destination { TO_FOLDER, TO_VIDEO, TO_STANDARD_OUTPUT } destination;

destination destination_of(const cli_settings *settings);

/* Refuses options that do not go with the destination, or with each other, and tells the console
 * whether standard output is taken. */
osw_status check_destination(const cli_settings *settings, cli_console *console);

typedef struct cli_sink cli_sink;

/* A computed frame on its way out. */
typedef struct sink_frame {
    int64_t index;  /* in the capture */
    int32_t writer; /* whose thread it is on */
    const osw_sequence_frame *results;
} sink_frame;

/* All but `deliver` and `destroy` may be NULL. Steps without an `error` tell the console. */
typedef struct sink_steps {
    /* Joins the job that is there, or starts one. A run that only looks changes nothing. */
    osw_status (*open)(cli_sink *sink, bool only_looks);
    frame_span (*find_gap)(cli_sink *sink, frame_span within); /* as next_gap */
    /* A span's frames come between these two. `end` comes after a failure too. */
    osw_status (*begin)(cli_sink *sink, frame_span span, osw_error *error);
    osw_status (*end)(cli_sink *sink, bool failed, osw_error *error);
    /* Each frame gets both on one thread: the first beside other frames, the second in order. */
    osw_status (*prepare)(cli_sink *sink, const sink_frame *frame, osw_error *error);
    osw_status (*deliver)(cli_sink *sink, const sink_frame *frame, osw_error *error);
    /* After the last span; and once the console has the report. */
    osw_status (*conclude)(cli_sink *sink, bool is_whole);
    osw_status (*add_report)(cli_sink *sink);
    void (*summarise)(const cli_sink *sink);
    void (*destroy)(cli_sink *sink);
} sink_steps;

/* A sink's own struct begins with this. */
struct cli_sink {
    const sink_steps *steps;
    cli_task *task;
    const cli_source *source;
    json_t *job; /* the content of its job file, if it has one */

    int64_t boundary; /* ranges cost least between multiples of this */
    int32_t results;  /* osw_result bits of what it needs; 0 for all */
    int32_t writers;  /* how many frames it can use at once; the pipeline may lower that */
    int64_t written;
    bool is_finished; /* for good, so that no range can add to it */
    bool closed;      /* the reader of standard output has gone */
};

/* Each gives NULL without memory. */
cli_sink *create_folder_sink(cli_task *task, const cli_source *source);
cli_sink *create_video_sink(cli_task *task, const cli_source *source);
cli_sink *create_raw_sink(cli_task *task, const cli_source *source);

/* The first run of unfinished frames in a span; an empty one at its end if there is none. */
frame_span next_gap(cli_sink *sink, frame_span within);
int64_t count_missing(cli_sink *sink, frame_span within);

#endif
