#include "io/images/tiff_samples.h"

#include "base/image.h"

#include <math.h>
#include <string.h>

/* Samples of 16 bits are in the machine's order, and others are packed from the highest bit. */
static uint32_t integer_at(const uint8_t *row, int32_t bits, size_t index) {
    if (bits == 16) {
        return ((const uint16_t *)(const void *)row)[index];
    }
    const size_t end = (index + 1) * (size_t)bits;
    uint32_t word = 0;
    for (size_t byte = index * (size_t)bits / 8; 8 * byte < end; byte++) {
        word = word << 8 | row[byte];
    }
    return word >> (0 - end) % 8 & ((1U << bits) - 1);
}

static float widen_half(uint32_t half) {
    const int exponent = half >> 10 & 31;
    const uint32_t fraction = half & 1023;
    float magnitude = fraction == 0 ? INFINITY : NAN;
    if (exponent < 31) {
        magnitude =
            exponent > 0 ? ldexpf(1024 + fraction, exponent - 25) : ldexpf((float)fraction, -24);
    }
    return half >> 15 ? -magnitude : magnitude;
}

static float float_at(const uint8_t *row, int32_t bits, size_t index) {
    if (bits == 16) {
        return widen_half(integer_at(row, bits, index));
    }
    return bits == 32 ? ((const float *)(const void *)row)[index]
                      : (float)((const double *)(const void *)row)[index];
}

static float full_scale(const osw_image *image) {
    return image->type == OSW_F32 ? 1 : image->type == OSW_U16 ? UINT16_MAX : UINT8_MAX;
}

/* On the image's scale. */
static float level_at(const osw_tiff_samples *samples, const uint8_t *row, size_t index,
                      const osw_image *image) {
    if (samples->is_float) {
        return float_at(row, samples->bits, index);
    }
    const uint32_t most = (1U << samples->bits) - 1;
    const uint32_t level =
        (integer_at(row, samples->bits, index) * (uint32_t)full_scale(image) + most / 2) / most;
    return (float)level;
}

static float load(const osw_image *image, const void *row, size_t at) {
    if (image->type == OSW_F32) {
        return ((const float *)row)[at];
    }
    return (float)(image->type == OSW_U16 ? ((const uint16_t *)row)[at]
                                          : ((const uint8_t *)row)[at]);
}

static void store(const osw_image *image, void *row, size_t at, float level) {
    if (image->type == OSW_F32) {
        ((float *)row)[at] = level;
    } else if (image->type == OSW_U16) {
        ((uint16_t *)row)[at] = (uint16_t)lrintf(level);
    } else {
        ((uint8_t *)row)[at] = (uint8_t)lrintf(level);
    }
}

/* `role` is the sample's place among its pixel's, over all planes. */
static void store_sample(const osw_tiff_samples *samples, const uint8_t *row, size_t index,
                         int32_t role, void *pixel, const osw_image *image) {
    if (role == 0 && samples->palette[0] != NULL) {
        const uint32_t entry = integer_at(row, samples->bits, index);
        for (size_t c = 0; c < 3; c++) {
            ((uint8_t *)pixel)[c] = (uint8_t)(samples->palette[c][entry] >> samples->palette_shift);
        }
    } else if (role < samples->colours) {
        const float level = level_at(samples, row, index, image);
        store(image, pixel, (size_t)role,
              samples->zero_is_white ? full_scale(image) - level : level);
    } else if (role == samples->colours && samples->darken_by_alpha) {
        const float opacity = level_at(samples, row, index, image) / full_scale(image);
        for (size_t c = 0; c < (size_t)image->channels; c++) {
            store(image, pixel, c, load(image, pixel, c) * opacity);
        }
    }
}

void osw_tiff_store_row(const osw_tiff_samples *samples, const uint8_t *row, int32_t plane,
                        int32_t x, int32_t y, int32_t count, const osw_image *image) {
    const size_t sample_bytes = osw_type_size(image->type);
    const size_t pixel_bytes = sample_bytes * (size_t)image->channels;
    char *pixel = (char *)osw_image_row(image, y) + (size_t)x * pixel_bytes;
    if (plane == 0 && samples->interleaved == image->channels &&
        (size_t)samples->bits == 8 * sample_bytes && !samples->zero_is_white &&
        samples->palette[0] == NULL) {
        memcpy(pixel, row, (size_t)count * pixel_bytes);
        return;
    }
    size_t index = 0;
    for (int32_t i = 0; i < count; i++, pixel += pixel_bytes) {
        for (int32_t role = plane; role < plane + samples->interleaved; role++) {
            store_sample(samples, row, index++, role, pixel, image);
        }
    }
}
