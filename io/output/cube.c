/* Resampling a panorama and its distance onto the faces of a cube. */
#include "io/output/results.h"

#include <math.h>

enum { FACES = 6 };

/* Neighbours whose distances differ by more than this factor may lie across an outline. */
#define SAME_SURFACE 1.02F

/* Where each face looks, and its x and y, in the panorama's axes. */
static const double faces[FACES][3][3] = {
    {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}},  /* right */
    {{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}},  /* left */
    {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}},  /* up */
    {{0, 1, 0}, {1, 0, 0}, {0, 0, -1}},  /* down */
    {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}},   /* front */
    {{0, 0, -1}, {-1, 0, 0}, {0, 1, 0}}, /* back */
};

typedef struct tap {
    int32_t x;
    int32_t y;
    float weight;
} tap;

/* The four pixels round a ray. Beyond a pole lies the same row, half a turn on. */
static void find_taps(const double ray[3], int32_t width, int32_t height, tap taps[4]) {
    const double longitude = atan2(ray[0], ray[2]);
    const double latitude = atan2(ray[1], sqrt(ray[0] * ray[0] + ray[2] * ray[2]));
    const double x = (longitude / (2 * M_PI) + 0.5) * width - 0.5;
    const double y = (latitude / M_PI + 0.5) * height - 0.5;
    for (int32_t i = 0; i < 4; i++) {
        int32_t column = (int32_t)floor(x) + i % 2;
        int32_t row = (int32_t)floor(y) + i / 2;
        const float weight = (float)((1 - fabs(x - column)) * (1 - fabs(y - row)));
        if (row < 0 || row >= height) {
            row = row < 0 ? 0 : height - 1;
            column += width / 2;
        }
        taps[i] = (tap){(column + width) % width, row, weight};
    }
}

static void blend_colour(const osw_image *panorama, const tap taps[4], void *row, int32_t x) {
    const int32_t channels = panorama->channels;
    for (int32_t c = 0; c < channels; c++) {
        float sum = 0.5F;
        for (int32_t i = 0; i < 4; i++) {
            const void *from = osw_image_row(panorama, taps[i].y);
            const int32_t at = taps[i].x * channels + c;
            sum +=
                taps[i].weight * (float)(panorama->type == OSW_U8 ? ((const uint8_t *)from)[at]
                                                                  : ((const uint16_t *)from)[at]);
        }
        if (panorama->type == OSW_U8) {
            ((uint8_t *)row)[x * channels + c] = (uint8_t)sum;
        } else {
            ((uint16_t *)row)[x * channels + c] = (uint16_t)sum;
        }
    }
}

/* Interpolates within a surface. Anywhere else the closest pixel decides. */
static float blend_distance(const osw_image *distance, const tap taps[4]) {
    const tap *closest = taps;
    for (int32_t i = 1; i < 4; i++) {
        closest = taps[i].weight > closest->weight ? &taps[i] : closest;
    }
    const float base = osw_float_at(distance, closest->x, closest->y);
    float change = 0;
    for (int32_t i = 0; i < 4; i++) {
        const float value = osw_float_at(distance, taps[i].x, taps[i].y);
        if (!(value < base * SAME_SURFACE && base < value * SAME_SURFACE)) {
            return base;
        }
        change += taps[i].weight * (value - base);
    }
    return base + change;
}

typedef struct resampling {
    const osw_stitch_outputs *sphere;
    const osw_cube *cube;
} resampling;

static void resample_row(void *argument, int32_t y, int32_t worker) {
    (void)worker;
    const resampling *work = argument;
    const osw_image *panorama = &work->sphere->panorama;
    const int32_t side = work->cube->distance.height;
    void *colours = osw_image_row(&work->cube->panorama, y);
    float *distances = osw_image_row(&work->cube->distance, y);
    const double v = (2.0 * y + 1) / side - 1;
    for (int32_t x = 0; x < FACES * side; x++) {
        const double(*axes)[3] = faces[x / side];
        const double u = (2.0 * (x % side) + 1) / side - 1;
        double ray[3];
        for (size_t i = 0; i < 3; i++) {
            ray[i] = axes[0][i] + u * axes[1][i] + v * axes[2][i];
        }
        tap taps[4];
        find_taps(ray, panorama->width, panorama->height, taps);
        blend_colour(panorama, taps, colours, x);
        distances[x] = blend_distance(&work->sphere->distance, taps);
    }
}

osw_status osw_cube_create(const osw_stitch_outputs *sphere, osw_pool *pool, osw_cube *cube,
                           osw_error *error) {
    const osw_image *panorama = &sphere->panorama;
    const int32_t side = (panorama->width + 3) / 4;
    OSW_TRY(osw_image_create(FACES * side, side, panorama->channels, panorama->type,
                             &cube->panorama, error));
    OSW_TRY(osw_image_create(FACES * side, side, 1, OSW_F32, &cube->distance, error));
    osw_pool_run(pool, side, resample_row, &(resampling){sphere, cube});
    return OSW_OK;
}
