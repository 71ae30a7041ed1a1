/* Placing one point where its observations suit a calibration best. */
#ifndef OSW_CALIBRATE_POINT_H
#define OSW_CALIBRATE_POINT_H

#include "calibrate/evidence.h"

/* A point lies along `direction` from `origin`, at the inverse distance `inverse`. Its own unknowns
 * are two across the direction, and the inverse distance. */
typedef struct osw_point {
    const osw_observation *run;
    const double *origin;
    double direction[3];
    double across[2][3];
    double inverse;
    double least_inverse;
    int32_t unknowns; /* 2 while the inverse distance is at its limit, or means nothing */
    double square;    /* of all its errors */
    double factor[9]; /* of its normal equations */
    double pull[3];
    struct osw_point_sight {
        double error[2];
        double towards[3]; /* from the camera, in the rig's axes */
        double by_towards[2][3];
        double by_point[2][3];
        osw_lens_slopes lens;
    } sights[OSW_LONGEST_RUN];
} osw_point;

/* Leaves the point linearised one step from its best place, with `pull` whitened and `square` what
 * that last step would leave. Only `run` need be set. False if it cannot be projected. */
bool osw_settle_point(const osw_evidence *evidence, const osw_eye *eyes, osw_point *p);

/* How many of a point's errors its own place cannot take up. */
static inline double osw_freedom_of(const osw_observation *run) { return 2 * run->count - 3; }

/* The root mean square of those, in pixels. It is huge unless the point was `settled`. */
static inline double osw_point_error(const osw_point *p, bool settled) {
    const double lost_pixels = 1000;
    return sqrt((settled ? p->square : lost_pixels * lost_pixels) / osw_freedom_of(p->run));
}

#endif
