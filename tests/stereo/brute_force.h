/* Block matching and its filters straight from their definitions, on host images. */
#ifndef OSW_TESTS_STEREO_BRUTE_FORCE_H
#define OSW_TESTS_STEREO_BRUTE_FORCE_H

#include <omnisweep/stereo.h>
#include <stdbool.h>

/* Each pixel is `low` or more, and at most `high`. */
osw_image grey_noise(int32_t width, int32_t height, int32_t low, int32_t high, uint32_t seed);

osw_image brute_prefilter(const osw_image *grey, int32_t cap);
bool brute_is_flat(const osw_image *grey, int32_t x, int32_t y, int32_t window, int32_t threshold);

typedef struct brute_match {
    int32_t index;    /* from the least disparity; -1 without a candidate */
    double offset;    /* of the parabola's lowest point, in pixels */
    double certainty; /* 0 to 255 */
    double mean_cost;
} brute_match;

/* Goes by the options' window and range alone. */
brute_match brute_block_match(const osw_image pair[2], const osw_stereo_options *options, int32_t x,
                              int32_t y);

#endif
