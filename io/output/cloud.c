/* A binary PLY file of the measured points, in the rig's frame. */
#include "io/output/stitch_files.h"

#include "base/memory.h"
#include "io/images/codecs.h"

#include <math.h>
#include <string.h>

enum { POINT_BYTES = 3 * sizeof(float) + 3 };

typedef struct angle {
    double sine;
    double cosine;
} angle;

/* NaN for a point that is unknown, infinitely far or only guessed. */
static float measured_distance(const osw_stitch_outputs *images, int32_t x, int32_t y) {
    const float distance = ((const float *)osw_image_row(&images->distance, y))[x];
    const uint8_t confidence = ((const uint8_t *)osw_image_row(&images->confidence, y))[x];
    return confidence > 0 && isfinite(distance) ? distance : NAN;
}

static void put_header(osw_staged *file, const osw_stitch_outputs *images) {
    long long count = 0;
    for (int32_t y = 0; y < images->distance.height; y++) {
        for (int32_t x = 0; x < images->distance.width; x++) {
            count += !isnan(measured_distance(images, x, y));
        }
    }
    char header[320];
    (void)snprintf(header, sizeof header,
                   "ply\nformat binary_%s_endian 1.0\n"
                   "comment metres, in the calibration's frame\n"
                   "element vertex %lld\n"
                   "property float x\nproperty float y\nproperty float z\n"
                   "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                   "end_header\n",
                   OSW_LITTLE_ENDIAN ? "little" : "big", count);
    osw_staged_put_text(file, header);
}

static void put_row(osw_staged *file, const osw_stitched *stitched, int32_t y,
                    const angle *longitudes, uint8_t *points) {
    const osw_stitch_outputs *images = &stitched->images;
    const double radians = M_PI * ((y + 0.5) / images->distance.height - 0.5);
    const angle latitude = {sin(radians), cos(radians)};
    uint8_t *next = points;
    for (int32_t x = 0; x < images->distance.width; x++) {
        const float distance = measured_distance(images, x, y);
        if (isnan(distance)) {
            continue;
        }
        const double seen[3] = {latitude.cosine * longitudes[x].sine, latitude.sine,
                                latitude.cosine * longitudes[x].cosine};
        float point[3];
        for (size_t i = 0; i < 3; i++) {
            const double *axis = stitched->viewpoint->rotation + 3 * i;
            const double along = axis[0] * seen[0] + axis[1] * seen[1] + axis[2] * seen[2];
            point[i] = (float)(stitched->viewpoint->position[i] + distance * along);
        }
        memcpy(next, point, sizeof point);
        osw_panorama_colour(&images->panorama, x, y, next + sizeof point);
        next += POINT_BYTES;
    }
    osw_staged_put(file, points, (size_t)(next - points));
}

osw_status osw_cloud_encode(osw_staged *file, const void *content, osw_error *error) {
    const osw_stitched *stitched = content;
    const int32_t width = stitched->images.distance.width;
    angle *longitudes = osw_allocate((size_t)width, sizeof *longitudes + POINT_BYTES);
    if (longitudes == NULL) {
        return OSW_NO_MEMORY(error);
    }
    for (int32_t x = 0; x < width; x++) {
        const double radians = 2 * M_PI * ((x + 0.5) / width - 0.5);
        longitudes[x] = (angle){sin(radians), cos(radians)};
    }
    put_header(file, &stitched->images);
    for (int32_t y = 0; y < stitched->images.distance.height; y++) {
        put_row(file, stitched, y, longitudes, (uint8_t *)(longitudes + width));
    }
    osw_free(longitudes);
    return OSW_OK;
}
