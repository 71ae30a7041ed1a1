/* A picture for a first look: the panorama, above its inverse distance in colour. */
#include "io/output/stitch_files.h"

#include "io/images/codecs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_PREVIEW = 1024, SHADES = 256, SAMPLE_COLUMNS = 96, SAMPLE_ROWS = 48 };

/* From far to near. Lightness rises throughout, so the order survives colour blindness. */
static const uint8_t stops[][3] = {{18, 20, 84},  {60, 56, 168},  {148, 66, 160},
                                   {222, 92, 98}, {250, 166, 56}, {252, 246, 178}};

static void make_palette(uint8_t palette[SHADES][3]) {
    const int spans = sizeof stops / sizeof *stops - 1;
    for (int shade = 0; shade < SHADES; shade++) {
        const int stop = shade * spans / SHADES;
        const int along = shade * spans % SHADES;
        for (int c = 0; c < 3; c++) {
            palette[shade][c] =
                (uint8_t)((stops[stop][c] * (SHADES - along) + stops[stop + 1][c] * along) /
                          SHADES);
        }
    }
}

static float distance_at(const osw_image *distance, int32_t x, int32_t y) {
    return ((const float *)osw_image_row(distance, y))[x];
}

static int compare_floats(const void *a, const void *b) {
    const float first = *(const float *)a;
    const float second = *(const float *)b;
    return (first > second) - (first < second);
}

/* The distance that gets the brightest shade. The very nearest points are often mistakes, or the
 * tripod, and would leave the rest dark. */
static float near_end(const osw_image *distance) {
    float samples[SAMPLE_COLUMNS * SAMPLE_ROWS];
    size_t count = 0;
    for (int32_t row = 0; row < SAMPLE_ROWS; row++) {
        /* Evenly over the sphere, not the picture. */
        const double down = acos(1 - (2 * row + 1.0) / SAMPLE_ROWS) / M_PI;
        for (int32_t column = 0; column < SAMPLE_COLUMNS; column++) {
            const float value = distance_at(distance, column * distance->width / SAMPLE_COLUMNS,
                                            (int32_t)(down * distance->height));
            if (value > 0 && isfinite(value)) {
                samples[count++] = value;
            }
        }
    }
    qsort(samples, count, sizeof *samples, compare_floats);
    return count > 0 ? samples[count * 3 / 100] : 1;
}

static void draw_panorama(const osw_image *panorama, int32_t step, const osw_image *preview) {
    const int32_t area = step * step;
    for (int32_t y = 0; y < preview->height / 2; y++) {
        uint8_t *out = osw_image_row(preview, y);
        for (int32_t x = 0; x < preview->width; x++) {
            int32_t sums[3] = {0};
            for (int32_t from_y = y * step; from_y < (y + 1) * step; from_y++) {
                for (int32_t from_x = x * step; from_x < (x + 1) * step; from_x++) {
                    uint8_t colour[3];
                    osw_panorama_colour(panorama, from_x, from_y, colour);
                    for (int c = 0; c < 3; c++) {
                        sums[c] += colour[c];
                    }
                }
            }
            for (int c = 0; c < 3; c++) {
                *out++ = (uint8_t)((sums[c] + area / 2) / area);
            }
        }
    }
}

/* Unknown distances stay black. */
static void draw_distance(const osw_image *distance, int32_t step, const osw_image *preview) {
    uint8_t palette[SHADES][3];
    make_palette(palette);
    const float nearest = near_end(distance);
    const int32_t height = preview->height / 2;
    for (int32_t y = 0; y < height; y++) {
        uint8_t *out = osw_image_row(preview, height + y);
        for (int32_t x = 0; x < preview->width; x++, out += 3) {
            const float value = distance_at(distance, x * step + step / 2, y * step + step / 2);
            if (!isnan(value)) {
                const float nearness = value > nearest ? nearest / value : 1;
                memcpy(out, palette[(int)(nearness * (SHADES - 1))], 3);
            }
        }
    }
}

osw_status osw_preview_encode(osw_staged *file, const void *content, osw_error *error) {
    const osw_stitch_outputs *images = &((const osw_stitched *)content)->images;
    const osw_image *panorama = &images->panorama;
    const int32_t step = (panorama->width + WIDEST_PREVIEW - 1) / WIDEST_PREVIEW;
    osw_image preview;
    OSW_TRY(osw_image_create(panorama->width / step, panorama->height / step * 2, 3, OSW_U8,
                             &preview, error));
    draw_panorama(panorama, step, &preview);
    draw_distance(&images->distance, step, &preview);
    const osw_status status = osw_png_encode(file, &preview, error);
    osw_image_free(&preview);
    return status;
}
