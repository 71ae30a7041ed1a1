/* Changing the format of decoded images, which are tightly packed. */
#ifndef OSW_IO_IMAGES_CONVERT_H
#define OSW_IO_IMAGES_CONVERT_H

#include <omnisweep/image.h>

/* The largest finite sample of a float image, or 0. */
float osw_image_brightest(const osw_image *image);

/* Replaces the image with one of at least its channels and bits. Floats from 0 to `white` span
 * OSW_U16, and the rest are clipped. */
osw_status osw_image_promote(osw_image *image, int32_t channels, osw_type type, float white,
                             osw_error *error);

/* Replaces the image with a mask of this size: one channel of OSW_U8, from the brightest channel.
 */
osw_status osw_image_to_mask(osw_image *image, int32_t width, int32_t height, osw_error *error);

#endif
