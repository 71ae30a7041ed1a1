/* The corner operations' work items on a CPU, for any width of lanes.
 *
 * The measure walks down a ribbon of the picture with its window's rows in a ring, so that
 * responses never leave the cache. Column 0 of the ring is the left of the ribbon's first window.
 */
#ifndef OSW_KERNELS_LANES_CORNER_RIBBONS_H
#define OSW_KERNELS_LANES_CORNER_RIBBONS_H

#include "kernels/lanes/corner_peaks.h"
#include "kernels/variants.h"

#include <string.h>

typedef struct osw_ribbon {
    int32_t left;
    int32_t width;
    int32_t top;
    int32_t bottom;
} osw_ribbon;

OSW_INLINE osw_ribbon osw_find_ribbon(int32_t width, int32_t height, int32_t item) {
    const int32_t across = osw_divide_up(width, OSW_RIBBON_WIDTH);
    const int32_t left = item % across * OSW_RIBBON_WIDTH;
    const int32_t top = item / across * OSW_RIBBON_HEIGHT;
    return (osw_ribbon){left, osw_min(OSW_RIBBON_WIDTH, width - left), top,
                        osw_min(top + OSW_RIBBON_HEIGHT, height)};
}

/* The columns that serve the windows of `width` pixels, in whole vectors. */
OSW_INLINE int32_t osw_ribbon_columns(int32_t width, int32_t window) {
    return osw_round_up(width, OSW_LANES) + osw_round_up(window - 1, OSW_LANES);
}

/* A row's responses, OSW_RIBBON_PITCH apart. Rows from -OSW_MAX_CORNER_WINDOW on have a place. */
OSW_INLINE float *osw_ring_row(osw_ribbon_scratch *scratch, int32_t y) {
    return (float *)scratch->responses[(y + OSW_MAX_CORNER_WINDOW) % OSW_MAX_CORNER_WINDOW];
}

OSW_INLINE void osw_store_harmonics(float *row, const vf *harmonics, int32_t count) {
    OSW_UNROLL
    for (int32_t k = 0; k < count; k++) {
        vf_store(row + k * OSW_RIBBON_PITCH, harmonics[k]);
    }
}

typedef struct osw_window_rows {
    const float *rows[OSW_MAX_CORNER_WINDOW];
} osw_window_rows;

OSW_INLINE osw_window_rows osw_rows_about(osw_ribbon_scratch *scratch, int32_t y, int32_t window) {
    osw_window_rows ring = {{NULL}};
    for (int32_t j = 0; j < window; j++) {
        ring.rows[j] = osw_ring_row(scratch, y + j - window / 2);
    }
    return ring;
}

OSW_INLINE void osw_load_column(const osw_window_rows *ring, int32_t window, int32_t response,
                                int32_t x, vf *column) {
    OSW_UNROLL
    for (int32_t j = 0; j < window; j++) {
        column[j] = vf_load(ring->rows[j] + response * OSW_RIBBON_PITCH + x);
    }
}

typedef enum osw_entries { OSW_ON_DIAGONAL = 1, OSW_OFF_DIAGONAL = 2, OSW_ALL_ENTRIES } osw_entries;

OSW_INLINE int32_t osw_first_entry(osw_entries entries, int32_t row) {
    return entries & OSW_OFF_DIAGONAL ? 0 : row;
}

OSW_INLINE int32_t osw_end_entry(osw_entries entries, int32_t row) {
    return entries & OSW_ON_DIAGONAL ? row + 1 : row;
}

/* One vector of columns, for the matrix's first `count` rows. */
OSW_INLINE void osw_sum_columns(osw_ribbon_scratch *scratch, const osw_window_rows *ring,
                                int32_t window, int32_t count, osw_entries entries, int32_t x) {
    for (int32_t i = 0; i < count; i++) {
        vf first[OSW_MAX_CORNER_WINDOW];
        osw_load_column(ring, window, i, x, first);
        for (int32_t j = osw_first_entry(entries, i); j < osw_end_entry(entries, i); j++) {
            vf second[OSW_MAX_CORNER_WINDOW];
            vf sums[3];
            osw_load_column(ring, window, j, x, second);
            osw_sum_column(first, second, window, sums);
            OSW_UNROLL
            for (int32_t height = 0; height < 3; height++) {
                vf_store(scratch->columns[OSW_ENTRY(i, j)][height] + x, sums[height]);
            }
        }
    }
}

