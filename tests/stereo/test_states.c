/* While either camera is left out all is unknown, and it returns when the camera does. */
#include "stereo/matching.h"
#include "support/expect.h"
#include "support/pixels.h"

/* Each seed is another view, with a card that is nearer than the range. */
static pair frame(uint32_t seed) {
    pair taken = draw_pair((drawing){.width = 320,
                                     .height = 200,
                                     .pattern = CLOUDS,
                                     .seed = seed,
                                     .noise = 1,
                                     .shift = 8,
                                     .card = {200, 50, 300, 150},
                                     .card_shift = 60});
    add_parallel_rig(&taken, 0);
    return taken;
}

static void expect_states(osw_stereo *stereo, const pair *taken, osw_camera_state first,
                          osw_camera_state second) {
    osw_stereo_outputs out = run_plan(stereo, taken);
    assert_int_equal(sample_at(&out.states, 0, 0, 0), first);
    assert_int_equal(sample_at(&out.states, 1, 0, 0), second);
    const double known = share_known(&out.distance, whole(&out.distance));
    if (describe(stereo).options->raw || (first == OSW_CAMERA_OK && second == OSW_CAMERA_OK)) {
        expect_at_least(known, 0.8);
    } else {
        expect_at_most(known, 0);
    }
    free_outputs(&out);
}

static void a_faulty_camera_is_named_until_it_recovers(void **state) {
    (void)state;
    pair frames[3] = {frame(1), frame(2), frame(3)};
    pair blanks[2] = {
        draw_pair(
            (drawing){.width = 320, .height = 200, .pattern = BLANK, .brightest = 8, .noise = 2}),
        draw_pair((drawing){.width = 320, .height = 200, .pattern = BURNT})};
    const struct {
        osw_camera_state state;
        osw_image image;
    } faults[] = {{OSW_CAMERA_COVERED, blanks[0].images[1]},
                  {OSW_CAMERA_OVEREXPOSED, blanks[1].images[1]},
                  {OSW_CAMERA_FROZEN, frames[0].images[1]},
                  {OSW_CAMERA_LATE, frames[1].images[1]}};
    /* Plain, filled, temporal and raw. */
    for (int32_t way = 0; way < 4; way++) {
        osw_stereo *stereo =
            plan_on(usual_context(), &frames[0],
                    (osw_stereo_options){.disparities = 16, .fill = way == 1, .raw = way == 3});
        expect_ok(osw_stereo_set_temporal(stereo, way == 2, NULL, &call_error));
        for (int i = 0; i < LENGTH_OF(faults); i++) {
            pair faulty = frames[1];
            faulty.images[1] = faults[i].image;
            expect_states(stereo, &frames[0], OSW_CAMERA_OK, OSW_CAMERA_OK);
            expect_ok(osw_stereo_set_late(stereo, faults[i].state == OSW_CAMERA_LATE ? 2 : 0,
                                          &call_error));
            expect_states(stereo, &faulty, OSW_CAMERA_OK, faults[i].state);
            expect_ok(osw_stereo_set_late(stereo, 0, &call_error));
            expect_states(stereo, &frames[2], OSW_CAMERA_OK, OSW_CAMERA_OK);
        }
        osw_stereo_destroy(stereo);
    }
    for (int i = 0; i < LENGTH_OF(frames); i++) {
        free_pair(&frames[i]);
    }
    free_pair(&blanks[0]);
    free_pair(&blanks[1]);
}

static void one_picture_given_twice_is_not_a_far_scene(void **state) {
    (void)state;
    pair taken = frame(1);
    pair twice = taken;
    twice.images[1] = taken.images[0];
    osw_stereo_outputs out = match(&twice, (osw_stereo_options){0});
    assert_int_equal(sample_at(&out.states, 1, 0, 0), OSW_CAMERA_DUPLICATED);
    expect_at_most(share_known(&out.distance, whole(&out.distance)), 0);
    free_outputs(&out);
    free_pair(&taken);
}

static void dim_random_dots_are_a_scene(void **state) {
    (void)state;
    for (int32_t i = 0; i < 6; i++) {
        pair taken = draw_pair((drawing){
            .channels = i % 2 ? 3 : 1, .brightest = 192 >> i / 2, .noise = 1, .shift = 5});
        add_parallel_rig(&taken, 0);
        osw_stereo *stereo = plan_on(usual_context(), &taken, (osw_stereo_options){0});
        expect_states(stereo, &taken, OSW_CAMERA_OK, OSW_CAMERA_OK);
        osw_stereo_destroy(stereo);
        free_pair(&taken);
    }
}

static void switching_the_temporal_filter_forgets_the_last_frame(void **state) {
    (void)state;
    pair frames[2] = {frame(1), frame(2)};
    pair stale = frames[1];
    stale.images[1] = frames[0].images[1];
    osw_stereo *stereo = plan_on(usual_context(), &stale, (osw_stereo_options){.disparities = 16});
    expect_states(stereo, &frames[0], OSW_CAMERA_OK, OSW_CAMERA_OK);
    expect_ok(osw_stereo_set_temporal(stereo, 0, NULL, &call_error));
    osw_stereo_outputs out = run_plan(stereo, &stale);
    assert_int_not_equal(sample_at(&out.states, 1, 0, 0), OSW_CAMERA_FROZEN);
    expect_refused(osw_stereo_set_late(stereo, 4, &call_error), "camera 2");
    expect_refused(osw_stereo_set_late(NULL, 0, &call_error), "needs a plan");
    free_outputs(&out);
    osw_stereo_destroy(stereo);
    free_pair(&frames[0]);
    free_pair(&frames[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faulty_camera_is_named_until_it_recovers),
        cmocka_unit_test(one_picture_given_twice_is_not_a_far_scene),
        cmocka_unit_test(dim_random_dots_are_a_scene),
        cmocka_unit_test(switching_the_temporal_filter_forgets_the_last_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
