/* What frames have shown of a rig: its overlaps, and points that several cameras saw. */
#ifndef OSW_CALIBRATE_EVIDENCE_H
#define OSW_CALIBRATE_EVIDENCE_H

#include "calibrate/match.h"

/* A point is a run of observations. The first is a corner, and each of the others is a match of it.
 */
typedef struct osw_observation {
    int32_t camera;
    int32_t count; /* in a run's first: the run's length. Otherwise 0 */
    int32_t frame;
    bool held_out; /* from fits, as all its run is */
    double pixel[2];
    double gain[3]; /* over the run's first, as in osw_match */
} osw_observation;

static inline osw_camera_set osw_cameras_of(const osw_observation *run) {
    osw_camera_set cameras = 0;
    for (int32_t i = 0; i < run->count; i++) {
        cameras |= osw_only(run[i].camera);
    }
    return cameras;
}

/* One in this many points is held out. */
enum { OSW_HOLD_OUT_EVERY = 4 };

/* A longer run would add little, and costs its length squared. */
enum { OSW_LONGEST_RUN = 8 };

/* Zero it to begin. */
typedef struct osw_evidence {
    int32_t cameras;
    int32_t frames;
    osw_eye eyes[OSW_CAMERAS];      /* without their views */
    double pixel_size[OSW_CAMERAS]; /* of a view's pixel, in the image's */
    double overlaps[OSW_CAMERAS][OSW_CAMERAS];
    int32_t tried[OSW_CAMERAS][OSW_CAMERAS]; /* [first][second], as in osw_pairing */
    osw_observation *observations;
    int32_t count;
    osw_camera_set left_out; /* by osw_evidence_without */
} osw_evidence;

/* Less is no overlap. */
#define OSW_LEAST_OVERLAP 0.004

/* Degrees by which two cameras are expected to be out with each other, and can be at most. */
enum { OSW_USUAL_TURN = 4, OSW_WIDEST_TURN = 20 };

/* Matches a frame's eyes, which are expected to be up to `max_turn` radians out with each other.
 * After a failure the evidence is as it was. */
osw_status osw_evidence_add(osw_evidence *evidence, osw_arena *arena, const osw_eye *eyes,
                            int32_t count, double max_turn, const osw_effort *effort);
void osw_evidence_free(osw_evidence *evidence);

/* The evidence that the other cameras give among themselves. It lies in the arena: never free it.
 */
osw_status osw_evidence_without(osw_arena *arena, const osw_evidence *evidence,
                                osw_camera_set cameras, osw_evidence *rest);

/* The angle by which a run's first ray and a later one miss a common epipolar plane, or each other
 * if there is no baseline. */
double osw_epipolar_error(const osw_eye *eyes, const osw_observation *first,
                          const osw_observation *later);

/* The median of that in degrees, over one pair's matches, or with NULL over all that are held out.
 * Returns how many there are. `room` holds a number for each observation. */
int32_t osw_median_error(const osw_evidence *evidence, const osw_eye *eyes, const int32_t *pair,
                         double *room, double *degrees);

#endif
