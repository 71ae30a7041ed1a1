#include "support/pixels.h"

#include "base/image.h"
#include "support/expect.h"

#include <string.h>

osw_image blank_image(int32_t width, int32_t height, int32_t channels, osw_type type) {
    osw_image image = {0};
    expect_ok(osw_image_create(width, height, channels, type, &image, &call_error));
    return image;
}

osw_image image_on(osw_context *context, int32_t width, int32_t height, int32_t channels,
                   osw_type type) {
    osw_image image;
    expect_ok(
        osw_context_create_image(context, width, height, channels, type, &image, &call_error));
    return image;
}

double sample_at(const osw_image *image, int32_t x, int32_t y, int32_t channel) {
    const void *row = osw_image_row(image, y);
    const int32_t at = x * image->channels + channel;
    if (image->type == OSW_F32) {
        return ((const float *)row)[at];
    }
    return image->type == OSW_U8 ? ((const uint8_t *)row)[at] : ((const uint16_t *)row)[at];
}

void set_sample(const osw_image *image, int32_t x, int32_t y, int32_t channel, double value) {
    void *row = osw_image_row(image, y);
    const int32_t at = x * image->channels + channel;
    if (image->type == OSW_F32) {
        ((float *)row)[at] = (float)value;
    } else if (image->type == OSW_U8) {
        ((uint8_t *)row)[at] = (uint8_t)fmin(fmax(value + 0.5, 0), UINT8_MAX);
    } else {
        ((uint16_t *)row)[at] = (uint16_t)fmin(fmax(value + 0.5, 0), UINT16_MAX);
    }
}

void fill_samples(const osw_image *image, double value) {
    for (int32_t y = 0; y < image->height; y++) {
        for (int32_t i = 0; i < image->width * image->channels; i++) {
            set_sample(image, 0, y, i, value);
        }
    }
}

bool same_pixels(const osw_image *a, const osw_image *b) {
    bool same = a->width == b->width && a->height == b->height && a->channels == b->channels &&
                a->type == b->type;
    for (int32_t y = 0; y < a->height && same; y++) {
        same = memcmp(osw_image_row(a, y), osw_image_row(b, y), osw_image_row_bytes(a)) == 0;
    }
    return same;
}

double largest_difference(const osw_image *a, const osw_image *b) {
    double largest = 0;
    for (int32_t y = 0; y < a->height; y++) {
        for (int32_t i = 0; i < a->width * a->channels; i++) {
            /* With fmax here, gcc 12 for aarch64 crashes at -O3. */
            const double difference = fabs(sample_at(a, 0, y, i) - sample_at(b, 0, y, i));
            largest = difference > largest ? difference : largest;
        }
    }
    return largest;
}
