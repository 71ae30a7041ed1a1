/* Lets kernels use a caller's image wherever it is: on a GPU, host images pass through a buffer. */
#ifndef OSW_DEVICE_STAGING_H
#define OSW_DEVICE_STAGING_H

#include "device/device.h"

/* For 1 or 3 channels of OSW_U8 or OSW_U16. */
static inline osw_format osw_format_of(int32_t channels, osw_type type) {
    const bool wide = type == OSW_U16;
    return channels == 1 ? (wide ? OSW_GREY16 : OSW_GREY8) : (wide ? OSW_RGB16 : OSW_RGB8);
}

/* Room for one image; NULL on the CPU, which needs none. */
void *osw_staging_create(osw_arena *arena, size_t bytes);

/* The same for just this image, and NULL too if it is on the device. */
void *osw_staging_for(osw_arena *arena, const osw_image *image);

/* osw_image_check, and that the context can reach the image. */
osw_status osw_staging_check(const osw_context *context, const osw_image *image, const char *name,
                             int32_t width, int32_t height, int32_t channels, osw_type type,
                             osw_error *error);

/* An image that is not given becomes a picture with no data. */
osw_picture osw_stage_input(osw_queue *queue, const osw_image *image, void *staging);
osw_picture osw_stage_output(const osw_image *image, void *staging);
void osw_deliver_output(osw_queue *queue, const osw_image *image, void *staging);

#endif
