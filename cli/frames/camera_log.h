/* Which cameras were left out, why and in which frames, in bounded memory and few words. */
#ifndef OSW_CLI_FRAMES_CAMERA_LOG_H
#define OSW_CLI_FRAMES_CAMERA_LOG_H

#include "cli/job.h"

enum { STATE_COUNT = OSW_CAMERA_MISMATCHED + 1 };

/* The frames that a camera spent in one state. */
typedef struct state_record {
    int64_t frames;
    json_t *spans; /* the first ones, each [first, end]; NULL for none */
} state_record;

typedef struct camera_record {
    state_record states[STATE_COUNT];
    osw_camera_state told; /* by the last note */
    int64_t notes;
} camera_record;

/* Zeroed, it is empty. */
typedef struct camera_log {
    int64_t frames;
    camera_record cameras[MOST_INPUTS];
} camera_log;

/* Adds a plan's `states` for the capture's frame `index`, and notes what has changed. */
void log_cameras(camera_log *log, const cli_job *job, int64_t index, const osw_image *states);

void release_camera_log(camera_log *log);

/* Such as "cam0 and cam1 are covered", for those that spent half the frames or more in one state.
 * Empty if there are none. */
osw_error name_lasting_faults(const camera_log *log, const cli_job *job);

json_t *report_cameras_left_out(const camera_log *log, const cli_job *job);
void summarise_cameras_left_out(const camera_log *log, const cli_job *job);

#endif
