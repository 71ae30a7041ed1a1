/* The CPU functions behind the table of operations. */
#ifndef OSW_KERNELS_VARIANTS_H
#define OSW_KERNELS_VARIANTS_H

#include "kernels/operations.h"

// clang-format off
#define OSW_TUNED_OPERATIONS(X) \
    OSW_VECTOR_OPERATIONS(X) X(rectify) X(match) X(sgm_columns) X(sgm_rows) X(render) \
    OSW_BLOCKS_TUNED_OPERATIONS(X) \
    OSW_CORNERS_TUNED_OPERATIONS(X) \
    OSW_RAYS_TUNED_OPERATIONS(X) \
    OSW_OVERLAP_TUNED_OPERATIONS(X) \
    OSW_SPECKLE_TUNED_OPERATIONS(X) \
    OSW_WARP_TUNED_OPERATIONS(X) \
    OSW_STEREO_TUNED_OPERATIONS(X)
// clang-format on

#define X(name) osw_cpu_kernel osw_reference_##name;
OSW_OPERATIONS(X)
#undef X

#define X(name) osw_cpu_kernel osw_avx2_##name, osw_avx512_##name, osw_neon_##name;
OSW_TUNED_OPERATIONS(X)
#undef X

/* A pixel operation's work item is a band of this many rows of one layer. */
#define OSW_BAND 16

/* Defines the CPU function of a pixel operation, for the lanes in force. */
#define OSW_DEFINE_PIXEL_KERNEL(function, name)                                                    \
    void function(const void *arguments, int32_t item, void *scratch) {                            \
        (void)scratch;                                                                             \
        /* A copy that no store can alias, so that its fields stay in registers. */                \
        const osw_##name##_args args = *(const osw_##name##_args *)arguments;                      \
        const int32_t bands = osw_divide_up(args.extent.height, OSW_BAND);                         \
        const int32_t top = item % bands * OSW_BAND;                                               \
        for (int32_t y = top; y < osw_min(top + OSW_BAND, args.extent.height); y++) {              \
            for (int32_t x = 0; x < args.extent.width; x += OSW_LANES) {                           \
                osw_##name##_at(&args, x, y, item / bands);                                        \
            }                                                                                      \
        }                                                                                          \
    }

#endif