OSW_INLINE void osw_sum_windows(const osw_ribbon_scratch *scratch, int32_t window, int32_t count,
                                osw_entries entries, int32_t x, vf matrix[OSW_ENTRIES]) {
    for (int32_t i = 0; i < count; i++) {
        for (int32_t j = osw_first_entry(entries, i); j < osw_end_entry(entries, i); j++) {
            vf columns[OSW_MAX_CORNER_WINDOW];
            OSW_UNROLL
            for (int32_t k = 0; k < window; k++) {
                const int32_t height = osw_column_height(k, window);
                columns[k] = vf_load(scratch->columns[OSW_ENTRY(i, j)][height] + x + k);
            }
            matrix[OSW_ENTRY(i, j)] = osw_sum_window(columns, window);
        }
    }
}

/* The row's part from `left` on, with zeros beyond the picture. */
OSW_INLINE void osw_copy_response(const osw_picture *response, int32_t left, int32_t y, float *to) {
    const int32_t first = osw_max(left, 0);
    const int32_t count = osw_min(left + OSW_RIBBON_PITCH, response->width) - first;
    const bool inside = y >= 0 && y < response->height;
    if (!inside || count < OSW_RIBBON_PITCH) {
        memset(to, 0, OSW_RIBBON_PITCH * sizeof *to);
    }
    if (inside) {
        memcpy(to + (first - left), (const float *)osw_picture_row(response, y) + first,
               count * sizeof *to);
    }
}

OSW_INLINE void osw_measure_ribbon(const osw_corner_measure_args *args, int32_t window,
                                   int32_t item, osw_ribbon_scratch *scratch) {
    const osw_ribbon ribbon = osw_find_ribbon(args->measure.width, args->measure.height, item);
    const int32_t half = window / 2;
    for (int32_t y = ribbon.top - 2 * half; y < ribbon.bottom; y++) {
        for (int32_t k = 0; k < args->count; k++) {
            osw_copy_response(&args->responses[k], ribbon.left - half, y + half,
                              osw_ring_row(scratch, y + half) + k * OSW_RIBBON_PITCH);
        }
        if (y < ribbon.top) {
            continue;
        }
        const osw_window_rows ring = osw_rows_about(scratch, y, window);
        for (int32_t x = 0; x < osw_ribbon_columns(ribbon.width, window); x += OSW_LANES) {
            osw_sum_columns(scratch, &ring, window, args->count, OSW_ALL_ENTRIES, x);
        }
        for (int32_t x = 0; x < ribbon.width; x += OSW_LANES) {
            vf matrix[OSW_ENTRIES];
            for (int32_t i = OSW_ENTRY(args->count, 0); i < OSW_ENTRIES; i++) {
                matrix[i] = vf_of(0);
            }
            osw_sum_windows(scratch, window, args->count, OSW_ALL_ENTRIES, x, matrix);
            osw_write_floats(&args->measure, ribbon.left + x, y,
                             osw_measure_of(matrix, args->count, args->epsilon));
        }
    }
}

