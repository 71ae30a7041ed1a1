/* True values as colours to look at. */
#include "io/report/report.h"

#include "io/output/results.h"

#include <math.h>
#include <string.h>

const uint8_t osw_count_colours[5][3] = {
    {0, 0, 0}, {230, 150, 50}, {110, 190, 100}, {50, 165, 175}, {70, 110, 205}};

static uint8_t *pixel_at(const osw_image *picture, int32_t x, int32_t y) {
    return (uint8_t *)osw_image_row(picture, y) + (ptrdiff_t)3 * x;
}

static bool is_valid(const osw_image *valid, int32_t x, int32_t y) {
    return valid == NULL || ((const uint8_t *)osw_image_row(valid, y))[x] != 0;
}

/* Stripes, since black is an ordinary value. */
static void hatch(const osw_image *picture, int32_t x, int32_t y) {
    memset(pixel_at(picture, x, y), (x + y) / 8 % 2 == 0 ? 36 : 50, 3);
}

/* Rounds a value that is not negative. */
static uint8_t to_level(float value) { return value < 255 ? ((int32_t)(2 * value) + 1) / 2 : 255; }

void osw_show_colours(const osw_image *colours, const osw_image *valid, float gain,
                      const osw_image *picture) {
    const int32_t next = colours->channels == 3;
    for (int32_t y = 0; y < picture->height; y++) {
        const void *row = osw_image_row(colours, y);
        for (int32_t x = 0; x < picture->width; x++) {
            if (!is_valid(valid, x, y)) {
                hatch(picture, x, y);
                continue;
            }
            uint8_t *pixel = pixel_at(picture, x, y);
            for (int32_t c = 0; c < 3; c++) {
                const int32_t at = x + (2 * x + c) * next;
                const int32_t sample = colours->type == OSW_U8 ? ((const uint8_t *)row)[at]
                                                               : ((const uint16_t *)row)[at];
                pixel[c] = to_level(gain * (float)sample);
            }
        }
    }
}

void osw_show_count(const osw_image *count, const osw_image *picture) {
    for (int32_t y = 0; y < picture->height; y++) {
        const uint8_t *row = osw_image_row(count, y);
        for (int32_t x = 0; x < picture->width; x++) {
            memcpy(pixel_at(picture, x, y), osw_count_colours[row[x] < 4 ? row[x] : 4], 3);
        }
    }
}

void osw_show_error(const osw_image *squares, const osw_image *valid, float gain,
                    const osw_image *picture) {
    uint8_t palette[OSW_SHADES][3];
    osw_make_palette(palette);
    const float scale = gain * 255 / OSW_WORST_SHOWN;
    for (int32_t y = 0; y < picture->height; y++) {
        for (int32_t x = 0; x < picture->width; x++) {
            if (is_valid(valid, x, y)) {
                const uint8_t shade = to_level(scale * sqrtf(osw_float_at(squares, x, y)));
                memcpy(pixel_at(picture, x, y), palette[shade], 3);
            } else {
                hatch(picture, x, y);
            }
        }
    }
}

void osw_show_distance(const osw_image *distance, const osw_image *valid, float nearest,
                       const osw_image *picture) {
    uint8_t palette[OSW_SHADES][3];
    osw_make_palette(palette);
    for (int32_t y = 0; y < picture->height; y++) {
        for (int32_t x = 0; x < picture->width; x++) {
            const float metres = is_valid(valid, x, y) ? osw_float_at(distance, x, y) : NAN;
            if (metres > 0) {
                memcpy(pixel_at(picture, x, y), palette[to_level(255 * nearest / metres)], 3);
            } else if (metres == -INFINITY) {
                memcpy(pixel_at(picture, x, y), osw_too_near_colour, 3);
            } else {
                hatch(picture, x, y);
            }
        }
    }
}
