/* A capture's frames, for several threads. */
#ifndef OSW_CLI_FRAMES_SOURCE_H
#define OSW_CLI_FRAMES_SOURCE_H

#include "cli/frames/task.h"

enum { MOST_READERS = 16 };

typedef struct cli_source {
    osw_capture *capture; /* borrowed */
    int64_t count;        /* OPEN_END for a stream */
    bool is_stream;       /* standard input, which cannot be read again */
    bool filters;         /* with the temporal filter */
    int64_t look_back;    /* the frames before its own that a result depends on */
    double frame_bytes;
    int32_t threads;
    int32_t readers;
    osw_capture *shares[MOST_READERS]; /* one for each reader; none if there is only one */
} cli_source;

cli_source source_of(const cli_task *task);

/* Sets `readers` to at most `wanted`, but at least 1. */
osw_status source_add_readers(cli_source *source, int32_t wanted, osw_error *error);
void source_release(cli_source *source);

/* Fills an image for each camera. `frame` has none past a stream's end. */
osw_status source_read(const cli_source *source, int32_t reader, int64_t index,
                       const osw_image *images, osw_frame *frame, osw_error *error);

osw_frame_label source_label(const cli_source *source, int64_t index);

#endif
