/* The inside of a capture. */
#ifndef OSW_IO_CAPTURE_CAPTURE_H
#define OSW_IO_CAPTURE_CAPTURE_H

#include "base/pool.h"
#include "io/capture/names.h"

struct osw_capture {
    osw_read_options options;
    osw_pool *pool;
    osw_layout layout;
    osw_rig *rig;
    osw_calibration calibration; /* once the capture is open */
    int32_t camera_count;
    osw_camera cameras[OSW_MAX_STITCH_CAMERAS];
    osw_capture_info info;
    float white; /* the float sample that becomes 65535 */

    int64_t frame;                              /* the one that the pictures hold */
    osw_image pictures[OSW_MAX_STITCH_CAMERAS]; /* one for each track */
    osw_image views[OSW_MAX_STITCH_CAMERAS];    /* each camera's part of a picture */
    osw_paths masks;                            /* each camera's file, or "" */
    char name[OSW_STEM_SIZE];
};

/* A calibration, and what to read it from again. */
typedef struct osw_capture_source {
    const char *const *inputs;
    int32_t input_count;
    bool rig_apart;
    const char *const *rig_paths; /* the inputs, unless the rig is given apart */
    int32_t rig_path_count;
    osw_read_options options;
    osw_calibration calibration;
    osw_paths held_notes; /* which may prove wrong once the images' size is known */
} osw_capture_source;

/* Refuses a path that is NULL or names nothing. */
osw_status osw_check_inputs(const char *const *inputs, int32_t input_count, osw_error *error);

/* Takes the arguments of osw_capture_open. Free the source afterwards, whatever the result. */
osw_status osw_source_read(osw_capture_source *source, const char *const *inputs,
                           int32_t input_count, const char *const *rig_paths,
                           int32_t rig_path_count, const osw_read_options *options,
                           osw_error *error);

/* Reads the calibration again if it rests on a made-up size, and passes on the held notes. */
osw_status osw_source_settle(osw_capture_source *source, int32_t width, int32_t height,
                             osw_error *error);
void osw_source_free(osw_capture_source *source);

/* Some of a calibration's cameras, under the names of their folders. */
typedef struct osw_selection {
    int32_t count; /* 0 for all, as they are */
    int32_t indices[OSW_MAX_STITCH_CAMERAS];
    char names[OSW_MAX_STITCH_CAMERAS][OSW_MAX_NAME];
} osw_selection;

/* Where the calibration's cameras are optional, finds those that the inputs have pictures of. */
osw_status osw_select_cameras(const osw_capture_source *source, osw_selection *selection,
                              osw_error *error);

/* The caller destroys the capture, after a failure too. */
osw_status osw_capture_load(osw_capture_source *source, osw_capture **made, osw_error *error);

/* Gives each camera of the rig its mask's file, or else its image circle. */
osw_status osw_capture_mask(osw_capture *capture, const osw_capture_source *source,
                            osw_error *error);

#endif
