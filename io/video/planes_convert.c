/* Planes to pixels, with chroma interpolated linearly. The loops are left to the compiler's
 * vectors. They only add and multiply floats, so every CPU gives the same bytes. */
#include "io/video/planes.h"

#include "base/image.h"

#include <string.h>

enum { RUN = 256 }; /* pixels at a time */

#define INLINE static inline __attribute__((always_inline))

INLINE float sample_at(const void *plane, ptrdiff_t index, bool deep) {
    return deep ? ((const uint16_t *)plane)[index] : ((const uint8_t *)plane)[index];
}

INLINE int32_t clamped(int32_t value, int32_t most) {
    value = value > 0 ? value : 0;
    return value < most ? value : most;
}

/* Fills `out` from column `x` rounded down to an even one, and returns the place of `x` in it. */
INLINE const float *enlarge(const osw_planes *planes, const void *bytes, int plane, int32_t x,
                            int32_t y, int32_t count, float *restrict out, bool deep) {
    const bool across = planes->halved[0];
    const bool down = planes->halved[1];
    const int32_t width = (planes->width + across) >> across;
    const int32_t height = (planes->height + down) >> down;
    const ptrdiff_t start =
        (ptrdiff_t)planes->width * planes->height + (ptrdiff_t)(plane - 1) * width * height;
    const int32_t other = clamped((y >> down) + (y % 2 != 0 ? 1 : -1), height - 1);
    const float far = !down ? 0 : planes->centred[1] ? 0.25F : 0.5F * (float)(y % 2);
    const ptrdiff_t rows[2] = {start + (ptrdiff_t)(y >> down) * width,
                               start + (ptrdiff_t)other * width};

    /* The columns that the run covers, and one more on each side. */
    float blend[RUN + 4];
    const int32_t first = x >> across;
    const int32_t columns = ((x + count - 1) >> across) - first + 1;
    float *to = across ? blend + 1 : out;
    for (ptrdiff_t i = 0; i < columns; i++) {
        to[i] = (1 - far) * sample_at(bytes, rows[0] + first + i, deep) +
                far * sample_at(bytes, rows[1] + first + i, deep);
    }
    if (!across) {
        return out;
    }
    for (int32_t i = -1; i <= columns; i += columns + 1) {
        const int32_t column = clamped(first + i, width - 1);
        to[i] = (1 - far) * sample_at(bytes, rows[0] + column, deep) +
                far * sample_at(bytes, rows[1] + column, deep);
    }
    const float before = planes->centred[0] ? 0.25F : 0;
    const float after = planes->centred[0] ? 0.25F : 0.5F;
    for (ptrdiff_t i = 0; i < columns; i++) {
        out[2 * i] = (1 - before) * to[i] + before * to[i - 1];
        out[2 * i + 1] = (1 - after) * to[i] + after * to[i + 1];
    }
    return out + x % 2;
}

INLINE uint32_t level(float value, bool deep) {
    return (uint32_t)clamped((int32_t)value, deep ? UINT16_MAX : UINT8_MAX);
}

INLINE void convert_run(const osw_planes *planes, const void *restrict bytes, int32_t x, int32_t y,
                        int32_t count, void *restrict out, bool deep) {
    const ptrdiff_t start = (ptrdiff_t)y * planes->width + x;
    const float(*w)[4] = planes->weights;
    if (planes->channels == 1) {
        for (ptrdiff_t i = 0; i < count; i++) {
            const uint32_t grey =
                level(w[0][0] * sample_at(bytes, start + i, deep) + w[0][3], deep);
            if (deep) {
                ((uint16_t *)out)[i] = (uint16_t)grey;
            } else {
                ((uint8_t *)out)[i] = (uint8_t)grey;
            }
        }
        return;
    }
    float enlarged[2][RUN + 2];
    const float *second = enlarge(planes, bytes, 1, x, y, count, enlarged[0], deep);
    const float *third = enlarge(planes, bytes, 2, x, y, count, enlarged[1], deep);
    /* Pixels of four samples suit vectors, and each store's spare one is then written over. */
    const size_t sample_bytes = deep ? 2 : 1;
    uint32_t padded[2 * RUN];
    for (ptrdiff_t i = 0; i < count; i++) {
        const float first = sample_at(bytes, start + i, deep);
        uint32_t colours[3];
        for (int c = 0; c < 3; c++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all are filled */
            const float sum = w[c][0] * first + w[c][1] * second[i] + w[c][2] * third[i];
            colours[c] = level(sum + w[c][3], deep);
        }
        if (deep) {
            padded[2 * i] = colours[0] | colours[1] << 16;
            padded[2 * i + 1] = colours[2];
        } else {
            padded[i] = colours[0] | colours[1] << 8 | colours[2] << 16;
        }
    }
    const size_t last = (size_t)count - 1;
#pragma GCC unroll 8
    for (size_t i = 0; i < last; i++) {
        memcpy((char *)out + 3 * sample_bytes * i, padded + sample_bytes * i, 4 * sample_bytes);
    }
    memcpy((char *)out + 3 * sample_bytes * last, padded + sample_bytes * last, 3 * sample_bytes);
}

INLINE void convert_row(const osw_planes *shared, const void *bytes, int32_t left, int32_t y,
                        const osw_image *image) {
    const osw_planes planes = *shared; /* which no store can then change */
    const size_t pixel_bytes = (size_t)planes.channels * osw_type_size(planes.type);
    for (int32_t x = 0; x < image->width; x += RUN) {
        const int32_t count = image->width - x < RUN ? image->width - x : RUN;
        void *out = (char *)osw_image_row(image, y) + (size_t)x * pixel_bytes;
        if (planes.type == OSW_U16) {
            convert_run(&planes, bytes, left + x, y, count, out, true);
        } else {
            convert_run(&planes, bytes, left + x, y, count, out, false);
        }
    }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void convert_row_avx2(const osw_planes *planes,
                                                             const void *bytes, int32_t left,
                                                             int32_t y, const osw_image *image) {
    convert_row(planes, bytes, left, y, image);
}
#endif

void osw_planes_convert(const osw_planes *planes, const void *bytes, int32_t left, int32_t top,
                        int32_t bottom, const osw_image *image) {
    for (int32_t y = top; y < bottom; y++) {
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx2")) {
            convert_row_avx2(planes, bytes, left, y, image);
            continue;
        }
#endif
        convert_row(planes, bytes, left, y, image);
    }
}
