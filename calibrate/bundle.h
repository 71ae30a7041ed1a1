/* The cost of a calibration: how far each point, at its best place, projects from where it was
 * seen.
 *
 * The points are eliminated one by one, which leaves equations in the cameras' unknowns alone. Each
 * unknown is a change from the given calibration, in units of what is plausible for it. */
#ifndef OSW_CALIBRATE_BUNDLE_H
#define OSW_CALIBRATE_BUNDLE_H

#include "calibrate/evidence.h"

enum { OSW_LENS_UNKNOWNS = 4 + OSW_LENS_COEFFICIENTS, OSW_CAMERA_UNKNOWNS = 6 + OSW_LENS_UNKNOWNS };

/* A camera's unknowns are its turn about the rig's axes, then perhaps its shift and its lens. */
typedef struct osw_unknowns {
    int32_t first;
    int32_t count;
    int32_t lens; /* where those of the lens begin among them */
    bool ignored; /* the points that it sees get their errors, but cost nothing */
    int32_t parameters[OSW_LENS_UNKNOWNS];
    double units[OSW_CAMERA_UNKNOWNS];
} osw_unknowns;

typedef struct osw_bundle {
    const osw_evidence *evidence;
    int32_t count; /* of unknowns */
    osw_unknowns cameras[OSW_CAMERAS];
    bool shifts;
    double robust_scale; /* pixels of error at which a point counts half */
    double prior_scale;  /* pixels of error that cost as much as a plausible change */
} osw_bundle;

osw_bundle osw_bundle_of(const osw_evidence *evidence, bool positions, bool lenses);

/* About the rig's axes, in radians. */
void osw_turn_of(const osw_unknowns *unknowns, const double *x, double turn[3]);

void osw_turn_rotation(const double turn[3], double rotation[9]);

/* The calibration that the unknowns stand for. */
void osw_bundle_eyes(const osw_bundle *bundle, const double *x, osw_eye *eyes);

/* What a point with this error in pixels adds to the cost: Cauchy's loss. */
double osw_bundle_loss(const osw_bundle *bundle, const osw_observation *run, double error);

/* What to work out. Every pointer may be NULL. */
typedef struct osw_bundle_sums {
    bool held_out;     /* those points in place of the others, and no prior */
    double cost;       /* in squared pixels */
    double freedom;    /* how many independent errors are in it */
    double *gradient;  /* half the cost's */
    double *curvature; /* count × count: Gauss and Newton's, likewise halved */
    double *errors;    /* at each run's first observation, in pixels */
} osw_bundle_sums;

void osw_bundle_sum(const osw_bundle *bundle, const double *x, osw_bundle_sums *sums);

#endif
