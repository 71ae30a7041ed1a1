/* The files that are worked out from a stitch's images. */
#ifndef OSW_IO_OUTPUT_STITCH_FILES_H
#define OSW_IO_OUTPUT_STITCH_FILES_H

#include "base/image.h"
#include "io/files/staged.h"

#include <omnisweep/stitch.h>

typedef struct osw_stitched {
    osw_stitch_outputs images;
    const osw_pose *viewpoint;
} osw_stitched;

/* Each encodes an osw_stitched. */
osw_encoder osw_preview_encode;
osw_encoder osw_cloud_encode;

/* A pixel of a panorama of any format, as 8-bit RGB. */
static inline void osw_panorama_colour(const osw_image *panorama, int32_t x, int32_t y,
                                       uint8_t colour[3]) {
    const void *row = osw_image_row(panorama, y);
    for (int32_t c = 0; c < 3; c++) {
        const int32_t at = panorama->channels == 3 ? 3 * x + c : x;
        colour[c] = panorama->type == OSW_U8 ? ((const uint8_t *)row)[at]
                                             : (uint8_t)(((const uint16_t *)row)[at] >> 8);
    }
}

#endif
