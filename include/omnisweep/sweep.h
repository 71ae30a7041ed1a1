/* The stages of a stitcher, one by one: osw_stitcher_run is a sweep and then a fusion.
 * Taken apart like this, they leave out the temporal filter. */
#ifndef OMNISWEEP_SWEEP_H
#define OMNISWEEP_SWEEP_H

#include <omnisweep/stitch.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The part of a camera's picture that it solves, at reduced size. Cell (i, j) is centred on the
 * camera's pixel (x + i * spacing, y + j * spacing). */
typedef struct osw_sweep_grid {
    uint32_t size;
    int32_t width;
    int32_t height;
    int32_t steps;
    double x;
    double y;
    double spacing;
} osw_sweep_grid;

OSW_API osw_status osw_stitcher_grid(const osw_stitcher *stitcher, int32_t camera,
                                     osw_sweep_grid *grid, osw_error *error);

/* Solves every camera's distance and keeps it in the stitcher. */
OSW_API osw_status osw_stitcher_sweep(osw_stitcher *stitcher, const osw_image *images, void *stream,
                                      osw_error *error);

/* The last sweep's matching costs, before semi-global matching: OSW_U8 of the grid's size with a
 * channel per step, lowest best. Cells that are not solved, or that no other camera sees, are 0.
 * OSW_SWEEP_PYRAMID builds no volume and refuses. */
OSW_API osw_status osw_stitcher_get_costs(osw_stitcher *stitcher, int32_t camera,
                                          const osw_image *costs, void *stream, osw_error *error);

/* The last sweep's distance from the camera (OSW_F32; NaN where not solved) and its confidence
 * (OSW_U8), both of the grid's size. Either may be left out. Fusion has yet to check them: a
 * confidence of 2 or less marks a distance that has no evidence. */
OSW_API osw_status osw_stitcher_get_distance(osw_stitcher *stitcher, int32_t camera,
                                             const osw_image *distance, const osw_image *confidence,
                                             void *stream, osw_error *error);

/* Step indices, whole or not, to distances. Steps are even in inverse distance, from the far limit
 * at 0 to the near limit at steps - 1; any other index gives NaN. Both arrays are in host memory
 * and may be the same. */
OSW_API osw_status osw_stitcher_steps_to_distance(const osw_stitcher *stitcher,
                                                  const float *indices, int64_t count,
                                                  float *distances, osw_error *error);

/* Replaces a camera's distance with the caller's (OSW_F32, along the ray; NaN or not positive for
 * unknown), clamped to the far limit and to a quarter of the near one. The map lies on `grid`,
 * which is osw_stitcher_grid's. With NULL it covers the whole picture, at up to the camera's size.
 * `confidence` (OSW_U8, the same size) may be left out. Only the cells that the camera solves are
 * taken: see `cameras_per_direction`. */
OSW_API osw_status osw_stitcher_set_distance(osw_stitcher *stitcher, int32_t camera,
                                             const osw_sweep_grid *grid, const osw_image *distance,
                                             const osw_image *confidence, void *stream,
                                             osw_error *error);

/* Draws the panorama from the distances that the stitcher holds, swept or set. */
OSW_API osw_status osw_stitcher_fuse(osw_stitcher *stitcher, const osw_image *images,
                                     const osw_stitch_outputs *outputs, void *stream,
                                     osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
