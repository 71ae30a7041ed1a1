#include "cli/timed_stitcher.h"

#include "cli/signals.h"

#include <stdlib.h>

enum { RESULT_COUNT = 3 };

static osw_image *result_at(osw_stitch_outputs *results, int index) {
    osw_image *const images[RESULT_COUNT] = {&results->panorama, &results->distance,
                                             &results->confidence};
    return images[index];
}

static osw_status create_results(timed_stitcher *timed, const osw_stitch_options *options,
                                 osw_error *error) {
    const int32_t channels[RESULT_COUNT] = {options->channels, 1, 1};
    const osw_type types[RESULT_COUNT] = {options->type, OSW_F32, OSW_U8};
    timed->results.size = timed->device_results.size = sizeof timed->results;
    for (int i = 0; i < RESULT_COUNT; i++) {
        TRY(osw_image_create(timed->info.width, timed->info.height, channels[i], types[i],
                             result_at(&timed->results, i), error));
        if (timed->device.is_gpu) {
            TRY(osw_context_create_image(timed->context, timed->info.width, timed->info.height,
                                         channels[i], types[i],
                                         result_at(&timed->device_results, i), error));
        }
    }
    return OSW_OK;
}

osw_status timed_stitcher_create(timed_stitcher *timed, osw_context *context, const osw_rig *rig,
                                 const osw_stitch_options *options, int32_t repeat,
                                 cli_console *console) {
    osw_error *error = &console->error;
    *timed = (timed_stitcher){.context = context,
                              .device.size = sizeof timed->device,
                              .info.size = sizeof timed->info,
                              .repeat = repeat,
                              .times = calloc((size_t)repeat, sizeof *timed->times)};
    if (timed->times == NULL) {
        return FAIL(console, OSW_OUT_OF_MEMORY, "out of memory");
    }
    TRY(osw_context_describe(context, &timed->device, error));
    TRY(osw_stitcher_create(context, rig, options, &timed->stitcher, error));
    TRY(osw_stitcher_describe(timed->stitcher, &timed->info, error));
    for (int32_t i = 0; i < osw_rig_camera_count(rig) && timed->device.is_gpu; i++) {
        osw_camera camera = {.size = sizeof camera};
        TRY(osw_rig_get_camera(rig, i, &camera, error));
        TRY(osw_context_create_image(context, camera.width, camera.height, options->channels,
                                     options->type, &timed->device_images[i], error));
    }
    return create_results(timed, options, error);
}

void timed_stitcher_release(timed_stitcher *timed) {
    for (int i = 0; i < RESULT_COUNT; i++) {
        osw_image_free(result_at(&timed->results, i));
    }
    if (timed->device.is_gpu) {
        for (int i = 0; i < RESULT_COUNT; i++) {
            osw_context_free_image(timed->context, result_at(&timed->device_results, i));
        }
        for (int i = 0; i < OSW_MAX_STITCH_CAMERAS; i++) {
            osw_context_free_image(timed->context, &timed->device_images[i]);
        }
    }
    osw_stitcher_destroy(timed->stitcher);
    free(timed->times);
    *timed = (timed_stitcher){0};
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

static osw_status compute(timed_stitcher *timed, const osw_image *images,
                          const osw_stitch_outputs *results, cli_console *console) {
    for (int32_t i = 0; i < timed->repeat; i++) {
        TRY(check_stop(console));
        const double start = milliseconds_now();
        TRY(osw_stitcher_run(timed->stitcher, images, results, NULL, &console->error));
        TRY(osw_context_wait(timed->context, NULL, &console->error));
        timed->times[i] = milliseconds_now() - start;
    }
    qsort(timed->times, (size_t)timed->repeat, sizeof *timed->times, compare_times);
    timed->compute_ms +=
        (timed->times[(timed->repeat - 1) / 2] + timed->times[timed->repeat / 2]) / 2;
    return OSW_OK;
}

static osw_status upload(timed_stitcher *timed, const osw_frame *frame, osw_error *error) {
    const double start = milliseconds_now();
    for (int32_t i = 0; i < frame->image_count; i++) {
        TRY(osw_context_copy_image(timed->context, &frame->images[i], &timed->device_images[i],
                                   NULL, error));
    }
    TRY(osw_context_wait(timed->context, NULL, error));
    timed->upload_ms += milliseconds_now() - start;
    return OSW_OK;
}

static osw_status download(timed_stitcher *timed, osw_error *error) {
    const double start = milliseconds_now();
    for (int i = 0; i < RESULT_COUNT; i++) {
        TRY(osw_context_copy_image(timed->context, result_at(&timed->device_results, i),
                                   result_at(&timed->results, i), NULL, error));
    }
    timed->download_ms += milliseconds_now() - start;
    return OSW_OK;
}

osw_status timed_stitcher_run(timed_stitcher *timed, const osw_frame *frame, cli_console *console) {
    if (!timed->device.is_gpu) {
        return compute(timed, frame->images, &timed->results, console);
    }
    TRY(upload(timed, frame, &console->error));
    TRY(compute(timed, timed->device_images, &timed->device_results, console));
    return download(timed, &console->error);
}
