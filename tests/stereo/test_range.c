/* The range comes from the images: all that is there, and not much more. */
#include "stereo/matching.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <string.h>

static void expect_range(pair taken, double low, double high, int32_t most) {
    const osw_stereo_options found = with_found_range(&taken, (osw_stereo_options){0});
    expect_at_most(found.min_disparity, low - 1);
    expect_at_least(found.min_disparity + found.disparities - 1, high + 1);
    expect_at_most(found.disparities, most);
    free_pair(&taken);
}

static void shifts_of_any_sign_and_size_are_found(void **state) {
    (void)state;
    static const int32_t shifts[] = {-12, 0, 300, -150, 37};
    static const int32_t sizes[][2] = {{400, 60}, {640, 480}, {1280, 720}};
    for (int i = 0; i < LENGTH_OF(shifts); i++) {
        for (int k = 0; k < LENGTH_OF(sizes); k++) {
            const drawing noise = {.width = sizes[k][0], .height = sizes[k][1], .shift = shifts[i]};
            expect_range(draw_pair(noise), shifts[i], shifts[i], 48);
        }
    }
}

static void every_format_and_tiny_images_work(void **state) {
    (void)state;
    for (int32_t i = 0; i < 4; i++) {
        const bool wide = i >= 2;
        expect_range(draw_pair((drawing){.width = 321,
                                         .height = 243,
                                         .channels = i % 2 ? 3 : 1,
                                         .type = wide ? OSW_U16 : OSW_U8,
                                         .darkest = wide ? 1000 : 0,
                                         .brightest = wide ? 1100 : 255,
                                         .shift = -21}),
                     -21, -21, 32);
    }
    expect_range(draw_pair((drawing){.width = 22, .height = 8, .shift = 2}), 2, 2, 16);
}

static const drawing small_card = {
    .width = 640, .height = 480, .shift = 10, .card = {300, 200, 380, 280}, .card_shift = 90};

static void something_small_and_near_is_included(void **state) {
    (void)state;
    expect_range(draw_pair(small_card), 10, 90, 128);
    /* Too small for the first look. */
    const drawing speck = {
        .width = 1280, .height = 720, .shift = 10, .card = {600, 300, 670, 370}, .card_shift = 90};
    expect_range(draw_pair(speck), 10, 90, 128);
}

static void what_is_masked_is_left_out(void **state) {
    (void)state;
    pair taken = draw_pair(small_card);
    mask_out(&taken, 0, (region){290, 190, 390, 290});
    expect_range(taken, 10, 10, 32);
}

static void nothing_to_match_gives_the_default(void **state) {
    (void)state;
    pair pairs[3] = {draw_pair((drawing){.width = 400, .height = 300, .pattern = BLANK}),
                     draw_pair((drawing){.width = 400, .height = 300, .pattern = BLANK}),
                     draw_pair((drawing){.width = 400, .height = 300, .shift = 5000})};
    add_parallel_rig(&pairs[1], 30);
    for (int i = 0; i < LENGTH_OF(pairs); i++) {
        const osw_stereo_options found =
            with_found_range(&pairs[i], (osw_stereo_options){.min_disparity = 7, .disparities = 3});
        osw_stereo *stereo = plan_on(usual_context(), &pairs[i], (osw_stereo_options){0});
        assert_int_equal(found.min_disparity, describe(stereo).options->min_disparity);
        assert_int_equal(found.disparities, describe(stereo).options->disparities);
        osw_stereo_destroy(stereo);
        free_pair(&pairs[i]);
    }
}

static void a_rigs_range_stops_just_beyond_infinity(void **state) {
    (void)state;
    for (int32_t shift = -30; shift >= -60; shift -= 30) {
        pair taken = draw_pair((drawing){.width = 400, .height = 300, .shift = shift});
        add_parallel_rig(&taken, 30);
        expect_between(with_found_range(&taken, (osw_stereo_options){0}).min_disparity, -32, -30);
        free_pair(&taken);
    }
}

/* The pattern comes again after 300 pixels, where the exchanged pictures match too. */
static void a_rigs_exchanged_pictures_are_noted_and_not_measured(void **state) {
    (void)state;
    for (int32_t shift = -12; shift <= 12; shift += 24) {
        pair taken = draw_pair(
            (drawing){.width = 480, .height = 240, .pattern = CLOUDS, .shift = shift, .noise = 1});
        const region repeated = {300, 0, 480, 160};
        FOR_EACH_PIXEL(repeated, x, y) {
            for (int32_t side = 0; side < 2; side++) {
                const osw_image *image = &taken.images[side];
                set_sample(image, x, y, 0, sample_at(image, x - 300, y, 0));
            }
        }
        add_parallel_rig(&taken, 0);
        osw_stereo_options options = options_for(&taken, (osw_stereo_options){0});
        osw_stereo_fitting fitting = {.size = sizeof fitting};
        assert_int_equal(
            osw_stereo_fit(usual_context(), &options, 0, taken.images, NULL, &fitting, NULL),
            OSW_OK);
        assert_int_equal(strstr(fitting.note, "exchange them") != NULL, shift < 0);
        osw_stereo_outputs out = match(&taken, options);
        expect_between(share_known(&out.disparity, whole(&out.disparity)), shift < 0 ? 0 : 0.9,
                       shift < 0 ? 0.005 : 1);
        free_outputs(&out);
        free_pair(&taken);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifts_of_any_sign_and_size_are_found),
        cmocka_unit_test(every_format_and_tiny_images_work),
        cmocka_unit_test(something_small_and_near_is_included),
        cmocka_unit_test(what_is_masked_is_left_out),
        cmocka_unit_test(nothing_to_match_gives_the_default),
        cmocka_unit_test(a_rigs_range_stops_just_beyond_infinity),
        cmocka_unit_test(a_rigs_exchanged_pictures_are_noted_and_not_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
