/* Which file holds which camera's picture. */
#ifndef OSW_IO_CAPTURE_LAYOUT_H
#define OSW_IO_CAPTURE_LAYOUT_H

#include "io/files/paths.h"

#include <omnisweep/io.h>

/* The files of one camera, or of all of them side by side. */
typedef struct osw_track {
    char *origin; /* the folder or file that they came from */
    osw_paths frames;
    char *mask; /* may be NULL */
} osw_track;

/* Every track has the same number of frames, and at least one. */
typedef struct osw_layout {
    osw_track *tracks;
    int32_t track_count;
    bool side_by_side;
} osw_layout;

/* The caller frees the layout, after a failure too. */
osw_status osw_layout_find(const char *const *inputs, int32_t input_count,
                           const osw_camera *cameras, int32_t camera_count,
                           const osw_read_options *options, osw_layout *layout, osw_error *error);
void osw_layout_free(osw_layout *layout);

/* Adds each camera's folder in a capture to `folders`, in the cameras' order. */
osw_status osw_match_camera_folders(const char *capture, const osw_camera *cameras,
                                    int32_t camera_count, const osw_read_options *options,
                                    osw_paths *folders, osw_error *error);

/* Drops stray pictures, until the tracks' frames go together one by one. */
osw_status osw_pair_frames(osw_track *tracks, int32_t track_count, const osw_read_options *options,
                           osw_error *error);

#endif
