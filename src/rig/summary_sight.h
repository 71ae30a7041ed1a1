/* Which cameras see a point, for rigs of any number of cameras, with or without a size. */
#ifndef OSW_RIG_SUMMARY_SIGHT_H
#define OSW_RIG_SUMMARY_SIGHT_H

#include "rig/rig.h"

/* Up to this many cameras, every pair is looked at. */
enum { OSW_FEW_CAMERAS = 32 };

typedef struct osw_sight {
    const osw_rig_camera *source;
    int32_t width; /* estimated, if the camera has none */
    int32_t height;
    double axis[3]; /* in the rig's frame */
    double reach;   /* nothing is seen further from the axis than this angle */
    double reach_cosine;
} osw_sight;

/* One for each camera. Release them with osw_free. */
osw_status osw_sights_create(const osw_rig *rig, osw_sight **sights, osw_error *error);

bool osw_sight_has_pixel(const osw_sight *sight, const double pixel[2]);

/* `ray` is a unit vector in the rig's axes. */
bool osw_sight_sees(const osw_sight *sight, const double ray[3]);

double osw_angle_between(const double a[3], const double b[3]);

/* Directions spread evenly over the part of the sphere that the cameras might see, so that narrow
 * lenses are sampled as finely as wide ones. */
typedef struct osw_lattice {
    double frame[3][3]; /* the last is the middle of the part */
    double share;       /* of the sphere */
    int32_t count;
} osw_lattice;

/* `margin` is the angle by which parallax may widen each view. */
osw_lattice osw_lattice_for(const osw_sight *sights, int32_t camera_count, double margin,
                            int32_t count);
void osw_lattice_direction(const osw_lattice *lattice, int32_t index, double direction[3]);

#endif
