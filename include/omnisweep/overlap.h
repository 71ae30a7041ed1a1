/* Views of where cameras overlap in a panorama, and of how well they agree there.
 *
 * Results are the same bytes on every back end and thread count. */
#ifndef OMNISWEEP_OVERLAP_H
#define OMNISWEEP_OVERLAP_H

#include <omnisweep/context.h>
#include <omnisweep/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSW_MAX_LAYERS 32

/* One camera, warped into a rectangle of the panorama. What lies above or below it is ignored.
 * Where a rectangle wraps onto itself, the leftmost of its pixels that the mask allows is used. */
typedef struct osw_layer {
    osw_image image; /* 1 or 3 channels of OSW_U8 or OSW_U16, the same in every layer */
    osw_image mask;  /* one channel of OSW_U8: 0 where the camera does not see. Optional */
    int32_t x;       /* of the top-left pixel in the panorama; any value */
    int32_t y;
} osw_layer;

/* A result is 0 where it is not valid: where fewer than two cameras see, or for the count and the
 * checker where none does. */
typedef enum osw_overlap_view {
    OSW_OVERLAP_COUNT = 0,    /* how many cameras see the pixel: one channel of OSW_U8 */
    OSW_OVERLAP_ERROR = 1,    /* two cameras' summed squared difference: one channel of OSW_F32 */
    OSW_OVERLAP_EXPOSURE = 2, /* their absolute difference, in the images' format */
    /* The two in alternating squares, the first at the top left, in the images' format. Where only
     * one sees, that one. */
    OSW_OVERLAP_CHECKER = 3,
    /* Their grey values, (299 R + 587 G + 114 B) / 1000 rounded down, as red and green: three
     * channels of the images' type. */
    OSW_OVERLAP_PAIR = 4
} osw_overlap_view;

/* Which two cameras a pixel compares. The count takes no notice. */
typedef enum osw_overlap_choice {
    OSW_OVERLAP_FIRST = 0, /* the first two that see it */
    OSW_OVERLAP_WORST = 1, /* the two with the largest error there; of equal pairs, the first */
    OSW_OVERLAP_CHOSEN = 2 /* those of `cameras`, as if there were no others */
} osw_overlap_choice;

typedef struct osw_overlap_options {
    uint32_t size;
    osw_overlap_view view;
    osw_overlap_choice choice;
    int32_t cameras[2];
    int32_t square; /* pixels to a side of the checker's squares. Default 32 */
    int32_t clip;   /* if not zero, rectangles end at the left and right edges, and do not wrap */
} osw_overlap_options;

/* Draws a view of 1 to OSW_MAX_LAYERS layers into `result`, whose size is the panorama's. `valid`
 * is optional: one channel of OSW_U8, which gets 0 or 255. `options` may be NULL.
 *
 * See osw_context_copy_image for `stream`. Only for host images on a GPU does the call allocate,
 * and wait for the result. */
OSW_API osw_status osw_overlap(osw_context *context, const osw_layer *layers, int32_t count,
                               const osw_overlap_options *options, const osw_image *result,
                               const osw_image *valid, void *stream, osw_error *error);

/* A plan that makes layers from a rig's images, for the panorama of <omnisweep/stitch.h>. It
 * corrects no exposure, and does not ask what hides what. One thread, and one stream, may use it at
 * a time. */
typedef struct osw_warper osw_warper;

typedef struct osw_warper_options {
    uint32_t size;
    int32_t width;             /* even, at least 16; the height is half. Default 2048 */
    int32_t channels;          /* of the images: 1 or 3 (default) */
    osw_type type;             /* OSW_U8 (default) or OSW_U16 */
    double radius;             /* the distance to assume where none is given. Default: infinity */
    const osw_pose *viewpoint; /* default: osw_rig_viewpoint with OSW_AXES_LEVEL */
} osw_warper_options;

/* Allocates a whole panorama for each camera. The rig is not needed afterwards. `options` may be
 * NULL. */
OSW_API osw_status osw_warper_create(osw_context *context, const osw_rig *rig,
                                     const osw_warper_options *options, osw_warper **warper,
                                     osw_error *error);
OSW_API void osw_warper_destroy(osw_warper *warper);

/* Fills one layer for each camera, from one image for each. Their pixels belong to the warper, are
 * in the memory that the context computes on, and last until the next run. `distance` is optional:
 * a stitcher's from the same viewpoint, or any such image, in which NaN is unknown. Allocates
 * nothing. See osw_context_copy_image for `stream`. */
OSW_API osw_status osw_warper_run(osw_warper *warper, const osw_image *images,
                                  const osw_image *distance, osw_layer *layers, void *stream,
                                  osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
