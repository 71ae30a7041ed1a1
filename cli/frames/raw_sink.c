/* Raw results on standard output: each frame's images one after another, in the order of the
 * OSW_FILE bits, without headers or padding. */
#include "cli/frames/sink.h"
#include "cli/frames/video_format.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RAW_WRITERS = 2 };

typedef struct raw_sink {
    cli_sink common;
    int32_t files;
    osw_image previews[MOST_RAW_WRITERS];
} raw_sink;

static int32_t results_for(int32_t files) {
    static const int32_t results[] = {OSW_RESULT_PANORAMA,   OSW_RESULT_DISTANCE,
                                      OSW_RESULT_DISPARITY,  OSW_RESULT_DEPTH,
                                      OSW_RESULT_CONFIDENCE, OSW_RESULT_DISPARITY};
    int32_t needed = 0;
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        needed |= (files >> i & 1) * results[i];
    }
    return needed;
}

static osw_status prepare(cli_sink *common, const sink_frame *frame, osw_error *error) {
    raw_sink *sink = (raw_sink *)common;
    return (sink->files & OSW_FILE_PREVIEW) != 0
               ? colour_disparity(common->task, frame->results, &sink->previews[frame->writer],
                                  error)
               : OSW_OK;
}

/* The image is tightly packed. */
static osw_status put(cli_sink *sink, const osw_image *image, osw_error *error) {
    const char *next = image->data;
    for (size_t left = row_bytes(image) * (size_t)image->height; left > 0;) {
        const ssize_t written = write(STDOUT_FILENO, next, left);
        if (written >= 0) {
            next += written;
            left -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            sink->closed = errno == EPIPE;
            explain(error, "cannot write to standard output: %s", strerror(errno));
            return OSW_FILE_ERROR;
        }
    }
    return OSW_OK;
}

static osw_status deliver(cli_sink *common, const sink_frame *frame, osw_error *error) {
    const raw_sink *sink = (raw_sink *)common;
    const osw_sequence_frame *results = frame->results;
    const osw_image *images[] = {&results->panorama,   &results->distance,
                                 &results->disparity,  &results->depth,
                                 &results->confidence, &sink->previews[frame->writer]};
    for (size_t i = 0; i < sizeof images / sizeof *images; i++) {
        if ((sink->files >> i & 1) != 0) {
            TRY(put(common, images[i], error));
        }
    }
    return OSW_OK;
}

static void destroy(cli_sink *common) {
    raw_sink *sink = (raw_sink *)common;
    for (int i = 0; i < MOST_RAW_WRITERS; i++) {
        osw_image_free(&sink->previews[i]);
    }
    free(sink);
}

cli_sink *create_raw_sink(cli_task *task, const cli_source *source) {
    static const sink_steps steps = {.prepare = prepare, .deliver = deliver, .destroy = destroy};
    raw_sink *sink = calloc(1, sizeof *sink);
    if (sink == NULL) {
        return NULL;
    }
    const int32_t usual = task->stereo != NULL ? OSW_FILE_DISPARITY : OSW_FILE_PANORAMA;
    const int32_t tallied = task->stereo != NULL ? OSW_RESULT_DISPARITY : 0;
    sink->files = task->job.settings->files != 0 ? task_files(task) : usual;
    sink->common = (cli_sink){.steps = &steps,
                              .task = task,
                              .source = source,
                              .boundary = 1,
                              .results = results_for(sink->files) | tallied,
                              .writers = MOST_RAW_WRITERS};
    return &sink->common;
}
