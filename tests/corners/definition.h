/* The published method, word for word and in doubles, and pictures to try it on. */
#ifndef OSW_TESTS_CORNERS_DEFINITION_H
#define OSW_TESTS_CORNERS_DEFINITION_H

#include <omnisweep/corners.h>

/* On OSW_F32 responses, which are zero beyond their edges. */
double defined_measure(const osw_image *responses, int32_t count, int32_t window, double epsilon,
                       int32_t x, int32_t y);

/* On an 8-bit grey picture, in the order of rows. Returns how many. */
int32_t defined_corners(const osw_image *picture, osw_corner *corners, int32_t capacity);

/* From 0 to 1, and the same for the same numbers. */
double hashed(int32_t a, int32_t b, int32_t c);

typedef struct tiling {
    int32_t width;
    int32_t height;
    double shift_x;
    double shift_y;
    double contrast; /* from the darkest tile to the lightest */
    double blur;     /* pixels */
} tiling;

/* Slanted tiles of random greys, as 8-bit grey. */
osw_image draw_tiles(tiling tiles);

#endif
