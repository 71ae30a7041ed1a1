/* bench_calls CAPTURE DEVICE: the microseconds for which a small stitch, and then a small pair,
 * hold the calling thread. bench/calls.py times the same from Python. */
#include "base/clock.h"
#include "base/error.h"
#include "base/median.h"

#include <omnisweep/io.h>
#include <stdio.h>

enum { CALLS = 300, WIDTH = 16, DISPARITIES = 16 };

typedef struct bench {
    osw_context *context;
    osw_image images[OSW_MAX_STITCH_CAMERAS];
    osw_stitcher *stitcher;
    osw_stitch_outputs stitched;
    osw_stereo *stereo;
    osw_stereo_outputs matched;
} bench;

static osw_status load(bench *b, const char *folder, const osw_rig **rig, osw_error *error) {
    osw_capture *capture;
    osw_frame frame = {.size = sizeof frame};
    OSW_TRY(osw_capture_open(&folder, 1, NULL, 0, NULL, &capture, error));
    OSW_TRY(osw_capture_read(capture, 0, &frame, error));
    for (int32_t i = 0; i < frame.image_count && i < OSW_MAX_STITCH_CAMERAS; i++) {
        const osw_image *image = &frame.images[i];
        OSW_TRY(osw_context_create_image(b->context, image->width, image->height, 3, OSW_U8,
                                         &b->images[i], error));
        OSW_TRY(osw_context_copy_image(b->context, image, &b->images[i], NULL, error));
    }
    *rig = osw_capture_rig(capture);
    return OSW_OK;
}

static osw_status plan(bench *b, const osw_rig *rig, osw_error *error) {
    osw_context *context = b->context;
    const osw_stitch_options stitch = {.size = sizeof stitch, .width = WIDTH};
    OSW_TRY(osw_stitcher_create(context, rig, &stitch, &b->stitcher, error));
    osw_stitch_outputs *out = &b->stitched;
    out->size = sizeof *out;
    OSW_TRY(osw_context_create_image(context, WIDTH, WIDTH / 2, 3, OSW_U8, &out->panorama, error));
    OSW_TRY(osw_context_create_image(context, WIDTH, WIDTH / 2, 1, OSW_F32, &out->distance, error));
    OSW_TRY(
        osw_context_create_image(context, WIDTH, WIDTH / 2, 1, OSW_U8, &out->confidence, error));

    const int32_t width = b->images[0].width;
    const int32_t height = b->images[0].height;
    const osw_stereo_options pair = {.size = sizeof pair,
                                     .width = width,
                                     .height = height,
                                     .channels = 3,
                                     .disparities = DISPARITIES};
    OSW_TRY(osw_stereo_create(context, &pair, &b->stereo, error));
    b->matched.size = sizeof b->matched;
    OSW_TRY(
        osw_context_create_image(context, width, height, 1, OSW_F32, &b->matched.disparity, error));
    return osw_context_create_image(context, width, height, 1, OSW_U8, &b->matched.confidence,
                                    error);
}

static osw_status measure(const char *folder, const char *device, osw_error *error) {
    static bench b;
    const osw_context_options options = {.size = sizeof options, .threads = 1, .device = device};
    const osw_rig *rig;
    OSW_TRY(osw_context_create(&options, &b.context, error));
    OSW_TRY(load(&b, folder, &rig, error));
    OSW_TRY(plan(&b, rig, error));
    for (int is_pair = 0; is_pair < 2; is_pair++) {
        double times[CALLS];
        for (int i = 0; i < CALLS; i++) {
            OSW_TRY(osw_context_wait(b.context, NULL, error));
            const double start = osw_seconds();
            OSW_TRY(is_pair ? osw_stereo_run(b.stereo, b.images, NULL, &b.matched, NULL, error)
                            : osw_stitcher_run(b.stitcher, b.images, &b.stitched, NULL, error));
            times[i] = 1e6 * (osw_seconds() - start);
        }
        printf("%.2f\n", osw_median_of(times, CALLS));
    }
    return OSW_OK;
}

int main(int count, char **arguments) {
    osw_error error = {"usage: bench_calls CAPTURE DEVICE"};
    if (count != 3 || measure(arguments[1], arguments[2], &error) != OSW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
