/* Where a frame's time goes: bench_stages CAPTURE [DEVICE [THREADS [QUALITY]]]. */
#include "base/clock.h"
#include "base/error.h"
#include "base/median.h"
#include "device/device.h"

#include <omnisweep/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 15 };

typedef struct workload {
    osw_context *context;
    osw_capture *capture;
    osw_stitcher *stitcher;
    osw_image images[OSW_CAMERAS];
    osw_stitch_outputs outputs;
    double plan_seconds;
} workload;

static osw_status load(workload *work, const char *path, osw_stitch_options options,
                       osw_error *error) {
    osw_frame frame = {.size = sizeof frame};
    OSW_TRY(osw_capture_open(&path, 1, NULL, 0, NULL, &work->capture, error));
    OSW_TRY(osw_capture_read(work->capture, 0, &frame, error));
    options.channels = frame.images[0].channels;
    options.type = frame.images[0].type;
    const double start = osw_seconds();
    OSW_TRY(osw_stitcher_create(work->context, osw_capture_rig(work->capture), &options,
                                &work->stitcher, error));
    work->plan_seconds = osw_seconds() - start;
    for (int32_t i = 0; i < frame.image_count; i++) {
        const osw_image *image = &frame.images[i];
        OSW_TRY(osw_context_create_image(work->context, image->width, image->height,
                                         image->channels, image->type, &work->images[i], error));
        OSW_TRY(osw_context_copy_image(work->context, image, &work->images[i], NULL, error));
    }
    osw_stitch_outputs *out = &work->outputs;
    const int32_t width = options.width;
    out->size = sizeof *out;
    OSW_TRY(osw_context_create_image(work->context, width, width / 2, options.channels,
                                     options.type, &out->panorama, error));
    OSW_TRY(osw_context_create_image(work->context, width, width / 2, 1, OSW_F32, &out->distance,
                                     error));
    return osw_context_create_image(work->context, width, width / 2, 1, OSW_U8, &out->confidence,
                                    error);
}

static double median_ms(double seconds[RUNS]) {
    qsort(seconds, RUNS, sizeof *seconds, osw_ascending);
    return 1000 * seconds[RUNS / 2];
}

static osw_status run(workload *work, osw_profile *profile, osw_error *error) {
    osw_context_set_profile(work->context, profile);
    OSW_TRY(osw_stitcher_run(work->stitcher, work->images, &work->outputs, NULL, error));
    return osw_context_wait(work->context, NULL, error);
}

static osw_status measure(workload *work, osw_error *error) {
    double whole[RUNS];
    double stages[OSW_OP_COUNT][RUNS];
    OSW_TRY(run(work, NULL, error));
    for (int32_t i = 0; i < RUNS; i++) {
        osw_profile profile = {0};
        OSW_TRY(run(work, &profile, error));
        for (int32_t op = 0; op < OSW_OP_COUNT; op++) {
            stages[op][i] = profile.seconds[op];
        }
        const double start = osw_seconds();
        OSW_TRY(run(work, NULL, error));
        whole[i] = osw_seconds() - start;
    }
    for (int32_t op = 0; op < OSW_OP_COUNT; op++) {
        if (median_ms(stages[op]) > 0) {
            printf("%-12s %8.3f ms\n", osw_operations[op].name, median_ms(stages[op]));
        }
    }
    printf("%-12s %8.3f ms\n%-12s %8.3f ms\n", "frame", median_ms(whole), "plan",
           1000 * work->plan_seconds);
    return OSW_OK;
}

int main(int count, char **words) {
    if (count < 2) {
        fprintf(stderr, "usage: bench_stages CAPTURE [DEVICE [THREADS [QUALITY]]]\n");
        return 2;
    }
    const osw_context_options device = {.size = sizeof device,
                                        .device = count > 2 ? words[2] : NULL,
                                        .threads = count > 3 ? strtol(words[3], NULL, 10) : 0};
    const char *quality = count > 4 ? words[4] : "balanced";
    const osw_stitch_options options = {.size = sizeof options,
                                        .width = 2048,
                                        .quality = strcmp(quality, "fast") == 0 ? OSW_QUALITY_FAST
                                                   : strcmp(quality, "best") == 0
                                                       ? OSW_QUALITY_BEST
                                                       : OSW_QUALITY_BALANCED};
    workload work = {0};
    osw_error error;
    const bool done = osw_context_create(&device, &work.context, &error) == OSW_OK &&
                      load(&work, words[1], options, &error) == OSW_OK &&
                      measure(&work, &error) == OSW_OK;
    if (!done) {
        fprintf(stderr, "bench_stages: %s\n", error.message);
    }
    for (int32_t i = 0; i < OSW_CAMERAS; i++) {
        osw_context_free_image(work.context, &work.images[i]);
    }
    osw_context_free_image(work.context, &work.outputs.panorama);
    osw_context_free_image(work.context, &work.outputs.distance);
    osw_context_free_image(work.context, &work.outputs.confidence);
    osw_stitcher_destroy(work.stitcher);
    osw_capture_destroy(work.capture);
    osw_context_destroy(work.context);
    return done ? 0 : 1;
}
