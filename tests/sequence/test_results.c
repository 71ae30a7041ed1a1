/* On the CPU and on any GPU, a sequence gives what a bare plan on the CPU gives. */
#include "sequence/reel.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <pthread.h>

typedef void trial(const reel *video, osw_sequence_options *options);

static osw_context *context_in_use;

static void try_everywhere(void **state, trial *run) {
    const osw_context_options best = {sizeof best, 2, "auto"};
    osw_context *contexts[2] = {((const reel *)*state)->cpu};
    osw_device_info info = {.size = sizeof info};
    expect_ok(osw_context_create(&best, &contexts[1], &call_error));
    expect_ok(osw_context_describe(contexts[1], &info, &call_error));
    print_message("up to %s\n", info.name);
    for (int32_t i = 0; i < (info.is_gpu ? 4 : 2); i++) {
        const reel *video = (const reel *)*state + i % 2;
        context_in_use = contexts[i / 2];
        osw_sequence_options options = plan_reel(video, context_in_use);
        run(video, &options);
        close_sequence(NULL, &options);
    }
    osw_context_destroy(contexts[1]);
}

static void run_alone(const reel *video, osw_sequence_options *options) {
    for (options->slots = 1; options->slots <= 3; options->slots++) {
        const bool temporal = options->slots != 2;
        options->temporal = temporal ? 0 : OSW_OFF;
        osw_sequence *sequence = open_sequence(options);
        for (int32_t n = 0; n < REEL_FRAMES + options->slots; n++) {
            if (n >= options->slots) {
                expect_frame(sequence, video, n - options->slots, temporal);
            }
            if (n < REEL_FRAMES) {
                push_frame(sequence, video, n, true);
            }
        }
        osw_sequence_info info = {.size = sizeof info};
        expect_ok(osw_sequence_describe(sequence, &info, &call_error));
        assert_int_equal(info.slots, options->slots);
        assert_int_equal(info.frames, REEL_FRAMES);
        assert_true(info.compute_seconds > 0 && info.copy_seconds > 0);
        osw_sequence_destroy(sequence);
    }
}

static void one_thread_alone_gets_every_frame(void **state) { try_everywhere(state, run_alone); }

typedef struct producer {
    pthread_t thread;
    osw_sequence *sequence;
    const reel *video;
    int failures;
} producer;

static void *produce(void *argument) {
    producer *self = argument;
    const osw_sequence_frame *frame = NULL;
    while (osw_sequence_borrow(self->sequence, &frame, NULL) == OSW_OK && frame != NULL &&
           frame->index < REEL_FRAMES) {
        for (int32_t i = 0; i < frame->camera_count; i++) {
            self->failures +=
                osw_sequence_copy(self->sequence, &self->video->images[frame->index][i],
                                  &frame->images[i], NULL) != OSW_OK;
        }
        self->failures += osw_sequence_submit(self->sequence, frame, NULL, 1, NULL) != OSW_OK;
    }
    return NULL;
}

static void run_with_producers(const reel *video, osw_sequence_options *options) {
    osw_sequence *sequence = open_sequence(options);
    producer producers[2];
    for (int i = 0; i < 2; i++) {
        producers[i] = (producer){.sequence = sequence, .video = video};
        assert_int_equal(pthread_create(&producers[i].thread, NULL, produce, &producers[i]), 0);
    }
    const osw_sequence_frame *kept = take_frame(sequence);
    for (int32_t n = 1; n < REEL_FRAMES; n++) {
        expect_frame(sequence, video, n, true);
    }
    assert_true(matches_reel(kept, video, 0, true));
    osw_sequence_end(sequence);
    assert_null(take_frame(sequence));
    for (int i = 0; i < 2; i++) {
        pthread_join(producers[i].thread, NULL);
        assert_int_equal(producers[i].failures, 0);
    }
    osw_sequence_destroy(sequence);
}

static void threads_fill_frames_in_place_while_one_is_kept(void **state) {
    try_everywhere(state, run_with_producers);
}

static void run_ranges(const reel *video, osw_sequence_options *options) {
    options->slots = 2;
    osw_sequence *sequence = open_sequence(options);
    for (int32_t first = REEL_FRAMES - 2; first >= 0; first -= 3) {
        for (int32_t n = first - OSW_TEMPORAL_FRAMES; n < first + 2; n++) {
            if (n >= 0) {
                push_frame(sequence, video, n, n >= first);
            }
        }
        expect_frame(sequence, video, first, true);
        /* The other is left in flight. */
        expect_ok(osw_sequence_restart(sequence, &call_error));
    }
    osw_sequence_destroy(sequence);
}

static void a_range_that_looks_back_matches_the_whole_run(void **state) {
    try_everywhere(state, run_ranges);
}

