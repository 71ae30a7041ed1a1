/* Host images of any type, sample by sample. */
#ifndef OSW_TESTS_SUPPORT_PIXELS_H
#define OSW_TESTS_SUPPORT_PIXELS_H

#include <omnisweep/context.h>
#include <stdbool.h>

osw_image blank_image(int32_t width, int32_t height, int32_t channels, osw_type type);

/* In the context's own memory, with any content. */
osw_image image_on(osw_context *context, int32_t width, int32_t height, int32_t channels,
                   osw_type type);

/* On the type's own scale. Integers are rounded and clamped when set. */
double sample_at(const osw_image *image, int32_t x, int32_t y, int32_t channel);
void set_sample(const osw_image *image, int32_t x, int32_t y, int32_t channel, double value);
void fill_samples(const osw_image *image, double value);

/* Compares shapes and bytes, whatever the strides. */
bool same_pixels(const osw_image *a, const osw_image *b);

/* The largest difference between two images' samples. */
double largest_difference(const osw_image *a, const osw_image *b);

#endif
