/* bench_encoding FILE WIDTH FRAMES: the rate at which a simulated panorama is written as a video,
 * against one ffmpeg that is given the same frames, already converted, and the same settings. */
#include "base/clock.h"
#include "io/video/write/coding.h"

#include <omnisweep/simulate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { PICTURES = 4 };

typedef struct bench {
    const char *path;
    osw_video_options coding;
    osw_image pictures[PICTURES];
    uint8_t *raw[PICTURES];
} bench;

static osw_status render(bench *b, osw_error *error) {
    const osw_context_options cpu = {.size = sizeof cpu, .device = "cpu"};
    const osw_scene_options options = {.size = sizeof options, .moving_objects = 4};
    osw_context *context = NULL;
    osw_scene *scene = NULL;
    OSW_TRY(osw_context_create(&cpu, &context, error));
    OSW_TRY(osw_scene_create(context, &options, &scene, error));
    for (int32_t i = 0; i < PICTURES; i++) {
        const osw_pose pose = {.position = {0.02 * i}, .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
        OSW_TRY(
            osw_image_create(b->coding.width, b->coding.height, 3, OSW_U8, &b->pictures[i], error));
        OSW_TRY(osw_scene_render_panorama(scene, &pose, i, &b->pictures[i], NULL, error));
        b->raw[i] = malloc(osw_raw_frame_size(&b->coding));
        if (b->raw[i] == NULL) {
            return OSW_NO_MEMORY(error);
        }
        osw_pack_raw_frame(&b->coding, &b->pictures[i], b->raw[i]);
    }
    return OSW_OK;
}

/* Back and forth, so that nothing jumps. */
static int picture_for(int64_t frame) {
    return abs((int)(frame % (2 * PICTURES - 2)) - PICTURES + 1);
}

static osw_status encode_alone(bench *b, osw_error *error) {
    osw_command command = {0};
    osw_command_add(&command, "ffmpeg -v error -y");
    osw_add_encoding(&command, &b->coding, false);
    osw_command_add(&command, "-f nut");
    osw_command_add_path(&command, b->path);
    osw_process *process = NULL;
    OSW_TRY(osw_process_start(&command, OSW_PIPE_INPUT, NULL, NULL, &process, error));
    for (int64_t frame = 0; frame < b->coding.frame_count; frame++) {
        osw_process_write(process, b->raw[picture_for(frame)], osw_raw_frame_size(&b->coding));
    }
    return osw_process_finish(process, b->path, error);
}

static osw_status write_in_pieces(bench *b, osw_error *error) {
    const osw_join_options joining = {.size = sizeof joining, .panorama = 1};
    const int64_t count = b->coding.frame_count;
    osw_video *video = NULL;
    OSW_TRY(osw_video_open(b->path, &b->coding, &video, error));
    for (int64_t frame = 0; frame < count; frame++) {
        OSW_TRY(osw_video_write(video, frame, count, &b->pictures[picture_for(frame)], error));
    }
    OSW_TRY(osw_video_join(video, 0, count, &joining, error));
    osw_video_close(video);
    return osw_video_remove_pieces(b->path, error);
}

static double processor_seconds(int who) {
    struct rusage used;
    getrusage(who, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           1e-6 * (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

static osw_status measure(bench *b, const char *name, osw_status (*run)(bench *, osw_error *),
                          osw_error *error) {
    const double before = processor_seconds(RUSAGE_SELF) + processor_seconds(RUSAGE_CHILDREN);
    const double start = osw_seconds();
    OSW_TRY(run(b, error));
    const double frames = (double)b->coding.frame_count;
    const double used =
        processor_seconds(RUSAGE_SELF) + processor_seconds(RUSAGE_CHILDREN) - before;
    printf("%s: %.1f frames a second, %.2f ms of processor time a frame\n", name,
           frames / (osw_seconds() - start), 1000 * used / frames);
    return OSW_OK;
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("usage: bench_encoding FILE WIDTH FRAMES\n", stderr);
        return 2;
    }
    static bench b;
    b.path = arguments[1];
    const int32_t width = (int32_t)strtol(arguments[2], NULL, 10);
    const osw_video_options options = {.size = sizeof options,
                                       .width = width,
                                       .height = width / 2,
                                       .channels = 3,
                                       .frame_count = strtol(arguments[3], NULL, 10)};
    osw_error error;
    if (osw_coding_settle(b.path, &options, &b.coding, &error) != OSW_OK ||
        render(&b, &error) != OSW_OK || measure(&b, "one ffmpeg", encode_alone, &error) != OSW_OK ||
        measure(&b, "in pieces, and joined", write_in_pieces, &error) != OSW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
