/* Grey, 16-bit and strided images, and outputs that are left out. */
#include "stitch/result.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

static void grey_and_16_bit_images_are_as_accurate(void **state) {
    (void)state;
    const shooting formats[] = {{.channels = 1, .type = OSW_U8},
                                {.channels = 1, .type = OSW_U16},
                                {.channels = 3, .type = OSW_U16}};
    for (int i = 0; i < LENGTH_OF(formats); i++) {
        capture *room = shoot_four_fisheyes(384, formats[i]);
        expect_good(stitch_and_score(room, (osw_stitch_options){0}, NULL));
        free_capture(room);
    }
}

static void map_levels(const osw_image *image, double gain) {
    for (int32_t y = 0; y < image->height; y++) {
        for (int32_t x = 0; x < image->width; x++) {
            set_sample(image, x, y, 0, gain * sample_at(image, x, y, 0));
        }
    }
}

/* As from a 10-bit sensor: the high byte alone would leave four levels. */
static void the_low_bits_of_16_are_matched_and_kept(void **state) {
    (void)state;
    capture *room = shoot_four_fisheyes(384, (shooting){.channels = 1, .type = OSW_U16});
    for (int32_t i = 0; i < room->count; i++) {
        map_levels(&room->images[i], 1.0 / 64);
    }
    result stitched = stitch(room, (osw_stitch_options){0});
    map_levels(&stitched.out.panorama, 64);
    expect_good(score_of(&stitched, room, NULL));
    free_result(&stitched);
    free_capture(room);
}

static void a_flat_level_comes_through_exactly(void **state) {
    (void)state;
    const struct {
        osw_type type;
        double level;
    } table[] = {{OSW_U8, 0}, {OSW_U8, 101}, {OSW_U8, 255}, {OSW_U16, 12345}, {OSW_U16, 65535}};
    for (int row = 0; row < LENGTH_OF(table); row++) {
        capture *flat = shoot_four_fisheyes(96, (shooting){.type = table[row].type});
        for (int32_t i = 0; i < flat->count; i++) {
            fill_samples(&flat->images[i], table[row].level);
        }
        result stitched = stitch(flat, (osw_stitch_options){.width = 128});
        osw_image wanted = blank_image(128, 64, 3, table[row].type);
        fill_samples(&wanted, table[row].level);
        expect_at_most(largest_difference(&stitched.out.panorama, &wanted), 0);
        expect_at_least(compare(&stitched, &stitched, NULL).known,
                        1); /* black is an ordinary value */
        osw_image_free(&wanted);
        free_result(&stitched);
        free_capture(flat);
    }
}

enum { PADDING = 77 };

/* A copy that lies one pixel in from the left of a wider image, which the caller frees. */
static osw_image inset_copy(const osw_image *image, osw_image *wider) {
    *wider = blank_image(image->width + 4, image->height, image->channels, image->type);
    fill_samples(wider, PADDING);
    osw_image inset = *wider;
    inset.width = image->width;
    inset.data = (char *)wider->data + wider->stride / wider->width;
    for (int32_t y = 0; y < image->height; y++) {
        for (int32_t i = 0; i < image->width * image->channels; i++) {
            set_sample(&inset, 0, y, i, sample_at(image, 0, y, i));
        }
    }
    return inset;
}

static void strides_change_nothing_and_padding_is_left_alone(void **state) {
    (void)state;
    for (int type = OSW_U8; type <= OSW_U16; type++) {
        capture *room = shoot_four_fisheyes(199, (shooting){.type = (osw_type)type});
        osw_stitcher *stitcher = plan(room, (osw_stitch_options){.width = 250});
        result packed = run_plan(stitcher, room);
        result blank = unwritten_result(stitcher, room);
        osw_image wider[7];
        osw_image images[4];
        for (int i = 0; i < 4; i++) {
            images[i] = inset_copy(&room->images[i], &wider[i]);
        }
        result strided = blank;
        strided.out.panorama = inset_copy(&blank.out.panorama, &wider[4]);
        strided.out.distance = inset_copy(&blank.out.distance, &wider[5]);
        strided.out.confidence = inset_copy(&blank.out.confidence, &wider[6]);
        expect_ok(osw_stitcher_run(stitcher, images, &strided.out, NULL, &call_error));
        expect_same_bytes(strided, packed);
        for (int i = 0; i < LENGTH_OF(wider); i++) {
            for (int32_t y = 0; y < wider[i].height; y++) {
                assert_true(sample_at(&wider[i], 0, y, wider[i].channels - 1) == PADDING);
                assert_true(sample_at(&wider[i], wider[i].width - 3, y, 0) == PADDING);
            }
            osw_image_free(&wider[i]);
        }
        free_result(&packed);
        free_result(&blank);
        osw_stitcher_destroy(stitcher);
        free_capture(room);
    }
}

static void each_output_can_be_asked_for_alone(void **state) {
    (void)state;
    capture *room = shoot_four_fisheyes(160, (shooting){0});
    result together = stitch(room, (osw_stitch_options){.width = 256});
    osw_stitcher *stitcher = plan(room, (osw_stitch_options){.width = 256});
    result apart = unwritten_result(stitcher, room);
    const osw_stitch_outputs singles[] = {
        {.size = sizeof *singles, .confidence = apart.out.confidence},
        {.size = sizeof *singles, .distance = apart.out.distance},
        {.size = sizeof *singles, .panorama = apart.out.panorama}};
    for (int i = 0; i < LENGTH_OF(singles); i++) {
        expect_ok(osw_stitcher_run(stitcher, room->images, &singles[i], NULL, &call_error));
    }
    expect_same_bytes(apart, together);
    free_result(&together);
    free_result(&apart);
    osw_stitcher_destroy(stitcher);
    free_capture(room);
}

static void the_smallest_panorama_is_written_whole(void **state) {
    (void)state;
    capture *sphere = shoot_four_fisheyes(33, (shooting){.scene = OSW_SCENE_SPHERE});
    for (int method = OSW_SWEEP_SGM; method <= OSW_SWEEP_PYRAMID; method++) {
        const osw_stitch_options options = {.width = 16, .method = (osw_sweep_method)method};
        result first = stitch(sphere, options);
        result second = stitch(sphere, options);
        expect_same_bytes(first, second);
        expect_at_least(score_of(&first, sphere, NULL).lit, 1);
        free_result(&first);
        free_result(&second);
    }
    free_capture(sphere);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grey_and_16_bit_images_are_as_accurate),
        cmocka_unit_test(the_low_bits_of_16_are_matched_and_kept),
        cmocka_unit_test(a_flat_level_comes_through_exactly),
        cmocka_unit_test(strides_change_nothing_and_padding_is_left_alone),
        cmocka_unit_test(each_output_can_be_asked_for_alone),
        cmocka_unit_test(the_smallest_panorama_is_written_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
