/* What a video of results holds, and how it is encoded. */
#ifndef OSW_CLI_FRAMES_VIDEO_FORMAT_H
#define OSW_CLI_FRAMES_VIDEO_FORMAT_H

#include "cli/frames/task.h"

#include <omnisweep/video.h>

typedef struct video_format {
    int32_t file; /* the OSW_FILE bit of what it shows */
    osw_video_options options;
    const char *sound; /* the file that it comes from, or NULL */
} video_format;

osw_status choose_video_format(const cli_task *task, video_format *format);

/* Settings for the job file. */
json_t *describe_video_format(const video_format *format);

/* These two make `picture` when it is first needed. A panorama needs none. */
osw_status draw_video_frame(const cli_task *task, const video_format *format,
                            const osw_sequence_frame *frame, osw_image *picture, osw_error *error);
osw_status colour_disparity(const cli_task *task, const osw_sequence_frame *frame,
                            osw_image *picture, osw_error *error);

#endif
