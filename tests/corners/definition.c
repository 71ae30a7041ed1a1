#include "definition.h"

#include "support/expect.h"
#include "support/pixels.h"

static bool in_window(int32_t window, int32_t dx, int32_t dy) {
    return dx * dx + dy * dy <= (window == 7 ? 10 : 4);
}

static bool in_image(const osw_image *image, int32_t x, int32_t y) {
    return x >= 0 && y >= 0 && x < image->width && y < image->height;
}

/* By elimination with row exchanges. */
static double determinant(double matrix[8][8], int32_t size) {
    double product = 1;
    for (int32_t k = 0; k < size && product != 0; k++) {
        int32_t best = k;
        for (int32_t i = k; i < size; i++) {
            best = fabs(matrix[i][k]) > fabs(matrix[best][k]) ? i : best;
        }
        for (int32_t j = 0; j < size; j++) {
            const double kept = matrix[k][j];
            matrix[k][j] = matrix[best][j];
            matrix[best][j] = kept;
        }
        product *= best == k ? matrix[k][k] : -matrix[k][k];
        for (int32_t i = k + 1; i < size && product != 0; i++) {
            const double factor = matrix[i][k] / matrix[k][k];
            for (int32_t j = k; j < size; j++) {
                matrix[i][j] -= factor * matrix[k][j];
            }
        }
    }
    return product;
}

double defined_measure(const osw_image *responses, int32_t count, int32_t window, double epsilon,
                       int32_t x, int32_t y) {
    double matrix[8][8] = {{0}};
    double trace = 0;
    for (int32_t cell = 0; cell < 49; cell++) {
        const int32_t dx = cell % 7 - 3;
        const int32_t dy = cell / 7 - 3;
        if (!in_window(window, dx, dy) || !in_image(responses, x + dx, y + dy)) {
            continue;
        }
        double values[8];
        for (int32_t i = 0; i < count; i++) {
            values[i] = sample_at(&responses[i], x + dx, y + dy, 0);
            trace += values[i] * values[i];
        }
        for (int32_t i = 0; i < count; i++) {
            for (int32_t j = 0; j < count; j++) {
                matrix[i][j] += values[i] * values[j];
            }
        }
    }
    return determinant(matrix, count) / (trace + epsilon);
}

static double padded_grey(const osw_image *picture, int32_t x, int32_t y) {
    if (x < -7 || y < -7 || x >= picture->width + 7 || y >= picture->height + 7) {
        return 0;
    }
    x = x < 0 ? -x - 1 : x >= picture->width ? 2 * picture->width - 1 - x : x;
    y = y < 0 ? -y - 1 : y >= picture->height ? 2 * picture->height - 1 - y : y;
    return ((const uint8_t *)picture->data)[y * picture->stride + x];
}

static osw_image respond(const osw_image *picture, double s, double angle) {
    enum { SIDE = 31 };
    double filter[SIDE][SIDE];
    for (int32_t y = -15; y <= 15; y++) {
        for (int32_t x = -15; x <= 15; x++) {
            const double u = x * cos(angle) + y * sin(angle);
            const double v = -x * sin(angle) + y * cos(angle);
            filter[y + 15][x + 15] =
                -1.5 * u / (2 * M_PI * s * s) * exp(-(1.5 * u * u + v * v / 1.5) / (2 * s));
        }
    }
    const osw_image response = blank_image(picture->width, picture->height, 1, OSW_F32);
    for (int32_t y = 0; y < picture->height; y++) {
        for (int32_t x = 0; x < picture->width; x++) {
            double sum = 0;
            for (int32_t j = 0; j < SIDE; j++) {
                for (int32_t i = 0; i < SIDE; i++) {
                    sum += filter[j][i] * padded_grey(picture, x + 15 - i, y + 15 - j);
                }
            }
            set_sample(&response, x, y, 0, fabs(sum));
        }
    }
    return response;
}

static osw_image measure_at_scale(const osw_image *picture, double s) {
    osw_image responses[8];
    for (int32_t k = 0; k < 8; k++) {
        responses[k] = respond(picture, s, k * M_PI / 8);
    }
    const osw_image measure = blank_image(picture->width, picture->height, 1, OSW_F32);
    for (int32_t y = 0; y < picture->height; y++) {
        for (int32_t x = 0; x < picture->width; x++) {
            set_sample(&measure, x, y, 0, defined_measure(responses, 8, 7, 2.22e-16, x, y));
        }
    }
    for (int32_t k = 0; k < 8; k++) {
        osw_image_free(&responses[k]);
    }
    return measure;
}

int32_t defined_corners(const osw_image *picture, osw_corner *corners, int32_t capacity) {
    osw_image measures[3];
    for (int32_t i = 0; i < 3; i++) {
        measures[i] = measure_at_scale(picture, 1.5 * (i + 1));
    }
    int32_t count = 0;
    for (int32_t y = 6; y <= picture->height - 6; y++) {
        for (int32_t x = 6; x <= picture->width - 6; x++) {
            const double own = sample_at(&measures[0], x, y, 0);
            bool kept = true;
            for (int32_t i = 0; i < 25; i++) {
                kept &= sample_at(&measures[0], x + i % 5 - 2, y + i / 5 - 2, 0) <= own;
            }
            for (int32_t i = 0; i < 3; i++) {
                kept &= sample_at(&measures[i], x, y, 0) > pow(10, 8.4);
            }
            if (kept) {
                assert_true(count < capacity);
                corners[count++] = (osw_corner){(float)x, (float)y, (float)own};
            }
        }
    }
    for (int32_t i = 0; i < 3; i++) {
        osw_image_free(&measures[i]);
    }
    return count;
}

double hashed(int32_t a, int32_t b, int32_t c) {
    uint32_t mixed = a * 0x9E3779B1U + b * 0x85EBCA77U + c * 0xC2B2AE3DU + 1;
    for (int32_t i = 0; i < 3; i++) {
        mixed = (mixed ^ mixed >> 15) * 0x2C1B3C6DU;
    }
    return mixed / 4294967296.0;
}

/* How much of a Gaussian about `at` lies in one tile. */
static double share_in_tile(double at, int32_t tile, double blur) {
    return (erf((tile + 1 - at) / (blur * M_SQRT2)) - erf((tile - at) / (blur * M_SQRT2))) / 2;
}

osw_image draw_tiles(tiling tiles) {
    const double side = 15;
    const osw_image picture = blank_image(tiles.width, tiles.height, 1, OSW_U8);
    for (int32_t y = 0; y < tiles.height; y++) {
        for (int32_t x = 0; x < tiles.width; x++) {
            const double u = (0.96 * (x - tiles.shift_x) + 0.28 * (y - tiles.shift_y)) / side;
            const double v = (0.96 * (y - tiles.shift_y) - 0.28 * (x - tiles.shift_x)) / side;
            double grey = 0;
            for (int32_t i = 0; i < 9; i++) {
                const int32_t column = (int32_t)floor(u) + i % 3 - 1;
                const int32_t row = (int32_t)floor(v) + i / 3 - 1;
                grey += hashed(column, row, 0) * share_in_tile(u, column, tiles.blur / side) *
                        share_in_tile(v, row, tiles.blur / side);
            }
            set_sample(&picture, x, y, 0, tiles.contrast * grey);
        }
    }
    return picture;
}
