/* The overlap views, a vector of pixels at a time. */
#include "kernels/simd/vector.h"

#include "kernels/lanes/overlap.h"
#include "kernels/variants.h"

void OSW_TUNED(overlap)(const void *arguments, int32_t item, void *scratch) {
    (void)scratch;
    osw_overlap_band(arguments, item);
}
