/* A number that tells captures apart. It leaves out folders, dates, sizes and later frames'
 * content, so it survives copying the capture and replacing a corrupt frame or a truncated video.
 */
#include "io/capture/capture.h"

#include "base/image.h"

#include <math.h>
#include <string.h>

enum { SAMPLED_ROWS = 64 };

/* FNV-1a. */
static void add_bytes(uint64_t *hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *hash = (*hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    }
}

static void add_number(uint64_t *hash, int64_t number) { add_bytes(hash, &number, sizeof number); }

void osw_fingerprint_image(uint64_t *hash, const osw_image *image) {
    add_number(hash, image->height);
    for (int32_t y = 0; y < image->height; y += 1 + image->height / SAMPLED_ROWS) {
        add_bytes(hash, osw_image_row(image, y), osw_image_row_bytes(image));
    }
}

/* Rounded, which hides the last bits of an imported calibration's sines and cosines. */
static void add_reals(uint64_t *hash, const double *values, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        const double value = round(ldexp(values[i], 30)) + 0.0; /* which is never -0 */
        add_bytes(hash, &value, sizeof value);
    }
}

static void add_camera(uint64_t *hash, const osw_camera *camera) {
    add_number(hash, camera->model);
    add_number(hash, camera->crop_shape);
    add_reals(hash, camera->parameters, camera->parameter_count);
    add_reals(hash, camera->crop, 4);
    add_reals(hash, camera->skew, 2);
    add_reals(hash, &camera->fov, 1);
    add_reals(hash, camera->pose.position, 3);
    add_reals(hash, camera->pose.rotation, 9);
}

static void add_feed(uint64_t *hash, const osw_capture *capture, int32_t track) {
    const osw_feed *feed = &capture->feeds[track];
    const osw_packed *frames = &capture->layout.tracks[track].frames;
    add_number(hash, feed->pairing.frames);
    add_bytes(hash, feed->picks.list.bytes, feed->picks.list.length);
    for (int32_t i = 0; feed->decoder == NULL && i < frames->count; i++) {
        char path[OSW_PATH_SIZE];
        const char *name = osw_path_name(osw_packed_path(frames, i, path));
        add_bytes(hash, name, strlen(name) + 1);
    }
}

void osw_finish_fingerprint(osw_capture *capture) {
    uint64_t *hash = &capture->info.fingerprint;
    add_number(hash, capture->first_frame);
    add_number(hash, capture->info.frame_count);
    for (int32_t i = 0; i < capture->feed_count; i++) {
        add_feed(hash, capture, i);
    }
    for (int32_t i = 0; i < capture->camera_count; i++) {
        add_camera(hash, &capture->cameras[i]);
        osw_fingerprint_image(hash, &capture->views[i]);
    }
}
