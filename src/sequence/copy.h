/* Copies between host images, faster than one core can. */
#ifndef OSW_SEQUENCE_COPY_H
#define OSW_SEQUENCE_COPY_H

#include <omnisweep/context.h>

/* Refuses an image that is not in host memory, or not of `shape`'s size, channels and type. */
osw_status osw_check_host_image(const osw_image *image, const char *name, const osw_image *shape,
                                osw_error *error);

/* `count` checked images to as many others, which do not overlap them. */
void osw_copy_host_images(const osw_context *context, const osw_image *from, const osw_image *to,
                          int32_t count);

#endif
