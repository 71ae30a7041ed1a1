/* Images as encoders take them. The change to limited-range BT.709 is made here in integers, since
 * ffmpeg's own varies with its version and the processor. */
#include "io/video/write/coding.h"

#include "base/cpu.h"
#include "base/image.h"

#include <string.h>

enum { SHIFT = 22, HALF = 1 << (SHIFT - 1), STRETCH = 512 };

#define RED_SHARE 0.2126
#define BLUE_SHARE 0.0722

/* Each caller gets a copy for its format, with the weights as constants. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED int32_t weight(double levels, osw_type type) {
    return (int32_t)(levels * (1 << SHIFT) / (type == OSW_U8 ? UINT8_MAX : UINT16_MAX) + 0.5);
}

SPECIALISED int32_t sample(const void *row, size_t at, osw_type type) {
    return type == OSW_U8 ? ((const uint8_t *)row)[at] : ((const uint16_t *)row)[at];
}

/* How far red and blue are above green, summed down a stretch of columns. */
typedef struct excess {
    int32_t red[STRETCH];
    int32_t blue[STRETCH];
} excess;

/* The last of an odd count is repeated. */
SPECIALISED void convert_stretch(const void *restrict pixels, size_t count, size_t channels,
                                 osw_type type, uint8_t *restrict luma, excess *restrict sums) {
    for (size_t x = 0; x < count; x++) {
        const int32_t green = sample(pixels, x * channels + channels / 2, type);
        const int32_t red = sample(pixels, x * channels, type) - green;
        const int32_t blue = sample(pixels, x * channels + channels - 1, type) - green;
        luma[x] = (uint8_t)(((16 << SHIFT) + HALF + weight(219, type) * green +
                             weight(219 * RED_SHARE, type) * red +
                             weight(219 * BLUE_SHARE, type) * blue) >>
                            SHIFT);
        sums->red[x] += red;
        sums->blue[x] += blue;
    }
    if (count % 2 == 1) {
        luma[count] = luma[count - 1];
        sums->red[count] = sums->red[count - 1];
        sums->blue[count] = sums->blue[count - 1];
    }
}

/* `own` and `other` are sums of four pixels, so 28 is a quarter of chroma's 112 levels each way. */
SPECIALISED uint8_t chroma(int32_t own, int32_t other, double other_share, osw_type type) {
    return (uint8_t)(((128 << SHIFT) + HALF + weight(28, type) * own -
                      weight(28 * other_share, type) * other) >>
                     SHIFT);
}

SPECIALISED void convert(const osw_image *image, size_t channels, osw_type type, uint8_t *raw) {
    const size_t width = (size_t)image->width;
    const size_t columns = (width + 1) / 2;
    const size_t rows = ((size_t)image->height + 1) / 2;
    uint8_t *blue = raw + 4 * columns * rows;
    uint8_t *red = blue + columns * rows;
    for (int32_t top = 0; top < image->height; top += 2) {
        for (size_t left = 0; left < width; left += STRETCH) {
            const size_t count = width - left < STRETCH ? width - left : STRETCH;
            excess sums = {0};
            for (int32_t y = top; y < top + 2; y++) {
                const char *row = osw_image_row(image, y < image->height ? y : top);
                convert_stretch(row + left * channels * osw_type_size(type), count, channels, type,
                                raw + 2 * columns * (size_t)y + left, &sums);
            }
            for (size_t x = 0; x < (count + 1) / 2; x++) {
                const int32_t reds = sums.red[2 * x] + sums.red[2 * x + 1];
                const int32_t blues = sums.blue[2 * x] + sums.blue[2 * x + 1];
                *blue++ = chroma(blues, reds, RED_SHARE / (1 - BLUE_SHARE), type);
                *red++ = chroma(reds, blues, BLUE_SHARE / (1 - RED_SHARE), type);
            }
        }
    }
}

#ifdef __x86_64__
/* The commonest format, for which plain x86 lacks the shuffles. */
__attribute__((target("avx2"))) static void convert_with_avx2(const osw_image *image,
                                                              uint8_t *raw) {
    convert(image, 3, OSW_U8, raw);
}
#endif

static void convert_8_bit_colour(const osw_image *image, uint8_t *raw) {
#ifdef __x86_64__
    if (osw_cpu_detect().avx2) {
        convert_with_avx2(image, raw);
        return;
    }
#endif
    convert(image, 3, OSW_U8, raw);
}

void osw_pack_raw_frame(const osw_video_options *coding, const osw_image *image, uint8_t *raw) {
    if (!osw_is_lossy(coding)) {
        const size_t bytes = osw_image_row_bytes(image);
        for (int32_t y = 0; y < image->height; y++) {
            memcpy(raw + bytes * (size_t)y, osw_image_row(image, y), bytes);
        }
    } else if (image->channels == 3 && image->type == OSW_U8) {
        convert_8_bit_colour(image, raw);
    } else if (image->channels == 3) {
        convert(image, 3, OSW_U16, raw);
    } else if (image->type == OSW_U8) {
        convert(image, 1, OSW_U8, raw);
    } else {
        convert(image, 1, OSW_U16, raw);
    }
}
