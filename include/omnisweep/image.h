/* Images: strided views of memory that the caller owns. */
#ifndef OMNISWEEP_IMAGE_H
#define OMNISWEEP_IMAGE_H

#include <omnisweep/status.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSW_MAX_IMAGE_SIDE 32768

typedef enum osw_type { OSW_U8 = 0, OSW_U16 = 1, OSW_F32 = 2 } osw_type;

typedef enum osw_memory { OSW_HOST = 0, OSW_DEVICE = 1 } osw_memory;

/* Channels are interleaved, and colour is RGB. `data` and `stride` are multiples of the size of
 * one sample. An optional image is left out with a NULL pointer or NULL `data`. */
typedef struct osw_image {
    void *data;
    int64_t stride; /* bytes from one row to the next; at least a row's length */
    int32_t width;
    int32_t height;
    int32_t channels;
    osw_type type;
    osw_memory memory;
    int32_t reserved; /* zero */
} osw_image;

/* Allocates a zeroed, tightly packed host image. Release it with osw_image_free. */
OSW_API osw_status osw_image_create(int32_t width, int32_t height, int32_t channels, osw_type type,
                                    osw_image *image, osw_error *error);

/* Frees an image that this library allocated and zeroes the struct. Zeroed structs are fine. */
OSW_API void osw_image_free(osw_image *image);

#ifdef __cplusplus
}
#endif
#endif
