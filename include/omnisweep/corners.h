/* Corners by first-order anisotropic Gaussian directional derivatives (FOAGDD), after Zhang and
 * Sun.
 *
 * Every back end gives the same bytes, with any number of threads. */
#ifndef OMNISWEEP_CORNERS_H
#define OMNISWEEP_CORNERS_H

#include <omnisweep/context.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSW_MAX_RESPONSES 8

/* Writes det M / (trace M + epsilon) for every pixel, where M sums the products of each two
 * responses over the window: 5 or 7 pixels a side, less its 12 corner cells. Responses are zero
 * beyond the image. The published method has a window of 7 and an epsilon of 2.22e-16.
 *
 * The `count` responses and the measure are one channel of OSW_F32, all of one size, and the
 * measure overlaps none of them. It is from 0 to FLT_MAX, and 0 where M is singular as far as
 * floats can tell, or not finite.
 *
 * See osw_context_copy_image for `stream`. On a GPU, a call with an image in host memory, pinned or
 * not, allocates a buffer for it and returns when the result is complete. */
OSW_API osw_status osw_corner_measure(osw_context *context, const osw_image *responses,
                                      int32_t count, int32_t window, double epsilon,
                                      const osw_image *measure, void *stream, osw_error *error);

typedef struct osw_corner {
    float x;
    float y;
    float score;
} osw_corner;

typedef struct osw_corners_options {
    uint32_t size;
    int32_t width;
    int32_t height;
    int32_t channels; /* 1 (default) or 3 */
    osw_type type;    /* OSW_U8 (default) or OSW_U16, whose 65535 counts as 255 */
    /* 0: the published detector, which gives whole pixels and needs good contrast. Otherwise at
     * most this many, the best by a score that repeats better between views, at sub-pixel
     * positions and at any contrast. */
    int32_t max_corners;
    double threshold; /* that a score must exceed. Default: 10^8.4, or with `max_corners` 0 */
} osw_corners_options;

/* Where a run puts its results. */
typedef struct osw_corner_list {
    uint32_t size;
    osw_memory memory;   /* of both `corners` and `count` */
    osw_corner *corners; /* strongest first, and equals by row, then column. The rest is zeroed */
    int32_t *count;      /* how many were written */
    int32_t capacity;    /* of `corners`; weaker ones that do not fit are left out */
    int32_t reserved;    /* zero */
} osw_corner_list;

/* A plan for one size and one set of options. One thread, and one stream, may use it at a time. */
typedef struct osw_corners osw_corners;

OSW_API osw_status osw_corners_create(osw_context *context, const osw_corners_options *options,
                                      osw_corners **corners, osw_error *error);
OSW_API void osw_corners_destroy(osw_corners *corners);

/* The most corners that a run can give, and at least 1. A list is not touched beyond that many. */
OSW_API int32_t osw_corners_capacity(const osw_corners *corners);

/* `mask` is OSW_U8 and may be left out; 0 is unusable. The 11×11 pixels round a corner's peak are
 * all usable and inside the image. Allocates nothing. See osw_context_copy_image for `stream`. */
OSW_API osw_status osw_corners_run(osw_corners *corners, const osw_image *image,
                                   const osw_image *mask, const osw_corner_list *list, void *stream,
                                   osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
