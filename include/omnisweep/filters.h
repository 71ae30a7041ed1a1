/* Block matching's two filters, each on its own.
 *
 * Both go by the 3×3 horizontal Sobel response of a grey image (one channel, OSW_U8), in which
 * coordinates clamp to the edge. A ramp of one grey level a pixel has a response of 8.
 *
 * See osw_context_copy_image for `stream`. On a GPU, a call with an image in host memory, pinned or
 * not, allocates a buffer for it and returns when the result is complete. */
#ifndef OMNISWEEP_FILTERS_H
#define OMNISWEEP_FILTERS_H

#include <omnisweep/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes the response, clamped to ±cap, plus cap. The cap is 1 to 127. `result` has the shape of
 * `grey`, and must not overlap it. */
OSW_API osw_status osw_filter_sobel(osw_context *context, const osw_image *grey, int32_t cap,
                                    const osw_image *result, void *stream, osw_error *error);

/* Sets `disparity` (one channel, OSW_F32, the size of `grey`) to NaN where the mean absolute
 * response in the window is below `threshold`. The window is odd, 3 to 51. The threshold is not
 * negative. */
OSW_API osw_status osw_filter_texture(osw_context *context, const osw_image *grey, int32_t window,
                                      int32_t threshold, const osw_image *disparity, void *stream,
                                      osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
