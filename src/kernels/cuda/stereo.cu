/* Levels, check and bridge. */
#include "kernels/cuda/kernel.cuh"
#include "kernels/lanes/single.h"

#include "kernels/lanes/stereo.h"

#define SAMPLES_EACH (OSW_LEVEL_SAMPLES / OSW_LEVEL_THREADS)

OSW_INLINE int32_t count_below(const uint32_t samples[SAMPLES_EACH], uint32_t limit) {
    int32_t count = 0;
#pragma unroll
    for (int32_t i = 0; i < SAMPLES_EACH; i++) {
        count += __syncthreads_count(samples[i] < limit);
    }
    return count;
}

/* Unsigned, a masked sample lies above every limit. */
OSW_KERNEL(levels, OSW_LEVEL_THREADS) {
    uint32_t samples[SAMPLES_EACH];
#pragma unroll
    for (int32_t i = 0; i < SAMPLES_EACH; i++) {
        samples[i] = osw_level_sample(&args, i * OSW_LEVEL_THREADS + threadIdx.x);
    }
    const int32_t count = count_below(samples, 65536);
    int32_t quantiles[OSW_QUANTILES];
#pragma unroll
    for (int32_t k = 0; k < OSW_QUANTILES; k++) {
        int32_t level = 0;
        for (int32_t bit = 1 << 15; bit > 0; bit >>= 1) {
            level |= count_below(samples, level | bit) <= osw_level_rank(count, k) ? bit : 0;
        }
        quantiles[k] = level;
    }
    if (threadIdx.x == 0) {
        osw_write_levels(quantiles, args.levels);
    }
}

/* A block to each row. */
OSW_KERNEL(check, OSW_ROW_THREADS) {
    const int32_t y = blockIdx.x;
    const int32_t row = y * osw_match_pitch(args.width);
    int32_t *claims = NULL;
    if (args.mirrored == NULL && args.tolerance >= 0) {
        claims = args.claims + row;
        for (int32_t x = threadIdx.x; x < args.width; x += OSW_ROW_THREADS) {
            claims[x] = OSW_UNCLAIMED;
        }
        __syncthreads();
        for (int32_t x = threadIdx.x; x < args.width; x += OSW_ROW_THREADS) {
            const int32_t match = args.unchecked[row + x];
            const int32_t landing = osw_landing(&args, x, y, match);
            if (landing < args.width) {
                atomicMin(claims + landing, osw_claim_of(match));
            }
        }
        __syncthreads();
    }
    for (int32_t x = threadIdx.x; x < args.width; x += OSW_ROW_THREADS) {
        const int32_t match = args.unchecked[row + x];
        const int32_t dissent = args.support > 0 ? osw_dissent(&args, x, y, match) : 0;
        args.matches[row + x] =
            osw_checked(&args, y, match, dissent, osw_landing(&args, x, y, match), claims);
    }
}

/* A block to each row, and a stretch of it to each thread. */
OSW_KERNEL(bridge, OSW_ROW_THREADS) {
    __shared__ int32_t firsts[OSW_ROW_THREADS];
    __shared__ int32_t lasts[OSW_ROW_THREADS];
    const int32_t width = args.extent.width;
    const int32_t y = blockIdx.x;
    const int32_t *rough = args.rough + y * osw_match_pitch(width);
    int32_t *matches = args.matches + y * osw_match_pitch(width);
    const int32_t stretch = osw_divide_up(width, OSW_ROW_THREADS);
    const int32_t begin = min((int32_t)threadIdx.x * stretch, width);
    const int32_t end = min(begin + stretch, width);
    int32_t before = OSW_NO_MATCH;
    int32_t after = OSW_NO_MATCH;
    for (int32_t x = begin; x < end; x++) {
        before = rough[x] >= 0 ? rough[x] : before;
        after = after >= 0 ? after : rough[x];
    }
    firsts[threadIdx.x] = after;
    lasts[threadIdx.x] = before;
    __syncthreads();
    before = after = OSW_NO_MATCH;
    for (int32_t i = threadIdx.x - 1; i >= 0 && before < 0; i--) {
        before = lasts[i];
    }
    for (int32_t i = threadIdx.x + 1; i < OSW_ROW_THREADS && after < 0; i++) {
        after = firsts[i];
    }
    for (int32_t x = begin; x < end; x++) {
        matches[x] = before = rough[x] >= 0 ? rough[x] : before;
    }
    for (int32_t x = end - 1; x >= begin; x--) {
        if (rough[x] >= 0) {
            after = rough[x];
        } else {
            matches[x] = osw_bridging(&args, x, y, matches[x], after);
        }
    }
}