static void run_for_one_result(const reel *video, osw_sequence_options *options) {
    options->results = video->is_pair ? OSW_RESULT_DEPTH : OSW_RESULT_DISTANCE;
    osw_sequence *sequence = open_sequence(options);
    for (int32_t n = 0; n < 3; n++) {
        push_frame(sequence, video, n, n == 2);
    }
    const osw_sequence_frame *frame = take_frame(sequence);
    assert_int_equal(frame->index, 2);
    assert_true(
        same_pixels(video->is_pair ? &frame->depth : &frame->distance, &video->results[1][2][1]));
    assert_true(!frame->panorama.data && !frame->disparity.data && !frame->confidence.data);
    osw_sequence_destroy(sequence);
}

static void only_the_chosen_results_are_made(void **state) {
    try_everywhere(state, run_for_one_result);
}

/* Camera 1 is late in frame 1, and frame 3 brings its picture of frame 2 again. */
static void run_with_faults(const reel *video, osw_sequence_options *options) {
    options->slots = 1;
    options->results = OSW_RESULT_CONFIDENCE;
    osw_sequence *sequence = open_sequence(options);
    const osw_camera_state states[] = {OSW_CAMERA_OK,     OSW_CAMERA_LATE, OSW_CAMERA_OK,
                                       OSW_CAMERA_FROZEN, OSW_CAMERA_OK,   OSW_CAMERA_LATE};
    for (int32_t n = 0; n < LENGTH_OF(states); n++) {
        const osw_image images[] = {video->images[n][0], video->images[n == 3 ? 2 : n][1],
                                    video->images[n][2]};
        const osw_sequence_frame *frame = borrow_frame(sequence);
        expect_refused(osw_sequence_set_late(sequence, frame, 10, &call_error), "camera 3");
        if (states[n] == OSW_CAMERA_LATE) {
            expect_ok(osw_sequence_set_late(sequence, frame, 2, &call_error));
        }
        expect_ok(osw_sequence_submit(sequence, frame, images, 1, &call_error));
        expect_refused(osw_sequence_set_late(sequence, frame, 2, &call_error), "borrowed");
        frame = take_frame(sequence);
        assert_int_equal(frame->states.width, frame->camera_count);
        for (int32_t i = 0; i < frame->camera_count; i++) {
            assert_int_equal(sample_at(&frame->states, i, 0, 0),
                             i == 1 ? states[n] : OSW_CAMERA_OK);
        }
        expect_ok(osw_sequence_release(sequence, frame, &call_error));
    }
    osw_sequence_destroy(sequence);

    /* The plan is left with no camera late. */
    osw_image own = blank_image(video->is_pair ? 2 : REEL_CAMERAS, 1, 1, OSW_U8);
    const osw_stereo_outputs pair = {.size = sizeof pair, .states = own};
    const osw_stitch_outputs rig = {.size = sizeof rig, .states = own};
    set_sample(&own, 1, 0, 0, 99);
    expect_ok(
        video->is_pair
            ? osw_stereo_run(options->stereo, video->images[0], NULL, &pair, NULL, &call_error)
            : osw_stitcher_run(options->stitcher, video->images[0], &rig, NULL, &call_error));
    expect_ok(osw_context_wait(context_in_use, NULL, &call_error));
    assert_int_equal(sample_at(&own, 1, 0, 0), OSW_CAMERA_OK);
    osw_image_free(&own);
}

static void each_frame_has_its_cameras_states(void **state) {
    try_everywhere(state, run_with_faults);
}

static void a_pair_gives_distance_along_the_ray(void **state) {
    const reel *video = (const reel *)*state + 1;
    osw_sequence_options options = plan_reel(video, video->cpu);
    osw_image distance =
        blank_image(video->images[0][0].width, video->images[0][0].height, 1, OSW_F32);
    const osw_stereo_outputs outputs = {.size = sizeof outputs, .distance = distance};
    expect_ok(osw_stereo_run(options.stereo, video->images[0], options.masks, &outputs, NULL,
                             &call_error));
    options.results = OSW_RESULT_DISTANCE;
    osw_sequence *sequence = open_sequence(&options);
    push_frame(sequence, video, 0, true);
    assert_true(same_pixels(&take_frame(sequence)->distance, &distance));
    assert_false(same_pixels(&video->results[0][0][1], &distance));
    close_sequence(sequence, &options);
    osw_image_free(&distance);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_alone_gets_every_frame),
        cmocka_unit_test(threads_fill_frames_in_place_while_one_is_kept),
        cmocka_unit_test(a_range_that_looks_back_matches_the_whole_run),
        cmocka_unit_test(only_the_chosen_results_are_made),
        cmocka_unit_test(each_frame_has_its_cameras_states),
        cmocka_unit_test(a_pair_gives_distance_along_the_ray),
    };
    return cmocka_run_group_tests(tests, set_up_reels, tear_down_reels);
}
