/* bench_video CAPTURE DEVICE WIDTH DEPTH_SCALE RESULTS FRAMES: stitches the capture's frames round
 * and round through a sequence, and prints one JSON object. Images start in ordinary host memory,
 * and a second thread copies the results to ordinary host memory. RESULTS is a sum of osw_result.
 */
#include "base/clock.h"
#include "base/error.h"
#include "device/context.h"

#include <dlfcn.h>
#include <omnisweep/io.h>
#include <omnisweep/sequence.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHOTS = 4, WARM_FRAMES = 10, RESULTS = 3 };

typedef struct bench {
    osw_context *context;
    osw_sequence *sequence;
    osw_image shots[MOST_SHOTS][OSW_MAX_STITCH_CAMERAS];
    int32_t shot_count;
    osw_image kept[RESULTS];
    int64_t frames;
    double warm_at;
    osw_status status; /* the consumer's */
    osw_error error;
} bench;

static osw_status load(bench *b, osw_capture *capture, osw_error *error) {
    osw_capture_info info = {.size = sizeof info};
    OSW_TRY(osw_capture_describe(capture, &info, error));
    for (; b->shot_count < MOST_SHOTS && b->shot_count < info.frame_count; b->shot_count++) {
        osw_frame frame = {.size = sizeof frame};
        OSW_TRY(osw_capture_read(capture, b->shot_count, &frame, error));
        for (int32_t i = 0; i < frame.image_count && i < OSW_MAX_STITCH_CAMERAS; i++) {
            const osw_image *image = &frame.images[i];
            osw_image *copy = &b->shots[b->shot_count][i];
            OSW_TRY(osw_image_create(image->width, image->height, 3, OSW_U8, copy, error));
            OSW_TRY(osw_context_copy_image(b->context, image, copy, NULL, error));
        }
    }
    return OSW_OK;
}

static osw_status keep(bench *b, const osw_image *result, osw_image *kept) {
    if (result->data != NULL && kept->data == NULL) {
        OSW_TRY(osw_image_create(result->width, result->height, result->channels, result->type,
                                 kept, &b->error));
    }
    return result->data != NULL ? osw_sequence_copy(b->sequence, result, kept, &b->error) : OSW_OK;
}

static osw_status keep_all(bench *b) {
    for (;;) {
        const osw_sequence_frame *frame = NULL;
        OSW_TRY(osw_sequence_take(b->sequence, &frame, &b->error));
        if (frame == NULL) {
            return OSW_OK;
        }
        OSW_TRY(keep(b, &frame->panorama, &b->kept[0]));
        OSW_TRY(keep(b, &frame->distance, &b->kept[1]));
        OSW_TRY(keep(b, &frame->confidence, &b->kept[2]));
        b->warm_at = frame->index == WARM_FRAMES - 1 ? osw_seconds() : b->warm_at;
        OSW_TRY(osw_sequence_release(b->sequence, frame, &b->error));
    }
}

static void *consume(void *argument) {
    bench *b = argument;
    b->status = keep_all(b);
    osw_sequence_cancel(b->sequence);
    return NULL;
}

static osw_status produce(const bench *b, osw_error *error) {
    for (int64_t n = 0; n < WARM_FRAMES + b->frames; n++) {
        const osw_sequence_frame *frame = NULL;
        OSW_TRY(osw_sequence_borrow(b->sequence, &frame, error));
        if (frame != NULL) {
            OSW_TRY(osw_sequence_submit(b->sequence, frame, b->shots[n % b->shot_count], 1, error));
        }
    }
    return OSW_OK;
}

/* getrusage would count what the parent process held at the fork. */
static double host_megabytes(void) {
    static const char peak[] = "VmHWM:";
    double kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status != NULL && fgets(line, sizeof line, status) != NULL;) {
        kibibytes += strncmp(line, peak, strlen(peak)) == 0 ? strtod(line + strlen(peak), NULL) : 0;
    }
    if (status != NULL) {
        fclose(status);
    }
    return 1024e-6 * kibibytes;
}

/* On the whole card, so nothing else should be using it. */
static double gpu_megabytes(const osw_gpu *gpu) {
    size_t available = 0;
    size_t total = 0;
    if (gpu != NULL && osw_gpu_enter(gpu, NULL) == OSW_OK) {
        int (*ask)(size_t *, size_t *) = NULL;
        *(void **)&ask = dlsym(gpu->cuda.library, "cuMemGetInfo_v2");
        if (ask != NULL) {
            ask(&available, &total);
        }
        osw_gpu_leave(gpu);
    }
    return 1e-6 * (double)(total - available);
}

static osw_status run(bench *b, double depth_scale, osw_error *error) {
    pthread_t consumer;
    if (pthread_create(&consumer, NULL, consume, b) != 0) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "no thread could be started");
    }
    const osw_status status = produce(b, error);
    osw_sequence_end(b->sequence);
    pthread_join(consumer, NULL);
    const double seconds = osw_seconds() - b->warm_at;
    OSW_TRY(b->status == OSW_OK ? status : OSW_FAIL(error, b->status, "%s", b->error.message));

    osw_sequence_info info = {.size = sizeof info};
    OSW_TRY(osw_sequence_describe(b->sequence, &info, error));
    const double ms = 1e3 / (double)info.frames;
    printf("{\"rate\": %.1f, \"copy_ms\": %.2f, \"upload_ms\": %.2f, \"compute_ms\": %.2f, "
           "\"download_ms\": %.2f, \"depth_scale\": %g, \"host_mb\": %.2f, \"gpu_mb\": %.2f}\n",
           (double)b->frames / seconds, ms * info.copy_seconds, ms * info.upload_seconds,
           ms * info.compute_seconds, ms * info.download_seconds, depth_scale, host_megabytes(),
           gpu_megabytes(b->context->gpu));
    return OSW_OK;
}

static osw_status measure(char **arguments, osw_error *error) {
    static bench b;
    const char *folder = arguments[1];
    const osw_context_options device = {.size = sizeof device, .device = arguments[2]};
    const osw_stitch_options stitch = {.size = sizeof stitch,
                                       .width = (int32_t)strtol(arguments[3], NULL, 10),
                                       .depth_scale = strtod(arguments[4], NULL)};
    osw_sequence_options options = {.size = sizeof options,
                                    .results = (int32_t)strtol(arguments[5], NULL, 10)};
    b.frames = strtol(arguments[6], NULL, 10);
    osw_capture *capture;
    osw_stitch_info info = {.size = sizeof info};
    OSW_TRY(osw_context_create(&device, &b.context, error));
    OSW_TRY(osw_capture_open(&folder, 1, NULL, 0, NULL, &capture, error));
    OSW_TRY(load(&b, capture, error));
    OSW_TRY(osw_stitcher_create(b.context, osw_capture_rig(capture), &stitch, &options.stitcher,
                                error));
    OSW_TRY(osw_stitcher_describe(options.stitcher, &info, error));
    OSW_TRY(osw_sequence_create(&options, &b.sequence, error));
    return run(&b, info.depth_scale, error);
}

int main(int count, char **arguments) {
    osw_error error = {"usage: bench_video CAPTURE DEVICE WIDTH DEPTH_SCALE RESULTS FRAMES"};
    if (count != 7 || measure(arguments, &error) != OSW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
