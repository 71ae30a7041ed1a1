/* Ending, cancelling, forking, and calls that cannot be right. */
#include "sequence/reel.h"
#include "support/expect.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void ending_keeps_the_frames_before_the_first_unfilled_one(void **state) {
    const reel *video = *state;
    const osw_sequence_options options = plan_reel(video, video->cpu);
    osw_sequence *sequence = open_sequence(&options);
    const osw_sequence_frame *frames[4];
    for (int32_t n = 0; n < 4; n++) {
        frames[n] = borrow_frame(sequence);
        assert_int_equal(frames[n]->index, n);
        assert_int_equal(frames[n]->slot, n);
    }
    for (int32_t n = 3; n >= 0; n--) {
        if (n != 2) {
            expect_ok(osw_sequence_submit(sequence, frames[n], video->images[n], 1, &call_error));
        }
    }
    osw_sequence_end(sequence);
    expect_ok(osw_sequence_submit(sequence, frames[2], video->images[2], 1, &call_error));
    osw_sequence_end(sequence);
    expect_frame(sequence, video, 0, true);
    expect_frame(sequence, video, 1, true);
    assert_null(take_frame(sequence));
    assert_null(borrow_frame(sequence));
    close_sequence(sequence, &options);
}

static void *wait_to_borrow(void *sequence) {
    const osw_sequence_frame *frame = NULL;
    return osw_sequence_borrow(sequence, &frame, NULL) == OSW_OK && !frame ? sequence : NULL;
}

static void *wait_to_take(void *sequence) {
    const osw_sequence_frame *frame = NULL;
    return osw_sequence_take(sequence, &frame, NULL) == OSW_OK && !frame ? sequence : NULL;
}

static void cancelling_wakes_both_ends_and_restarting_undoes_it(void **state) {
    const reel *video = *state;
    osw_sequence_options options = plan_reel(video, video->cpu);
    options.slots = 1;
    osw_sequence *sequence = open_sequence(&options);
    for (int round = 0; round < 10; round++) {
        push_frame(sequence, video, 0, true);
        const osw_sequence_frame *kept = take_frame(sequence);
        pthread_t threads[2];
        assert_int_equal(pthread_create(&threads[0], NULL, wait_to_borrow, sequence), 0);
        assert_int_equal(pthread_create(&threads[1], NULL, wait_to_take, sequence), 0);
        assert_true(matches_reel(kept, video, 0, true));
        usleep(200 * round);
        osw_sequence_cancel(sequence);
        for (int i = 0; i < 2; i++) {
            void *gave_nothing = NULL;
            pthread_join(threads[i], &gave_nothing);
            assert_non_null(gave_nothing);
        }
        assert_int_equal(kept->index, 0);
        expect_ok(osw_sequence_release(sequence, kept, &call_error));
        expect_ok(osw_sequence_restart(sequence, &call_error));
    }
    push_frame(sequence, video, 0, true);
    osw_sequence_cancel(sequence);
    assert_null(take_frame(sequence));
    close_sequence(sequence, &options);
}

static void a_forked_child_is_refused_and_does_not_hang(void **state) {
    const reel *video = *state;
    const osw_sequence_options options = plan_reel(video, video->cpu);
    osw_sequence *sequence = open_sequence(&options);
    push_frame(sequence, video, 0, true);
    const pid_t child = fork();
    if (child == 0) {
        const osw_sequence_frame *frame = NULL;
        const osw_status status = osw_sequence_take(sequence, &frame, NULL);
        close_sequence(sequence, &options);
        _exit(status == OSW_INVALID_ARGUMENT ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    expect_frame(sequence, video, 0, true);
    close_sequence(sequence, &options);
}

static void wrong_options_are_refused(void **state) {
    const reel *videos = *state;
    const osw_sequence_options rig = plan_reel(&videos[0], videos[0].cpu);
    const osw_sequence_options pair = plan_reel(&videos[1], videos[1].cpu);
    const struct {
        osw_sequence_options options;
        const char *words;
    } cases[] = {
        {{.slots = 2}, "either a stitcher or a stereo plan"},
        {{.stitcher = rig.stitcher, .stereo = pair.stereo}, "either a stitcher or a stereo plan"},
        {{.stitcher = rig.stitcher, .masks = pair.masks}, "only a stereo plan takes masks"},
        {{.stitcher = rig.stitcher, .results = OSW_RESULT_DEPTH}, "depth needs a stereo plan"},
        {{.stereo = pair.stereo, .results = OSW_RESULT_PANORAMA}, "panorama needs a stitcher"},
        {{.stereo = pair.stereo, .results = 32}, "osw_result values"},
        {{.stereo = pair.stereo, .slots = OSW_MAX_SEQUENCE_SLOTS + 1}, "number of slots"},
        {{.stereo = pair.stereo, .temporal = 2}, "temporal"},
        {{.stereo = pair.stereo, .masks = videos[1].images[0]}, "the first mask is 64x64 with 3"},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        osw_sequence_options options = cases[i].options;
        options.size = sizeof options;
        osw_sequence *sequence = NULL;
        expect_refused(osw_sequence_create(&options, &sequence, &call_error), cases[i].words);
        assert_null(sequence);
    }
    close_sequence(NULL, &rig);
    close_sequence(NULL, &pair);
}

static void wrong_calls_are_refused_and_harm_nothing(void **state) {
    const reel *video = *state;
    const osw_sequence_options options = plan_reel(video, video->cpu);
    osw_sequence *sequence = open_sequence(&options);
    const osw_sequence_frame *frame = borrow_frame(sequence);
    const osw_image *good = video->images[0];
    osw_image bad[REEL_CAMERAS] = {good[0], good[1], good[2]};
    bad[2].height--;
    expect_refused(osw_sequence_submit(sequence, frame, bad, 1, &call_error), "camera 2's image");
    expect_refused(osw_sequence_copy(sequence, good, &bad[2], &call_error), "destination");
    bad[1].memory = OSW_DEVICE;
    expect_refused(osw_sequence_submit(sequence, frame, bad, 1, &call_error), "device memory");
    expect_refused(osw_sequence_release(sequence, frame, &call_error), "taken");
    expect_refused(osw_sequence_submit(sequence, NULL, good, 1, &call_error), "borrowed");
    expect_refused(osw_sequence_take(sequence, NULL, &call_error), "NULL");
    expect_refused(osw_sequence_restart(NULL, &call_error), "NULL");
    expect_ok(osw_sequence_submit(sequence, frame, good, 1, &call_error));
    expect_refused(osw_sequence_submit(sequence, frame, good, 1, &call_error), "borrowed");
    expect_frame(sequence, video, 0, true);
    expect_refused(osw_sequence_release(sequence, frame, &call_error), "taken");
    close_sequence(sequence, &options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ending_keeps_the_frames_before_the_first_unfilled_one),
        cmocka_unit_test(cancelling_wakes_both_ends_and_restarting_undoes_it),
        cmocka_unit_test(a_forked_child_is_refused_and_does_not_hang),
        cmocka_unit_test(wrong_options_are_refused),
        cmocka_unit_test(wrong_calls_are_refused_and_harm_nothing),
    };
    return cmocka_run_group_tests(tests, set_up_reels, tear_down_reels);
}
