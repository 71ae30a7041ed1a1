#include "io/images/convert.h"

#include "base/error.h"
#include "base/image.h"
#include "io/files/notes.h"

#include <math.h>

static size_t sample_count(const osw_image *image) {
    return (size_t)image->width * (size_t)image->height * (size_t)image->channels;
}

static uint16_t sample_in_16_bits(const osw_image *image, size_t index, float white) {
    if (image->type == OSW_U8) {
        return (uint16_t)(257 * ((const uint8_t *)image->data)[index]);
    }
    if (image->type == OSW_U16) {
        return ((const uint16_t *)image->data)[index];
    }
    const float share = ((const float *)image->data)[index] / white;
    if (share >= 1) {
        return UINT16_MAX;
    }
    return share > 0 ? (uint16_t)lrintf(share * UINT16_MAX) : 0;
}

static void replace(osw_image *image, const osw_image *with) {
    osw_image_free(image);
    *image = *with;
}

float osw_image_brightest(const osw_image *image) {
    const float *samples = image->data;
    const size_t count = sample_count(image);
    float brightest = 0;
    for (size_t i = 0; i < count; i++) {
        if (samples[i] > brightest && isfinite(samples[i])) {
            brightest = samples[i];
        }
    }
    return brightest;
}

void osw_format_widen(osw_common_format *format, const osw_image *picture, const char *path) {
    format->channels = picture->channels == 3 ? 3 : format->channels;
    format->type = picture->type != OSW_U8 ? OSW_U16 : format->type;
    const float peak = picture->type == OSW_F32 ? osw_image_brightest(picture) : 0;
    if (peak > format->white) {
        format->white = peak;
        format->brightest = path;
    }
}

void osw_format_note_white(const osw_common_format *format, const osw_read_options *options) {
    if (format->brightest != NULL) {
        osw_note(options, "%s has values up to %g, so that is white in all float images",
                 format->brightest, format->white);
    }
}

osw_status osw_image_promote(osw_image *image, int32_t channels, osw_type type, float white,
                             osw_error *error) {
    if (image->channels == channels && image->type == type) {
        return OSW_OK;
    }
    osw_image wide;
    OSW_TRY(osw_image_create(image->width, image->height, channels, type, &wide, error));
    const size_t count = sample_count(image);
    const size_t copies = (size_t)(channels / image->channels);
    for (size_t i = 0; i < count; i++) {
        const uint16_t value = sample_in_16_bits(image, i, white);
        for (size_t to = i * copies; to < (i + 1) * copies; to++) {
            if (type == OSW_U8) {
                ((uint8_t *)wide.data)[to] = (uint8_t)(value >> 8);
            } else {
                ((uint16_t *)wide.data)[to] = value;
            }
        }
    }
    replace(image, &wide);
    return OSW_OK;
}

/* Masks saved from arrays often hold 8-bit values in a 16-bit file. */
static uint32_t mask_full_scale(const osw_image *image) {
    if (image->type != OSW_U16) {
        return UINT16_MAX;
    }
    const size_t count = sample_count(image);
    uint16_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= ((const uint16_t *)image->data)[i];
    }
    return bits <= UINT8_MAX ? UINT8_MAX : UINT16_MAX;
}

/* By the nearest pixel: interpolating would let the usable area grow into the unusable. */
static void resample_mask(const osw_image *image, const osw_image *mask) {
    const uint32_t full_scale = mask_full_scale(image);
    const size_t channels = (size_t)image->channels;
    for (int32_t y = 0; y < mask->height; y++) {
        const int64_t from_y = (2 * (int64_t)y + 1) * image->height / (2 * (int64_t)mask->height);
        uint8_t *row = osw_image_row(mask, y);
        for (int64_t x = 0; x < mask->width; x++) {
            const int64_t from_x = (2 * x + 1) * image->width / (2 * (int64_t)mask->width);
            const size_t first = (size_t)(from_y * image->width + from_x) * channels;
            uint32_t value = 0;
            for (size_t i = first; i < first + channels; i++) {
                const uint32_t sample = sample_in_16_bits(image, i, 1);
                value = sample > value ? sample : value;
            }
            /* Rounds up, so that the faintest weight stays usable. */
            row[x] = (uint8_t)((value * UINT8_MAX + full_scale - 1) / full_scale);
        }
    }
}

osw_status osw_image_to_mask(osw_image *image, int32_t width, int32_t height, osw_error *error) {
    if (image->type != OSW_U8 || image->channels != 1 || image->width != width ||
        image->height != height) {
        osw_image mask;
        OSW_TRY(osw_image_create(width, height, 1, OSW_U8, &mask, error));
        resample_mask(image, &mask);
        replace(image, &mask);
    }
    return OSW_OK;
}
