/* Levels, check and bridge. */
#include "kernels/lanes/single.h"

#include "kernels/lanes/stereo.h"
#include "kernels/variants.h"

/* The sample of a rank is the highest value that no more than that many lie below. */
void osw_reference_levels(const void *arguments, int32_t item, void *scratch) {
    (void)item;
    (void)scratch;
    const osw_levels_args *args = arguments;
    int32_t samples[OSW_LEVEL_SAMPLES];
    int32_t count = 0;
    for (int32_t i = 0; i < OSW_LEVEL_SAMPLES; i++) {
        samples[count] = osw_level_sample(args, i);
        count += samples[count] >= 0;
    }
    int32_t quantiles[OSW_QUANTILES];
    for (int32_t k = 0; k < OSW_QUANTILES; k++) {
        int32_t level = 0;
        for (int32_t bit = 1 << 15; bit > 0; bit >>= 1) {
            int32_t below = 0;
            for (int32_t i = 0; i < count; i++) {
                below += samples[i] < (level | bit);
            }
            level |= below <= osw_level_rank(count, k) ? bit : 0;
        }
        quantiles[k] = level;
    }
    osw_write_levels(quantiles, args->levels);
}

void osw_reference_check(const void *arguments, int32_t item, void *scratch) {
    osw_check_rows(arguments, item, scratch);
}

void osw_reference_bridge(const void *arguments, int32_t item, void *scratch) {
    (void)scratch;
    const osw_bridge_args *args = arguments;
    const int32_t width = args->extent.width;
    const int32_t top = item * OSW_ROWS_PER_ITEM;
    for (int32_t y = top; y < osw_min(top + OSW_ROWS_PER_ITEM, args->extent.height); y++) {
        const int32_t *rough = args->rough + y * osw_match_pitch(width);
        int32_t *matches = args->matches + y * osw_match_pitch(width);
        int32_t last = OSW_NO_MATCH;
        for (int32_t x = 0; x < width; x++) {
            matches[x] = last = rough[x] >= 0 ? rough[x] : last;
        }
        last = OSW_NO_MATCH;
        for (int32_t x = width - 1; x >= 0; x--) {
            if (rough[x] >= 0) {
                last = rough[x];
            } else {
                matches[x] = osw_bridging(args, x, y, matches[x], last);
            }
        }
    }
}
