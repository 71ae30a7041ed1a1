/* What a rig sees, and how well it can measure distance.
 *
 * A camera sees a point that lies in its lens's domain and lands on a pixel that its mask allows.
 * A camera of unknown size is taken to have its principal point in the middle. Angles are degrees.
 * Shares are fractions of the whole sphere, found by sampling. */
#ifndef OMNISWEEP_SUMMARY_H
#define OMNISWEEP_SUMMARY_H

#include <omnisweep/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The figures for things far away. Threads may read one together. */
typedef struct osw_summary osw_summary;

typedef struct osw_summary_info {
    uint32_t size;
    int32_t pair_count;
    double seen_by_one; /* or more */
    double seen_by_two; /* or more */
    /* Metres, between any two cameras. Both 0 for a lone camera. */
    double shortest_baseline;
    double longest_baseline;
} osw_summary_info;

typedef struct osw_view_summary {
    uint32_t size;
    int32_t size_estimated; /* not zero if the camera's size is unknown */
    int32_t width;
    int32_t height;
    /* Through the principal point, to the last usable pixel on each side. */
    double horizontal_fov;
    double vertical_fov;
    double diagonal_fov;
    double pixels_per_degree; /* on the axis */
    double share;
} osw_view_summary;

typedef struct osw_pair_summary {
    uint32_t size;
    int32_t cameras[2]; /* the lower index first */
    int32_t reserved;
    double baseline; /* metres */
    double angle;    /* between the axes */
    double share;    /* that both see */
    double overlap;  /* the same, as a fraction of the smaller of the two views */
} osw_pair_summary;

/* The summary does not need the rig afterwards. */
OSW_API osw_status osw_summary_create(const osw_rig *rig, osw_summary **summary, osw_error *error);
OSW_API void osw_summary_destroy(osw_summary *summary);
OSW_API osw_status osw_summary_describe(const osw_summary *summary, osw_summary_info *info,
                                        osw_error *error);
OSW_API osw_status osw_summary_get_view(const osw_summary *summary, int32_t camera,
                                        osw_view_summary *view, osw_error *error);

/* Pairs are in the order of their cameras. A rig of up to 32 has every pair. In a larger one, each
 * camera is paired with its nearest neighbour and with the one that shares most of its view. */
OSW_API osw_status osw_summary_get_pair(const osw_summary *summary, int32_t index,
                                        osw_pair_summary *pair, osw_error *error);

typedef struct osw_distance_error {
    uint32_t size;
    int32_t reserved;
    double share; /* that two cameras at different positions see */
    /* Metres, over that share. NaN if there is none. */
    double median;
    double percentile_90;
} osw_distance_error;

/* For the points `distance` metres from the cameras' centroid: how far one moves along a camera's
 * ray, to first order, when its match in another is `pixels` off along the epipolar curve. A pair
 * counts with the worse of its two orders, and each point takes its best pair. */
OSW_API osw_status osw_rig_distance_error(const osw_rig *rig, double distance, double pixels,
                                          osw_distance_error *result, osw_error *error);

/* Draws how many cameras see each far direction from the level viewpoint, as a panorama: black for
 * none, then orange, green, teal, and blue for four or more. `map` is a host image of three
 * channels of OSW_U8. With up to 32 cameras, each has its outline, and its index on its axis. */
OSW_API osw_status osw_rig_draw_coverage(const osw_rig *rig, const osw_image *map,
                                         osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
