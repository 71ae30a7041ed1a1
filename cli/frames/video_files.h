/* What earlier runs have left beside a video: its report, and its folder of pieces. */
#ifndef OSW_CLI_FRAMES_VIDEO_FILES_H
#define OSW_CLI_FRAMES_VIDEO_FILES_H

#include "cli/frames/shared_job.h"

/* What the report says of the video that is there, unless that has been replaced. */
typedef struct video_record {
    job_match match;
    bool is_whole;
    bool is_only_clip; /* this run's range, and the folder had no other frames */
    osw_error difference;
} video_record;

video_record read_record(const cli_sink *sink, const char *report_path);

/* Removes what dead runs left in the claimed folder and, if `with_pieces`, all but its job file. */
void clear_pieces_folder(cli_claim *claim, bool with_pieces);

/* Removes what a run left that was killed while it removed this folder. */
void remove_old_folders(const char *folder);

#endif