/* The diagonal comes first: where its bound fails the threshold, the rest is not needed. */
OSW_INLINE void osw_score_row(const osw_corner_scores_args *args, int32_t count, osw_ribbon ribbon,
                              int32_t y, osw_ribbon_scratch *scratch, float *scores) {
    const int32_t window = osw_score_window(count);
    const osw_entries first = count == OSW_DIRECTIONS ? OSW_ON_DIAGONAL : OSW_ALL_ENTRIES;
    const osw_window_rows ring = osw_rows_about(scratch, y, window);
    for (int32_t x = 0; x < osw_ribbon_columns(ribbon.width, window); x += OSW_LANES) {
        osw_sum_columns(scratch, &ring, window, count, first, x);
    }
    int32_t summed = 0;
    for (int32_t x = 0; x < ribbon.width; x += OSW_LANES) {
        vf matrix[OSW_ENTRIES];
        osw_sum_windows(scratch, window, count, first, x, matrix);
        if (first == OSW_ON_DIAGONAL) {
            const vf bound = osw_determinant_bound(matrix, osw_trace(matrix) + OSW_CORNER_EPSILON);
            if (!v_any(vf_less(vf_of(args->threshold), bound))) {
                vf_store(scores + x, vf_of(0));
                continue;
            }
            const int32_t needed = x + osw_ribbon_columns(1, window);
            for (summed = osw_max(summed, x); summed < needed; summed += OSW_LANES) {
                osw_sum_columns(scratch, &ring, window, count, OSW_OFF_DIAGONAL, summed);
            }
            osw_sum_windows(scratch, window, count, OSW_OFF_DIAGONAL, x, matrix);
        }
        vf_store(scores + x, osw_score_of(args, count, matrix, ribbon.left + x));
    }
}

OSW_INLINE void osw_score_ribbon(const osw_corner_scores_args *args, int32_t count, int32_t item,
                                 osw_ribbon_scratch *scratch) {
    const int32_t width = args->extent.width;
    const osw_ribbon ribbon = osw_find_ribbon(width, args->extent.height, item);
    const int32_t window = osw_score_window(count);
    const int32_t half = window / 2;
    int32_t filtered = 0;
    for (int32_t y = ribbon.top; y < ribbon.bottom; y++) {
        float *scores = args->scores + osw_score_index(width, ribbon.left, y);
        if (!osw_row_within_margin(y, args->extent, half + 1)) {
            memset(scores, 0, ribbon.width * sizeof *scores);
            continue;
        }
        for (filtered = osw_max(filtered, y - half); filtered <= y + half; filtered++) {
            const float *grey = args->grey + osw_grey_index(width, ribbon.left - half, filtered);
            float *row = osw_ring_row(scratch, filtered);
            for (int32_t x = 0; x < osw_ribbon_columns(ribbon.width, window); x += OSW_LANES) {
                vf harmonics[OSW_DIRECTIONS];
                osw_fine_harmonics(&args->filters, grey + x, osw_grey_pitch(width), harmonics);
                osw_store_harmonics(row + x, harmonics, count);
            }
        }
        osw_score_row(args, count, ribbon, y, scratch, scores);
    }
}

OSW_INLINE uint32_t osw_find_peaks(const osw_corner_peaks_args *args, int32_t left, int32_t y) {
    uint32_t bits = 0;
    for (int32_t x = left; x < osw_min(left + 32, args->extent.width); x += OSW_LANES) {
        bits |= v_bits(args->radius == 1 ? osw_is_peak(args, 1, x, y) : osw_is_peak(args, 2, x, y))
                << (x - left);
    }
    for (uint32_t rest = args->mask.data != NULL ? bits : 0; rest != 0; rest &= rest - 1) {
        const int32_t bit = __builtin_ctz(rest);
        bits ^= (uint32_t)!osw_clear_of_mask(&args->mask, left + bit, y) << bit;
    }
    return bits;
}

OSW_INLINE void osw_peaks_band(const osw_corner_peaks_args *args, int32_t item) {
    const int32_t words = osw_peak_words(args->extent.width);
    for (int32_t y = item * OSW_BAND; y < osw_min((item + 1) * OSW_BAND, args->extent.height);
         y++) {
        const bool within = osw_row_within_margin(y, args->extent, OSW_CORNER_MARGIN);
        for (int32_t word = 0; word < words; word++) {
            args->peaks[y * words + word] = within ? osw_find_peaks(args, 32 * word, y) : 0;
        }
    }
}

