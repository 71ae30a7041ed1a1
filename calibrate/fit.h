/* The calibration that suits the evidence, with as few cameras turned as will do. */
#ifndef OSW_CALIBRATE_FIT_H
#define OSW_CALIBRATE_FIT_H

#include "calibrate/solver.h"

typedef struct osw_fitted_camera {
    int32_t seen;     /* how many observations it has */
    int32_t agreeing; /* how many of them the fit explains */
    bool turned;
    double turn[3];       /* about the rig's axes, in radians */
    double covariance[9]; /* of the turn */
} osw_fitted_camera;

typedef struct osw_fit {
    osw_eye eyes[OSW_CAMERAS];
    osw_fitted_camera cameras[OSW_CAMERAS];
    const double *errors;     /* in pixels, at each run's first observation. In the arena */
    double median_error;      /* of those that were fitted */
    double worst_agreeing;    /* the error up to which a point counts as explained */
    double held_out_costs[2]; /* before and after */
} osw_fit;

/* The most by which the camera is surely turned, about its fitted axis or one of its own. */
double osw_sure_turn(const osw_fitted_camera *camera, const double rotation[9]);

/* A camera with fewer agreeing observations keeps its calibration. */
enum { OSW_FEWEST_AGREEING = 20 };

/* What may change besides the rotations. */
typedef struct osw_freedom {
    bool positions;
    bool lenses;
    /* They are held back no more than turns are, and so take up true turns too. */
    bool loose;
} osw_freedom;

osw_status osw_fit_evidence(osw_arena *arena, const osw_evidence *evidence, osw_freedom freedom,
                            osw_fit *fit);

/* Solves for the unknowns that are not held, under a loss that narrows step by step. */
osw_status osw_solve_gradually(osw_arena *arena, osw_solver *solver);

/* A quick look, in place of a fit. `eyes` are all turned to suit the evidence, with no regard to
 * which of them need it. Each of `cameras` gets the turn that it would take were it the only one
 * out, by one step of Gauss and Newton's method, and its covariance: Rao's score test. */
osw_status osw_fit_roughly(osw_arena *arena, const osw_evidence *evidence, osw_eye *eyes,
                           osw_fitted_camera *cameras);

/* An angle, rounded to about a microradian. Machines whose mathematical libraries differ in the
 * last digit then still arrive at one rig, and so at the same results. */
static inline double osw_coarsened(double radians) { return round(radians * 0x1p20) * 0x1p-20; }

/* The scale of Cauchy's loss for points with this median error. Both are in pixels. */
double osw_robust_scale(double median_error);

#endif
