/* Checking and addressing callers' images. */
#ifndef OSW_BASE_IMAGE_H
#define OSW_BASE_IMAGE_H

#include <omnisweep/image.h>
#include <stdbool.h>
#include <stddef.h>

static inline size_t osw_type_size(osw_type type) {
    return type == OSW_U8 ? 1 : type == OSW_U16 ? 2 : 4;
}

static inline bool osw_image_given(const osw_image *image) {
    return image != NULL && image->data != NULL;
}

static inline size_t osw_image_row_bytes(const osw_image *image) {
    return (size_t)image->width * (size_t)image->channels * osw_type_size(image->type);
}

static inline void *osw_image_row(const osw_image *image, int32_t y) {
    return (char *)image->data + y * image->stride;
}

/* A tightly packed host image without its `data`. Refuses a shape that no image can have. */
osw_status osw_image_layout(int32_t width, int32_t height, int32_t channels, osw_type type,
                            osw_image *image, osw_error *error);

/* Refuses an image that is missing, malformed (stride, alignment, memory, more than 2 GiB) or not
 * of this shape, saying what `name` is and what it should be. */
osw_status osw_image_check(const osw_image *image, const char *name, int32_t width, int32_t height,
                           int32_t channels, osw_type type, osw_error *error);

/* The same, for an image that the host itself reads or writes. */
osw_status osw_host_image_check(const osw_image *image, const char *name, int32_t width,
                                int32_t height, int32_t channels, osw_type type, osw_error *error);

#endif