/* The lanes hold one window's columns, so only the first lane's measure means anything. */
OSW_INLINE bool osw_holds_at_scale(const osw_corner_confirm_args *args, int32_t scale, int32_t x,
                                   int32_t y, osw_ribbon_scratch *scratch) {
    const int32_t width = args->extent.width;
    const int32_t window = OSW_MAX_CORNER_WINDOW;
    const osw_window_rows ring = osw_rows_about(scratch, y, window);
    for (int32_t column = 0; column < window; column += OSW_LANES) {
        for (int32_t row = y - window / 2; row <= y + window / 2; row++) {
            vf harmonics[OSW_DIRECTIONS];
            const float *grey = args->grey + osw_grey_index(width, x - window / 2 + column, row);
            osw_wide_harmonics(args, scale, grey, osw_grey_pitch(width), harmonics);
            osw_store_harmonics(osw_ring_row(scratch, row) + column, harmonics, OSW_DIRECTIONS);
        }
        osw_sum_columns(scratch, &ring, window, OSW_DIRECTIONS, OSW_ALL_ENTRIES, column);
    }
    vf matrix[OSW_ENTRIES];
    osw_sum_windows(scratch, window, OSW_DIRECTIONS, OSW_ALL_ENTRIES, 0, matrix);
    const vf measure = osw_measure_of(matrix, OSW_DIRECTIONS, OSW_CORNER_EPSILON);
    return v_bits(vf_less(vf_of(args->threshold), measure)) & 1;
}

OSW_INLINE void osw_confirm_band(const osw_corner_confirm_args *args, int32_t item,
                                 osw_ribbon_scratch *scratch) {
    /* The idle lanes would be slow on whatever subnormal numbers were left there. */
    memset(scratch->columns, 0, sizeof scratch->columns);
    const int32_t words = osw_peak_words(args->extent.width);
    const int32_t end = osw_min((item + 1) * OSW_BAND, args->extent.height) * words;
    for (int32_t word = item * OSW_BAND * words; word < end; word++) {
        for (uint32_t rest = args->peaks[word]; rest != 0; rest &= rest - 1) {
            const int32_t bit = __builtin_ctz(rest);
            bool holds = true;
            for (int32_t scale = 0; scale < 2 && holds; scale++) {
                holds =
                    osw_holds_at_scale(args, scale, word % words * 32 + bit, word / words, scratch);
            }
            args->peaks[word] ^= (uint32_t)!holds << bit;
        }
    }
}

/* Defines the CPU functions, whose names `named` gives. Each branch is compiled for its constant.
 */
#define OSW_DEFINE_CORNER_KERNELS(named)                                                           \
    OSW_DEFINE_PIXEL_KERNEL(named(corner_grey), corner_grey)                                       \
    OSW_DEFINE_PIXEL_KERNEL(named(corner_smooth), corner_smooth)                                   \
    void named(corner_measure)(const void *arguments, int32_t item, void *scratch) {               \
        if (((const osw_corner_measure_args *)arguments)->window == 7) {                           \
            osw_measure_ribbon(arguments, 7, item, scratch);                                       \
        } else {                                                                                   \
            osw_measure_ribbon(arguments, 5, item, scratch);                                       \
        }                                                                                          \
    }                                                                                              \
    void named(corner_scores)(const void *arguments, int32_t item, void *scratch) {                \
        if (((const osw_corner_scores_args *)arguments)->harmonics == OSW_DIRECTIONS) {            \
            osw_score_ribbon(arguments, OSW_DIRECTIONS, item, scratch);                            \
        } else {                                                                                   \
            osw_score_ribbon(arguments, OSW_LEADING_HARMONICS, item, scratch);                     \
        }                                                                                          \
    }                                                                                              \
    void named(corner_peaks)(const void *arguments, int32_t item, void *scratch) {                 \
        (void)scratch;                                                                             \
        const osw_corner_peaks_args args = *(const osw_corner_peaks_args *)arguments;              \
        osw_peaks_band(&args, item);                                                               \
    }                                                                                              \
    void named(corner_confirm)(const void *arguments, int32_t item, void *scratch) {               \
        osw_confirm_band(arguments, item, scratch);                                                \
    }

#endif
