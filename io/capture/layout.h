/* Which file holds which camera's picture. */
#ifndef OSW_IO_CAPTURE_LAYOUT_H
#define OSW_IO_CAPTURE_LAYOUT_H

#include "io/files/packed.h"
#include "io/formats/calibration.h"

/* The files of one camera, or of all of them side by side. */
typedef struct osw_track {
    char *origin; /* the folder or file that they came from */
    osw_packed frames;
    char *mask; /* may be NULL */
    bool is_video;
    double units_per_second; /* of the timestamps that name the frames, or 0 */
} osw_track;

static inline bool osw_track_is_timed(const osw_track *track) {
    return track->is_video || track->units_per_second > 0;
}

/* Every track has at least one file. */
typedef struct osw_layout {
    osw_track tracks[OSW_MAX_STITCH_CAMERAS];
    int32_t track_count;
    bool side_by_side;
    bool repeats_first; /* in every track, since the cameras are crops of one picture */
    bool is_raw;        /* the tracks only stand for standard input */
} osw_layout;

/* The cameras whose pictures are wanted. */
typedef struct osw_search {
    const osw_camera *cameras;
    int32_t camera_count;
    const osw_picture_hints *hints;
    const char *rig_path; /* for a suggested command's --rig; NULL if the user gave that */
    const osw_read_options *options;
    osw_error *error;
} osw_search;

/* The caller frees the layout, after a failure too. */
osw_status osw_layout_find(const osw_search *search, const char *const *inputs, int32_t input_count,
                           osw_layout *layout);
void osw_layout_free(osw_layout *layout);

/* Adds a track with these frames, of which it may drop strays. */
osw_status osw_layout_add(const osw_search *search, const char *origin, osw_paths *frames,
                          osw_layout *layout);

/* Whether the tracks' names decide which frames go together, and not their times. */
bool osw_layout_goes_by_name(const osw_layout *layout);

bool osw_is_raw_input(const char *const *inputs, int32_t input_count);

/* Fills the layout from a file or folder for each camera, or from one for all, or from "-". */
osw_status osw_layout_from_origins(const osw_search *search, const char *const *origins,
                                   int32_t count, osw_layout *layout);

/* Whether a camera's folder has pictures or a video, itself or in a sub-folder such as data/. */
bool osw_holds_pictures(const char *folder);

/* Whether a file is a picture, and no mask.png. */
bool osw_is_picture(const char *path, const void *unused);

/* Whether a file is a video that is not named like a picture or a result. */
bool osw_is_footage(const char *path, const void *unused);

/* The ways to find pictures in a folder. Each leaves the layout empty where it does not apply, and
 * fails where it does but something is amiss. */
osw_status osw_find_hinted_folders(const osw_search *search, const char *folder,
                                   osw_layout *layout);
osw_status osw_find_hinted_files(const osw_search *search, const char *folder, osw_layout *layout);
osw_status osw_find_named_folders(const osw_search *search, const char *folder, osw_layout *layout);
osw_status osw_find_numbered_folders(const osw_search *search, const char *folder,
                                     osw_layout *layout);
osw_status osw_find_loose_files(const osw_search *search, const char *folder, osw_layout *layout);

/* The last resort, which fills the layout or says what is missing. */
osw_status osw_find_any_folders(const osw_search *search, const char *folder, osw_layout *layout);

/* Fails, saying what would do instead, if the folder has pictures of its own. */
osw_status osw_refuse_loose_files(const osw_search *search, const char *folder);

/* Drops the strays that one camera's folder shows, and refuses two files for one frame. */
osw_status osw_tidy_frames(osw_paths *frames, const osw_read_options *options, osw_error *error);

/* Returns `kept`, with a note if it is false. */
bool osw_keep_frame_if(bool kept, const char *path, const osw_read_options *options);

/* Drops stray pictures, until the tracks' frames go together one by one. */
osw_status osw_pair_frames(osw_track *tracks, int32_t track_count, const osw_read_options *options,
                           osw_error *error);

/* Refuses a folder in which each of `choices` could be meant, ending with the command that takes
 * `inputs`. */
osw_status osw_refuse_ambiguous(const osw_search *search, const char *folder,
                                const osw_paths *choices, const osw_paths *inputs);

/* Where a folder whose calibration was refused holds several sound ones, adds the command that
 * takes the first to the message. */
void osw_advise_on_calibrations(const char *folder, const osw_read_options *options,
                                osw_error *error);

#endif
