/* The inside of a capture. */
#ifndef OSW_IO_CAPTURE_CAPTURE_H
#define OSW_IO_CAPTURE_CAPTURE_H

#include "base/pool.h"
#include "io/capture/names.h"
#include "io/video/decoder.h"
#include "io/video/raw_input.h"

enum { OSW_NO_FRAME = -1 };

/* Where a track's frames come from, and which of them goes with each of the capture's. */
typedef struct osw_feed {
    osw_decoder *decoder; /* for a video */
    double offset;        /* seconds */
    osw_series picks;     /* empty where they are the first camera's, one after another */
    osw_pairing pairing;
} osw_feed;

/* What the frames that were looked at have shown. */
typedef struct osw_key_search {
    float detail[OSW_MAX_STITCH_CAMERAS];  /* of each camera's picture that gave its circle */
    int64_t since[OSW_MAX_STITCH_CAMERAS]; /* that picture's frame */
    int32_t showing;                       /* how many cameras show something in the key frame */
} osw_key_search;

struct osw_capture {
    osw_read_options options;
    bool is_share; /* it owns only its pool and its pictures */
    osw_pool *pool;
    osw_layout layout;
    osw_rig *rig;
    osw_calibration calibration; /* once the capture is open */
    int32_t camera_count;
    osw_camera cameras[OSW_MAX_STITCH_CAMERAS];
    osw_capture_info info;
    float white;         /* the float sample that becomes 65535 */
    bool format_is_open; /* to widening by the frames that the search for the key frame reads */

    osw_feed feeds[OSW_MAX_STITCH_CAMERAS];
    int32_t feed_count;  /* one for each track, or one for all */
    int32_t first_frame; /* the first camera's number for frame 0 */
    double period;       /* its usual step in seconds, if frames are paired by time */
    osw_series held;     /* for each frame, how many steps old its picture is; empty without gaps */
    osw_key_search key;
    osw_raw_input raw;
    osw_paths first_paths; /* each track's file for frame 0 */

    int64_t frame;                              /* the one that the pictures hold */
    osw_image pictures[OSW_MAX_STITCH_CAMERAS]; /* one for each track */
    osw_image views[OSW_MAX_STITCH_CAMERAS];    /* each camera's part of a picture */
    osw_paths masks;                            /* each camera's file, or "" */
    char name[OSW_STEM_SIZE];
};

static inline int32_t osw_cameras_per_track(const osw_capture *capture) {
    return capture->layout.side_by_side ? capture->camera_count : 1;
}

/* Of a track, or of a camera. */
static inline int32_t osw_feed_of(const osw_capture *capture, int32_t track) {
    return track < capture->feed_count ? track : 0;
}

/* Given the layout, pairs the frames and decodes the first, each picture in its own format. */
osw_status osw_open_feeds(osw_capture *capture, osw_error *error);

bool osw_has_only_images(const osw_capture *capture);

/* Fills in the picks, and the frames' number, rate and sound. */
osw_status osw_pair_feeds(osw_capture *capture, osw_error *error);

/* For the capture's frame `index`: the track's own number for it, its file, and its label's time.
 */
int32_t osw_frame_of(const osw_capture *capture, int32_t track, int64_t index);
const char *osw_frame_path(const osw_capture *capture, int32_t track, int64_t index,
                           char path[OSW_PATH_SIZE]);
double osw_frame_time(const osw_capture *capture, int64_t index);

/* How many steps into a gap of the first camera the frame is; and a bit for each late camera. */
int32_t osw_steps_held(const osw_capture *capture, int64_t index);
uint32_t osw_late_cameras(const osw_capture *capture, int64_t index);

/* Leaves a video that has the capture's format in its decoder's planes. */
osw_status osw_decode_pictures(osw_capture *capture, int64_t index, osw_error *error);
osw_status osw_read_raw(osw_capture *capture, int64_t index, const osw_image *images,
                        osw_error *error);

/* Fills an image for each camera, which may be the capture's own views. `found` is false past the
 * end of raw frames. */
osw_status osw_read_images(osw_capture *capture, int64_t index, const osw_image *images,
                           bool *found, osw_error *error);

/* Makes the capture's format hold the pictures too, which are those of frame `index`. */
void osw_widen_format(osw_capture *capture, int64_t index);

/* Gives the pictures the capture's format, and each camera its part of them. */
osw_status osw_make_views(osw_capture *capture, osw_error *error);

void osw_fingerprint_image(uint64_t *hash, const osw_image *image);
void osw_finish_fingerprint(osw_capture *capture);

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

/* Given frame 0 in the views, finds the key frame and takes better image circles on the way. */
osw_status osw_find_key_frame(osw_capture *capture, osw_error *error);

/* Whether a frame's images are better than the key frame's. */
bool osw_shows_more(const osw_capture *capture, int64_t index, const osw_image *images);

/* Makes the frame in the views the key frame. */
osw_status osw_take_key_frame(osw_capture *capture, osw_error *error);

#endif
