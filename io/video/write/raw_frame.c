/* Images as encoders take them. The change to limited-range BT.709 is made here in integers, since
 * ffmpeg's own varies with its version and the processor. */
#include "io/video/write/coding.h"

#include "base/image.h"

#include <string.h>

enum { SHIFT = 22, HALF = 1 << (SHIFT - 1) };

#define RED_SHARE 0.2126
#define BLUE_SHARE 0.0722

/* Each caller gets a copy for its format, with the weights as constants. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED int32_t weight(double levels, osw_type type) {
    return (int32_t)(levels * (1 << SHIFT) / (type == OSW_U8 ? UINT8_MAX : UINT16_MAX) + 0.5);
}

SPECIALISED int32_t sample(const void *row, int32_t x, int32_t channel, int32_t channels,
                           osw_type type) {
    const size_t at = (size_t)x * (size_t)channels + (size_t)(channels == 3 ? channel : 0);
    return type == OSW_U8 ? ((const uint8_t *)row)[at] : ((const uint16_t *)row)[at];
}

SPECIALISED void convert(const osw_image *image, int32_t channels, osw_type type, uint8_t *raw) {
    const int32_t width = image->width;
    const size_t columns = ((size_t)width + 1) / 2;
    const size_t rows = ((size_t)image->height + 1) / 2;
    uint8_t *blue = raw + 4 * columns * rows;
    uint8_t *red = blue + columns * rows;
    for (int32_t y = 0; y < image->height; y += 2) {
        const void *lines[2] = {osw_image_row(image, y),
                                osw_image_row(image, y + (y + 1 < image->height))};
        uint8_t *luma = raw + 2 * columns * (size_t)y;
        for (int32_t x = 0; x < width; x += 2) {
            int32_t above_green[2] = {0}; /* red and blue, summed over the four pixels */
            for (int32_t n = 0; n < 4; n++) {
                const int32_t from = x + (n % 2 == 1 && x + 1 < width);
                const int32_t green = sample(lines[n / 2], from, 1, channels, type);
                const int32_t more_red = sample(lines[n / 2], from, 0, channels, type) - green;
                const int32_t more_blue = sample(lines[n / 2], from, 2, channels, type) - green;
                luma[(size_t)(n / 2) * 2 * columns + (size_t)(x + n % 2)] =
                    (uint8_t)(((16 << SHIFT) + HALF + weight(219, type) * green +
                               weight(219 * RED_SHARE, type) * more_red +
                               weight(219 * BLUE_SHARE, type) * more_blue) >>
                              SHIFT);
                above_green[0] += more_red;
                above_green[1] += more_blue;
            }
            *blue++ =
                (uint8_t)(((128 << SHIFT) + HALF + weight(28, type) * above_green[1] -
                           weight(28 * RED_SHARE / (1 - BLUE_SHARE), type) * above_green[0]) >>
                          SHIFT);
            *red++ = (uint8_t)(((128 << SHIFT) + HALF + weight(28, type) * above_green[0] -
                                weight(28 * BLUE_SHARE / (1 - RED_SHARE), type) * above_green[1]) >>
                               SHIFT);
        }
    }
}

void osw_pack_raw_frame(const osw_video_options *coding, const osw_image *image, uint8_t *raw) {
    if (!osw_is_lossy(coding)) {
        const size_t bytes = osw_image_row_bytes(image);
        for (int32_t y = 0; y < image->height; y++) {
            memcpy(raw + bytes * (size_t)y, osw_image_row(image, y), bytes);
        }
    } else if (image->channels == 3 && image->type == OSW_U8) {
        convert(image, 3, OSW_U8, raw);
    } else if (image->channels == 3) {
        convert(image, 3, OSW_U16, raw);
    } else if (image->type == OSW_U8) {
        convert(image, 1, OSW_U8, raw);
    } else {
        convert(image, 1, OSW_U16, raw);
    }
}
