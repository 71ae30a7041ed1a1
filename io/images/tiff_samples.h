/* Turning the samples of a TIFF file, once unpacked by libtiff, into pixels. */
#ifndef OSW_IO_IMAGES_TIFF_SAMPLES_H
#define OSW_IO_IMAGES_TIFF_SAMPLES_H

#include <omnisweep/image.h>
#include <stdbool.h>

typedef struct osw_tiff_samples {
    int32_t bits;
    bool is_float;
    bool zero_is_white;
    bool darken_by_alpha;       /* which follows the colours */
    int32_t colours;            /* samples that give the colour: 1 or 3 */
    int32_t interleaved;        /* a pixel's samples in one plane */
    const uint16_t *palette[3]; /* red, green and blue, or NULL */
    int32_t palette_shift;      /* that leaves 8 bits */
} osw_tiff_samples;

/* Stores `count` pixels of one plane from (x, y) on. Planes must come in order. */
void osw_tiff_store_row(const osw_tiff_samples *samples, const uint8_t *row, int32_t plane,
                        int32_t x, int32_t y, int32_t count, const osw_image *image);

#endif
