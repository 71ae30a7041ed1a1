/* From a picture to the responses of the eight directional filters. */
#ifndef OSW_KERNELS_LANES_CORNER_FILTERS_H
#define OSW_KERNELS_LANES_CORNER_FILTERS_H

#include "kernels/arguments/corners.h"
#include "kernels/lanes/describe.h"

#ifdef __CUDACC__
#define OSW_UNROLL _Pragma("unroll")
#else
#define OSW_UNROLL _Pragma("GCC unroll 8")
#endif

/* Negative beyond the mirrored border. */
OSW_INLINE int32_t osw_mirror(int32_t at, int32_t size) {
    if (at < -OSW_GREY_MIRROR || at >= size + OSW_GREY_MIRROR) {
        return -1;
    }
    return osw_clamp(at < 0 ? -1 - at : osw_min(at, 2 * size - 1 - at), 0, size - 1);
}

OSW_INLINE void osw_corner_grey_at(const osw_corner_grey_args *args, int32_t column, int32_t row,
                                   int32_t layer) {
    (void)layer;
    const osw_picture *picture = &args->picture;
    const int32_t x = column - OSW_GREY_LEFT;
    const int32_t y = osw_mirror(row - OSW_GREY_TOP, picture->height);
    vi grey;
    if (y >= 0 && osw_within_row(x, picture->width)) {
        grey = args->format == OSW_GREY8 ? vi_load_u8(osw_picture_row(picture, y) + x)
                                         : osw_load_grey(picture, args->format, x, y);
    } else {
        int32_t lanes[OSW_LANES];
        for (int32_t i = 0; i < OSW_LANES; i++) {
            const int32_t source = osw_mirror(x + i, picture->width);
            lanes[i] =
                source < 0 || y < 0 ? 0 : osw_grey_of_pixel(picture, args->format, source, y);
        }
        grey = vi_load(lanes);
    }
    vf level = vf_from(grey);
    if (osw_full_scale(args->format) > 255) {
        level /= 257.0F;
    }
    vf_store(args->grey + (ptrdiff_t)row * args->extent.width + column, level);
}

/* The filters' parts that are odd in x, and their transposes. */
typedef struct osw_filter_parts {
    vf across[OSW_DIRECTIONS / 2];
    vf down[OSW_DIRECTIONS / 2];
} osw_filter_parts;

OSW_INLINE osw_filter_parts osw_no_filter_parts(void) {
    const vf zero = vf_of(0);
    const osw_filter_parts parts = {{zero, zero, zero, zero}, {zero, zero, zero, zero}};
    return parts;
}

OSW_INLINE void osw_add_tap(osw_filter_parts *parts, const float weights[OSW_DIRECTIONS / 2],
                            vf across, vf down) {
    OSW_UNROLL
    for (int32_t k = 0; k < OSW_DIRECTIONS / 2; k++) {
        parts->across[k] = vf_fma(across, vf_of(weights[k]), parts->across[k]);
        parts->down[k] = vf_fma(down, vf_of(weights[k]), parts->down[k]);
    }
}

/* Differences come before weights, so that what is flat gives exactly 0. */
OSW_INLINE void osw_add_tap_at(osw_filter_parts *parts, const osw_corner_filters *filters,
                               const float *grey, ptrdiff_t pitch, int32_t odd, int32_t even) {
    const float *above = grey - even * pitch;
    const float *below = grey + even * pitch;
    const vf across = (vf_load(below + odd) + vf_load(above + odd)) -
                      (vf_load(below - odd) + vf_load(above - odd));
    above = grey - odd * pitch;
    below = grey + odd * pitch;
    const vf down = (vf_load(below + even) - vf_load(above + even)) +
                    (vf_load(below - even) - vf_load(above - even));
    osw_add_tap(parts, filters->weights[even][odd - 1], across, down);
}

/* The absolute responses' orthonormal Fourier series over direction. That changes neither the
 * determinant nor the trace of their matrix, but leaves it nearly diagonal: elimination then loses
 * few digits, and the diagonal's product is a close bound. */
OSW_INLINE void osw_harmonics_of(const osw_filter_parts *parts, vf harmonics[OSW_DIRECTIONS]) {
    const vf *across = parts->across;
    const vf *down = parts->down;
    const vf responses[OSW_DIRECTIONS] = {vf_abs(across[0]),
                                          vf_abs(across[1] + down[3]),
                                          vf_abs(across[2] + down[2]),
                                          vf_abs(across[3] + down[1]),
                                          vf_abs(down[0]),
                                          vf_abs(across[3] - down[1]),
                                          vf_abs(across[2] - down[2]),
                                          vf_abs(across[1] - down[3])};
    vf sums[4];
    vf differences[4];
    OSW_UNROLL
    for (int32_t k = 0; k < 4; k++) {
        sums[k] = responses[k] + responses[k + 4];
        differences[k] = (responses[k] - responses[k + 4]) * 0.5F;
    }
    const vf cosines = (differences[1] - differences[3]) * 0.70710678F;
    const vf sines = (differences[1] + differences[3]) * 0.70710678F;
    harmonics[0] = ((sums[0] + sums[2]) + (sums[1] + sums[3])) * 0.35355339F;
    harmonics[1] = differences[0] + cosines;
    harmonics[2] = sines + differences[2];
    harmonics[3] = (sums[0] - sums[2]) * 0.5F;
    harmonics[4] = (sums[1] - sums[3]) * 0.5F;
    harmonics[5] = differences[0] - cosines;
    harmonics[6] = sines - differences[2];
    harmonics[7] = ((sums[0] + sums[2]) - (sums[1] + sums[3])) * 0.35355339F;
}

/* `grey` points at the pixel. */
OSW_INLINE void osw_fine_harmonics(const osw_corner_filters *filters, const float *grey,
                                   ptrdiff_t pitch, vf harmonics[OSW_DIRECTIONS]) {
    osw_filter_parts parts = osw_no_filter_parts();
    OSW_UNROLL
    for (int32_t even = 0; even <= OSW_FINE_RADIUS; even++) {
        OSW_UNROLL
        for (int32_t odd = 1; odd <= OSW_FINE_RADIUS; odd++) {
            if (odd * odd + even * even <= OSW_FINE_REACH) {
                osw_add_tap_at(&parts, filters, grey, pitch, odd, even);
            }
        }
    }
    osw_harmonics_of(&parts, harmonics);
}

OSW_INLINE void osw_wide_harmonics(const osw_corner_confirm_args *args, int32_t scale,
                                   const float *grey, ptrdiff_t pitch,
                                   vf harmonics[OSW_DIRECTIONS]) {
    const int32_t reach = scale == 0 ? OSW_MIDDLE_REACH : OSW_COARSE_REACH;
    osw_filter_parts parts = osw_no_filter_parts();
    for (int32_t even = 0; even * even < reach; even++) {
        for (int32_t odd = 1; odd * odd + even * even <= reach; odd++) {
            osw_add_tap_at(&parts, &args->filters[scale], grey, pitch, odd, even);
        }
    }
    osw_harmonics_of(&parts, harmonics);
}

#endif
