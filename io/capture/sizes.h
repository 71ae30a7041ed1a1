/* Fitting a calibration to the size of the images. */
#ifndef OSW_IO_CAPTURE_SIZES_H
#define OSW_IO_CAPTURE_SIZES_H

#include <omnisweep/io.h>
#include <stdbool.h>

/* Whether one size is the other times some factor, but for rounding. */
bool osw_same_shape(int64_t width, int64_t height, int64_t other_width, int64_t other_height);

/* Whether the cameras' crops are separate parts of one picture, which each has in full. */
bool osw_crops_divide_picture(const osw_camera *cameras, int32_t count);

/* Scales the cameras, which lie side by side in the image, to its size. Those without a size take
 * it from the image. */
osw_status osw_fit_cameras(osw_camera *cameras, int32_t count, const osw_image *image,
                           const char *path, const osw_read_options *options, osw_error *error);

/* Refuses a pair without a calibration whose two images differ in size. */
osw_status osw_check_pair_sizes(const osw_image *images, const char *const *paths,
                                osw_error *error);

/* Turns a decoded picture into a mask of this size, unless it has another shape. */
osw_status osw_fit_mask(osw_image *mask, int32_t width, int32_t height, const char *path,
                        osw_error *error);

#endif
