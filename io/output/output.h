/* The inside of a folder of results. */
#ifndef OSW_IO_OUTPUT_OUTPUT_H
#define OSW_IO_OUTPUT_OUTPUT_H

#include "base/pool.h"
#include "io/files/staged.h"

#include <omnisweep/io.h>

struct osw_output {
    osw_output_options options;
    char folder[OSW_PATH_SIZE];
    osw_pool *pool;
    osw_paths made_folders; /* parents first */
    osw_staged *files;      /* added since the last commit */
    int32_t file_count;
    bool failed;
};

typedef struct osw_output_file {
    const char *name;
    osw_encoder *encode;
    const void *content;
} osw_output_file;

/* Encodes the files in parallel, starting them in order. */
osw_status osw_output_add(osw_output *output, const osw_output_file *files, int32_t count,
                          osw_error *error);

#define OSW_MAX_FRAME_FILES 8

/* The same, but with a `frame` name KIND.EXTENSION becomes KIND/FRAME.EXTENSION. */
osw_status osw_output_add_frame(osw_output *output, const char *frame, const osw_output_file *files,
                                int32_t count, osw_error *error);

#endif
