/* The rays of a batch of cameras, and their gradients.
 *
 * A ray starts at position / volume_radius and runs along the pixel's unit ray, turned by the
 * rotation. Its span is where it enters and leaves the cube [-1, 1]³, with the entry clamped at 0.
 * A miss has entry > exit. A pixel outside the lens's domain misses, with the direction 0.
 *
 * Arrays are tightly packed floats, in the memory that the context computes on. N is the number of
 * cameras. Results are the same bytes on every back end and thread count. */
#ifndef OMNISWEEP_RAYS_H
#define OMNISWEEP_RAYS_H

#include <omnisweep/context.h>
#include <omnisweep/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest side of a grid, beyond which floats cannot tell its pixels apart. */
#define OSW_MAX_RAY_GRID_SIDE 16777216

typedef struct osw_ray_inputs {
    uint32_t size;
    osw_memory memory; /* of every array in the call */
    osw_lens_model model;
    int32_t coefficient_count; /* the model's parameters after fx, fy, cx and cy */
    int64_t cameras;
    int64_t height;
    int64_t width;
    double volume_radius;         /* default 1 */
    const float *position;        /* N×3 */
    const float *rotation;        /* N×3×3, camera to world: transpose a world-to-camera matrix */
    const float *focal;           /* N×2 */
    const float *principal_point; /* N×2 */
    const float *coefficients;    /* N×coefficient_count */
    const float *skew;            /* N×2; optional */
    const float *pixels; /* N×height×width×2, as (x, y). Default: each element's column and row */
} osw_ray_inputs;

/* The rays, or the gradients by them. Each may be NULL. */
typedef struct osw_rays {
    uint32_t size;
    int32_t reserved;  /* zero */
    float *origins;    /* N×height×width×3 */
    float *directions; /* N×height×width×3 */
    float *spans;      /* N×height×width×2: entry, exit */
} osw_rays;

/* Each has its input's shape, is overwritten, and may be NULL. All nine entries of a rotation count
 * as free. `pixels` may be asked for with a grid too. */
typedef struct osw_ray_gradients {
    uint32_t size;
    int32_t reserved; /* zero */
    float *position;
    float *rotation;
    float *focal;
    float *principal_point;
    float *coefficients;
    float *skew;
    float *pixels;
} osw_ray_gradients;

/* Allocates nothing. See osw_context_copy_image for `stream`. */
OSW_API osw_status osw_rays_forward(osw_context *context, const osw_ray_inputs *inputs,
                                    const osw_rays *rays, void *stream, osw_error *error);

/* How many floats of workspace osw_rays_backward needs; 0 for inputs that it would refuse. */
OSW_API int64_t osw_rays_workspace(const osw_ray_inputs *inputs);

/* Takes a loss's gradients `by_rays`, which are only read, to its gradients by the inputs. With a
 * NULL `workspace` the call allocates one, and on a GPU waits for the result. */
OSW_API osw_status osw_rays_backward(osw_context *context, const osw_ray_inputs *inputs,
                                     const osw_rays *by_rays, const osw_ray_gradients *by_inputs,
                                     float *workspace, void *stream, osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
