#include "sequence/reel.h"

#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/simulate.h>

enum { SIDE = 64, WIDTH = 96 };

osw_sequence_options plan_reel(const reel *video, osw_context *context) {
    osw_sequence_options options = {.size = sizeof options};
    if (video->is_pair) {
        const osw_stereo_options plan = {
            .size = sizeof plan, .channels = 3, .disparities = 16, .rig = video->rig};
        expect_ok(osw_stereo_create(context, &plan, &options.stereo, &call_error));
        options.masks = video->masks;
    } else {
        const osw_stitch_options plan = {.size = sizeof plan, .width = WIDTH, .steps = 16};
        expect_ok(osw_stitcher_create(context, video->rig, &plan, &options.stitcher, &call_error));
    }
    return options;
}

static void run_bare_plan(reel *video, bool temporal) {
    const osw_sequence_options plan = plan_reel(video, video->cpu);
    expect_ok(video->is_pair
                  ? osw_stereo_set_temporal(plan.stereo, temporal, NULL, &call_error)
                  : osw_stitcher_set_temporal(plan.stitcher, temporal, NULL, &call_error));
    for (int32_t n = 0; n < REEL_FRAMES; n++) {
        osw_image *out = video->results[temporal][n];
        const int32_t width = video->is_pair ? SIDE : WIDTH;
        const int32_t height = video->is_pair ? SIDE : WIDTH / 2;
        out[0] =
            blank_image(width, height, video->is_pair ? 1 : 3, video->is_pair ? OSW_F32 : OSW_U8);
        out[1] = blank_image(width, height, 1, OSW_F32);
        out[2] = blank_image(width, height, 1, OSW_U8);
        const osw_stereo_outputs pair = {
            .size = sizeof pair, .disparity = out[0], .confidence = out[2], .depth = out[1]};
        const osw_stitch_outputs rig = {
            .size = sizeof rig, .panorama = out[0], .distance = out[1], .confidence = out[2]};
        const osw_image *images = video->images[n];
        expect_ok(video->is_pair
                      ? osw_stereo_run(plan.stereo, images, plan.masks, &pair, NULL, &call_error)
                      : osw_stitcher_run(plan.stitcher, images, &rig, NULL, &call_error));
    }
    close_sequence(NULL, &plan);
}

static void shoot_reel(reel *video) {
    const osw_context_options cpu = {sizeof cpu, 2, "cpu"};
    expect_ok(osw_context_create(&cpu, &video->cpu, &call_error));
    const int32_t count = video->is_pair ? 2 : REEL_CAMERAS;
    osw_camera cameras[REEL_CAMERAS];
    if (video->is_pair) {
        cameras[0] = cameras[1] = camera_with_field(OSW_LENS_PINHOLE, SIDE, SIDE, 70);
        cameras[1].pose.position[0] = 0.2;
        video->masks[0] = blank_image(SIDE, SIDE, 1, OSW_U8);
        fill_samples(&video->masks[0], 255);
        set_sample(&video->masks[0], 40, 30, 0, 0);
    } else {
        place_in_ring(cameras, count, camera_with_field(OSW_LENS_DOUBLE_SPHERE, SIDE, SIDE, 220),
                      0.2);
    }
    video->rig = rig_of(cameras, count);
    const osw_scene_options room = {.size = sizeof room, .noise = 0.01, .moving_objects = 2};
    osw_scene *scene = NULL;
    expect_ok(osw_scene_create(video->cpu, &room, &scene, &call_error));
    for (int32_t n = 0; n < REEL_FRAMES; n++) {
        for (int32_t i = 0; i < count; i++) {
            video->images[n][i] = blank_image(SIDE, SIDE, 3, OSW_U8);
            expect_ok(osw_scene_render_camera(scene, video->rig, i, n, &video->images[n][i], NULL,
                                              NULL, &call_error));
        }
    }
    osw_scene_destroy(scene);
    run_bare_plan(video, false);
    run_bare_plan(video, true);
}

int set_up_reels(void **state) {
    static reel reels[2] = {{.is_pair = false}, {.is_pair = true}};
    shoot_reel(&reels[0]);
    shoot_reel(&reels[1]);
    *state = reels;
    return 0;
}

int tear_down_reels(void **state) {
    for (reel *video = *state; video < (reel *)*state + 2; video++) {
        for (int32_t n = 0; n < REEL_FRAMES; n++) {
            for (int32_t i = 0; i < REEL_CAMERAS; i++) {
                osw_image_free(&video->images[n][i]);
            }
            for (int32_t k = 0; k < REEL_RESULTS; k++) {
                osw_image_free(&video->results[0][n][k]);
                osw_image_free(&video->results[1][n][k]);
            }
        }
        osw_image_free(&video->masks[0]);
        osw_rig_destroy(video->rig);
        osw_context_destroy(video->cpu);
    }
    return 0;
}

osw_sequence *open_sequence(const osw_sequence_options *options) {
    osw_sequence *sequence = NULL;
    expect_ok(osw_sequence_create(options, &sequence, &call_error));
    return sequence;
}

void close_sequence(osw_sequence *sequence, const osw_sequence_options *options) {
    osw_sequence_destroy(sequence);
    osw_stitcher_destroy(options->stitcher);
    osw_stereo_destroy(options->stereo);
}

const osw_sequence_frame *borrow_frame(osw_sequence *sequence) {
    const osw_sequence_frame *frame = NULL;
    expect_ok(osw_sequence_borrow(sequence, &frame, &call_error));
    return frame;
}

const osw_sequence_frame *take_frame(osw_sequence *sequence) {
    const osw_sequence_frame *frame = NULL;
    expect_ok(osw_sequence_take(sequence, &frame, &call_error));
    return frame;
}

void push_frame(osw_sequence *sequence, const reel *video, int32_t number, bool wanted) {
    expect_ok(osw_sequence_submit(sequence, borrow_frame(sequence), video->images[number], wanted,
                                  &call_error));
}

bool matches_reel(const osw_sequence_frame *frame, const reel *video, int32_t number,
                  bool temporal) {
    const osw_image *wanted = video->results[temporal][number];
    bool same = frame != NULL &&
                same_pixels(video->is_pair ? &frame->disparity : &frame->panorama, &wanted[0]) &&
                same_pixels(video->is_pair ? &frame->depth : &frame->distance, &wanted[1]) &&
                same_pixels(&frame->confidence, &wanted[2]);
    for (int32_t i = 0; same && i < frame->camera_count; i++) {
        same = same_pixels(&frame->images[i], &video->images[number][i]);
    }
    return same;
}

void expect_frame(osw_sequence *sequence, const reel *video, int32_t number, bool temporal) {
    const osw_sequence_frame *frame = take_frame(sequence);
    assert_true(matches_reel(frame, video, number, temporal));
    expect_ok(osw_sequence_release(sequence, frame, &call_error));
}
