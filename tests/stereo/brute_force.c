#include "brute_force.h"

#include "support/pixels.h"

#include <stdlib.h>

static int32_t clamped(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

static int32_t grey_at(const osw_image *image, int32_t x, int32_t y) {
    const uint8_t *pixels = image->data;
    return pixels[clamped(y, 0, image->height - 1) * image->stride +
                  clamped(x, 0, image->width - 1)];
}

osw_image grey_noise(int32_t width, int32_t height, int32_t low, int32_t high, uint32_t seed) {
    const osw_image image = blank_image(width, height, 1, OSW_U8);
    uint64_t state = seed;
    for (int32_t i = 0; i < width * height; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        set_sample(&image, i % width, i / width, 0,
                   low + (int32_t)(state >> 40) % (high - low + 1));
    }
    return image;
}

static int32_t response_at(const osw_image *grey, int32_t x, int32_t y) {
    static const int32_t kernel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    x = clamped(x, 0, grey->width - 1);
    y = clamped(y, 0, grey->height - 1);
    int32_t response = 0;
    for (int32_t j = 0; j < 3; j++) {
        for (int32_t i = 0; i < 3; i++) {
            response += kernel[j][i] * grey_at(grey, x + i - 1, y + j - 1);
        }
    }
    return response;
}

osw_image brute_prefilter(const osw_image *grey, int32_t cap) {
    const osw_image result = blank_image(grey->width, grey->height, 1, OSW_U8);
    for (int32_t y = 0; y < grey->height; y++) {
        for (int32_t x = 0; x < grey->width; x++) {
            set_sample(&result, x, y, 0, clamped(response_at(grey, x, y), -cap, cap) + cap);
        }
    }
    return result;
}

bool brute_is_flat(const osw_image *grey, int32_t x, int32_t y, int32_t window, int32_t threshold) {
    double sum = 0;
    for (int32_t j = -window / 2; j <= window / 2; j++) {
        for (int32_t i = -window / 2; i <= window / 2; i++) {
            sum += abs(response_at(grey, x + i, y + j));
        }
    }
    return sum / (window * window) < threshold;
}

/* -1 if the disparity leads outside the right image. */
static double cost_at(const osw_image pair[2], int32_t window, int32_t x, int32_t y,
                      int32_t disparity) {
    if (x - disparity < 0 || x - disparity >= pair[1].width) {
        return -1;
    }
    int64_t sum = 0;
    for (int32_t j = -window / 2; j <= window / 2; j++) {
        for (int32_t i = -window / 2; i <= window / 2; i++) {
            const int32_t difference =
                grey_at(&pair[0], x + i, y + j) - grey_at(&pair[1], x + i - disparity, y + j);
            sum += difference * difference;
        }
    }
    return (double)sum;
}

brute_match brute_block_match(const osw_image pair[2], const osw_stereo_options *options, int32_t x,
                              int32_t y) {
    double costs[OSW_MAX_DISPARITIES];
    const int32_t count = options->disparities;
    int32_t best = -1;
    for (int32_t i = 0; i < count; i++) {
        costs[i] = cost_at(pair, options->window, x, y, options->min_disparity + i);
        if (costs[i] >= 0 && (best < 0 || costs[i] < costs[best])) {
            best = i;
        }
    }
    brute_match match = {.index = best, .certainty = 255};
    if (best < 0) {
        return match;
    }
    match.mean_cost = costs[best] / (options->window * options->window);
    for (int32_t i = 0; i < count; i++) {
        if (costs[i] >= 0 && abs(i - best) > 1) {
            const double lead = costs[i] == 0 ? 0 : 255 * (costs[i] - costs[best]) / costs[i];
            match.certainty = lead < match.certainty ? lead : match.certainty;
        }
    }
    if (best > 0 && best < count - 1 && costs[best - 1] >= 0 && costs[best + 1] >= 0) {
        const double bend = costs[best - 1] - 2 * costs[best] + costs[best + 1];
        match.offset = (costs[best - 1] - costs[best + 1]) / (2 * bend);
    }
    return match;
}
