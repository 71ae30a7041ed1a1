/* Trying another calibration against the given one, by how many corners match under each. */
#ifndef OSW_CALIBRATE_TRIAL_H
#define OSW_CALIBRATE_TRIAL_H

#include "calibrate/diagnosis.h"

typedef struct osw_tally {
    int32_t matches[OSW_CAMERAS][OSW_CAMERAS];
    int32_t tried[OSW_CAMERAS][OSW_CAMERAS];
} osw_tally;

typedef struct osw_trial {
    osw_arena *arena; /* keeps the first failure, after which nothing matches */
    const osw_rig *rig;
    int32_t count;
    osw_eye *eyes;
    osw_tally on_the_line;
    osw_diagnosis *diagnosis;
} osw_trial;

static inline osw_camera_set osw_everyone(const osw_trial *t) {
    return UINT32_MAX >> (32 - t->count);
}

/* Brings `on_the_line` up to date for the pairs that have a camera in the set. */
void osw_recount(osw_trial *t, osw_camera_set changed);

osw_camera_set osw_poor_cameras(const osw_trial *t);

/* A calibration in which the cameras of `changed` differ. */
typedef struct osw_suspect {
    osw_eye eyes[OSW_CAMERAS];
    osw_camera_set changed;
    int32_t gain; /* in matches */
} osw_suspect;

osw_suspect osw_begin_suspect(const osw_trial *t, osw_camera_set changed);

/* Makes it the `best` if it is convincing, and gains more. */
bool osw_try_suspect(const osw_trial *t, osw_suspect *s, osw_suspect *best);

/* The trial goes on with the suspect's eyes. */
void osw_convict(osw_trial *t, const osw_suspect *s);

#endif
