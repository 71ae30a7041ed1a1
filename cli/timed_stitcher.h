/* A stitcher with its buffers, whose computing is timed apart from transfers to and from a GPU. */
#ifndef OSW_CLI_TIMED_STITCHER_H
#define OSW_CLI_TIMED_STITCHER_H

#include "cli/commands.h"

/* Zeroed, it holds nothing. */
typedef struct timed_stitcher {
    osw_context *context; /* borrowed */
    osw_device_info device;
    osw_stitcher *stitcher;
    osw_stitch_info info;
    osw_stitch_outputs results; /* in host memory */

    osw_image device_images[OSW_MAX_STITCH_CAMERAS];
    osw_stitch_outputs device_results;

    int32_t repeat;
    double *times; /* of each repetition */

    /* Summed over the frames. For computing, each adds the median of its repetitions. */
    double upload_ms;
    double compute_ms;
    double download_ms;
} timed_stitcher;

/* Release it afterwards, whatever the result. */
osw_status timed_stitcher_create(timed_stitcher *timed, osw_context *context, const osw_rig *rig,
                                 const osw_stitch_options *options, int32_t repeat,
                                 cli_console *console);
void timed_stitcher_release(timed_stitcher *timed);

/* Fills `results`. */
osw_status timed_stitcher_run(timed_stitcher *timed, const osw_frame *frame, cli_console *console);

#endif
