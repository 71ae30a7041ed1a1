/* A camera's image made ready for matching: grey, reduced if it is large, and with its corners. */
#ifndef OSW_CALIBRATE_VIEW_H
#define OSW_CALIBRATE_VIEW_H

#include "device/device.h"
#include "rig/survey.h"

#include <omnisweep/corners.h>

#define OSW_DEGREE (OSW_PI / 180)

enum { OSW_MAX_VIEW_CORNERS = 4000, OSW_LEAST_MATCHED_SIDE = 32 };

/* How closely a frame is examined. */
typedef struct osw_effort {
    int32_t longest_side;  /* larger images are reduced */
    int32_t least_density; /* but by no more than leaves so many pixels a radian, if not 0 */
    int32_t view_corners;  /* found in each */
    int32_t frame_corners; /* tried in all the pairs together, */
    int32_t fewest_tried;  /* but within these bounds in each */
    int32_t most_tried;
    int32_t partners; /* a pair is matched if it is among either camera's so many widest overlaps */
    int32_t lattice;  /* points a side, at which overlaps are measured */
    bool scouts;      /* whether a pair may be searched more widely than was expected */
    bool colours;     /* whether matches get their gains */
} osw_effort;

/* For checking and refining. Finer pictures are seldom sharp enough to add precision, and a swatch
 * shows less of them. */
static const osw_effort OSW_FULL_EFFORT = {.longest_side = 2048,
                                           .view_corners = OSW_MAX_VIEW_CORNERS,
                                           .frame_corners = 30000,
                                           .fewest_tried = 200,
                                           .most_tried = 2000,
                                           .partners = OSW_CAMERAS,
                                           .lattice = 32,
                                           .scouts = true,
                                           .colours = true};

typedef uint32_t osw_camera_set;

static inline osw_camera_set osw_only(int32_t camera) { return UINT32_C(1) << camera; }

typedef struct osw_view {
    const osw_image *image;
    int32_t reduction;
    int32_t width; /* of `grey` and `usable` */
    int32_t height;
    uint8_t *grey;
    uint8_t *usable;
    /* In the image's own pixels. Every part of the picture has its best before any has its next. */
    osw_corner *corners;
    int32_t corner_count;
} osw_view;

/* A view with the calibration that it is supposed to have. */
typedef struct osw_eye {
    const osw_view *view;
    osw_lens lens;
    osw_pose pose;
} osw_eye;

/* Refuses a rig that cannot be checked or refined. */
osw_status osw_check_matchable(const osw_context *context, const osw_rig *rig, osw_error *error);

/* Each camera's eye, without a view. */
void osw_eyes_of(const osw_rig *rig, osw_eye *eyes);

/* Makes a view and an eye of each camera's image. */
osw_status osw_look(osw_arena *arena, const osw_rig *rig, const osw_image *images,
                    const osw_effort *effort, osw_eye *eyes);

/* Metres to the nearest of the other eyes. */
double osw_nearest_neighbour(const osw_eye *eyes, int32_t count, int32_t index);

/* In the view's pixels per radian. */
double osw_eye_density(const osw_eye *eye);

bool osw_view_shows(const osw_view *view, const double pixel[2]);

/* A pixel's unit ray in the rig's axes. */
bool osw_eye_ray(const osw_eye *eye, const double pixel[2], double ray[3]);

/* Whether `other` sees the point of one of the eye's rays whose parallax would be this, were the
 * baseline across the ray. */
bool osw_also_sees(const osw_eye *eye, const osw_eye *other, const double ray[3], double parallax);

/* The share of the eye's view, by solid angle, that each of `others` sees at the best of a few
 * distances. It is sampled at `lattice` points a side. */
void osw_shared_views(const osw_eye *eye, const osw_eye *others, int32_t count, int32_t lattice,
                      double *shares);

#endif
