/* Raw frames on standard input. */
#ifndef OSW_IO_VIDEO_RAW_INPUT_H
#define OSW_IO_VIDEO_RAW_INPUT_H

#include <omnisweep/io.h>
#include <stdbool.h>

#define OSW_RAW_INPUT_NAME "standard input"

typedef struct osw_raw_input {
    const osw_read_options *options;
    int32_t channels;
    osw_type type;
    bool reversed; /* blue comes first */
    int64_t next;  /* the frame */
    bool ended;
} osw_raw_input;

/* Keeps `options`. */
osw_status osw_raw_input_open(const osw_read_options *options, osw_raw_input *input,
                              osw_error *error);

/* Reads the next frame into the cameras' images, or sets `ended` if there is none. */
osw_status osw_raw_input_read(osw_raw_input *input, const osw_image *images, int32_t count,
                              osw_error *error);

#endif
