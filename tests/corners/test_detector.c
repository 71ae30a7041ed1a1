/* The whole detector, on every device. */
#include "definition.h"
#include "kernels/devices.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <string.h>

enum { ROOM = 1024, BEST = 40 };

static const tiling SHARP = {150, 101, .contrast = 255, .blur = 0.5};

static device_list devices;

typedef struct found {
    int32_t count;
    osw_corner corners[ROOM];
} found;

typedef struct request {
    const osw_image *picture;
    int32_t max_corners;
    double threshold;
    const osw_image *mask;
    int32_t capacity;
} request;

static osw_image copied_to(osw_context *context, const osw_image *image) {
    osw_image copy;
    expect_ok(osw_context_create_image(context, image->width, image->height, image->channels,
                                       image->type, &copy, &call_error));
    expect_ok(osw_context_copy_image(context, image, &copy, NULL, &call_error));
    return copy;
}

/* The same plan again, with the picture and the results in the context's own memory. */
static found detect_in_place(osw_context *context, osw_corners *plan, request r) {
    found result = {0};
    const osw_image host = {&result, sizeof result, sizeof result, 1, 1, OSW_U8, OSW_HOST, 0};
    osw_image picture = copied_to(context, r.picture);
    osw_image results = copied_to(context, &host);
    found *there = results.data;
    const osw_corner_list list = {sizeof list,   results.memory, there->corners,
                                  &there->count, r.capacity,     0};
    expect_ok(osw_corners_run(plan, &picture, r.mask, &list, NULL, &call_error));
    expect_ok(osw_context_copy_image(context, &results, &host, NULL, &call_error));
    osw_context_free_image(context, &picture);
    osw_context_free_image(context, &results);
    return result;
}

static found detect_on(osw_context *context, request r) {
    const osw_corners_options options = {sizeof options,      r.picture->width, r.picture->height,
                                         r.picture->channels, r.picture->type,  r.max_corners,
                                         r.threshold};
    osw_corners *plan = NULL;
    expect_ok(osw_corners_create(context, &options, &plan, &call_error));
    r.capacity = r.capacity > 0 ? r.capacity : ROOM;
    found result = {.count = -1};
    memset(result.corners, 0xA5,
           sizeof(osw_corner) * osw_min(r.capacity, osw_corners_capacity(plan)));
    const osw_corner_list list = {sizeof list,   OSW_HOST,   result.corners,
                                  &result.count, r.capacity, 0};
    expect_ok(osw_corners_run(plan, r.picture, r.mask, &list, NULL, &call_error));
    const found again = detect_in_place(context, plan, r);
    assert_memory_equal(&again, &result, sizeof result);
    osw_corners_destroy(plan);
    return result;
}

/* On one thread of the reference and three of every device, which must agree. */
static found detect(request r) {
    osw_context *reference = open_reference();
    const found result = detect_on(reference, r);
    osw_context_destroy(reference);
    for (int32_t i = 1; i < devices.count; i++) {
        const found other = detect_on(devices.contexts[i], r);
        assert_memory_equal(&other, &result, sizeof result);
    }
    assert_in_range(result.count, 0, ROOM - 1);
    for (int32_t i = 0; i < result.count; i++) {
        const osw_corner corner = result.corners[i];
        expect_between(corner.x, 5, r.picture->width - 5);
        expect_between(corner.y, 5, r.picture->height - 5);
        expect_between(corner.score, 1e-45, i > 0 ? result.corners[i - 1].score : 3e38);
    }
    return result;
}

static osw_corner nearest(const found *list, double x, double y) {
    osw_corner best = {INFINITY, INFINITY, 0};
    for (const osw_corner *c = list->corners; c < list->corners + list->count; c++) {
        best = hypot(c->x - x, c->y - y) < hypot(best.x - x, best.y - y) ? *c : best;
    }
    return best;
}

static void the_default_is_the_published_method(void **state) {
    (void)state;
    osw_image picture = draw_tiles(SHARP);
    found wanted;
    wanted.count = defined_corners(&picture, wanted.corners, ROOM);
    const found result = detect((request){.picture = &picture});
    expect_at_least(wanted.count, 25);
    assert_int_equal(result.count, wanted.count);
    for (const osw_corner *c = wanted.corners; c < wanted.corners + wanted.count; c++) {
        const osw_corner ours = nearest(&result, c->x, c->y);
        expect_at_most(hypotf(ours.x - c->x, ours.y - c->y), 0);
        expect_near(ours.score / c->score, 1, 0.02);
    }
    osw_image_free(&picture);
}

static void the_best_follow_a_shift_on_sharp_and_on_dim_soft_pictures(void **state) {
    (void)state;
    for (int32_t dim = 0; dim < 2; dim++) {
        tiling tiles = {150, 101, .contrast = dim ? 40 : 255, .blur = dim ? 1.5 : 0.7};
        osw_image first = draw_tiles(tiles);
        tiles.shift_x = 0.4;
        tiles.shift_y = -0.3;
        osw_image second = draw_tiles(tiles);
        const found before = detect((request){.picture = &first, BEST});
        const found after = detect((request){.picture = &second, 4 * BEST});
        assert_int_equal(before.count, BEST);
        int32_t followed = 0;
        for (const osw_corner *c = before.corners; c < before.corners + BEST; c++) {
            const osw_corner moved = nearest(&after, c->x + 0.4, c->y - 0.3);
            followed += hypot(moved.x - c->x - 0.4, moved.y - c->y + 0.3) < (dim ? 0.3 : 0.1);
        }
        expect_at_least(followed, 0.8 * BEST);
        osw_image_free(&first);
        osw_image_free(&second);
    }
}

static void every_format_gives_the_same_corners(void **state) {
    (void)state;
    osw_image grey = draw_tiles((tiling){70, 45, .contrast = 255, .blur = 0.5});
    for (int32_t i = 2; i < 8; i++) {
        const bool wide = (i & 2) != 0;
        osw_image other = blank_image(70, 45, i & 4 ? 3 : 1, wide ? OSW_U16 : OSW_U8);
        for (int32_t at = 0; at < 70 * 45 * other.channels; at++) {
            const int32_t x = at % 70;
            const int32_t y = at / 70 % 45;
            set_sample(&other, x, y, at / (70 * 45), sample_at(&grey, x, y, 0) * (wide ? 257 : 1));
        }
        const found wanted = detect((request){.picture = &grey, i % 2 * BEST});
        const found result = detect((request){.picture = &other, i % 2 * BEST});
        expect_at_least(wanted.count, 3);
        assert_memory_equal(&result, &wanted, sizeof result);
        osw_image_free(&other);
    }
    osw_image_free(&grey);
}

static void flat_straight_and_tiny_pictures_have_none(void **state) {
    (void)state;
    static const int32_t sizes[][2] = {{1, 1}, {2, 40}, {40, 11}, {33, 29}};
    for (int32_t i = 0; i < 8 * LENGTH_OF(sizes); i++) {
        osw_image picture = blank_image(sizes[i / 8][0], sizes[i / 8][1], 1, OSW_U16);
        for (int32_t y = 0; y < picture.height; y++) {
            for (int32_t x = 0; x < picture.width; x++) {
                const bool white[] = {false, true, x > 15, y > 15};
                set_sample(&picture, x, y, 0, white[i / 2 % 4] ? 65535 : 0);
            }
        }
        assert_int_equal(detect((request){.picture = &picture, i % 2 * BEST}).count, 0);
        osw_image_free(&picture);
    }
}

/* Each crossing lies between four pixels, whose scores are equal or nearly. */
static void a_chessboard_has_one_corner_at_each_crossing(void **state) {
    (void)state;
    osw_image board = blank_image(80, 64, 1, OSW_U16);
    for (int32_t at = 0; at < 80 * 64; at++) {
        set_sample(&board, at % 80, at / 80, 0, (at % 80 / 16 + at / 80 / 16) % 2 * 65535);
    }
    for (int32_t best = 0; best < 2; best++) {
        const found result = detect((request){.picture = &board, 12 * best});
        assert_int_equal(result.count, 12);
        for (int32_t y = 16; y < 64; y += 16) {
            for (int32_t x = 16; x < 80; x += 16) {
                const osw_corner corner = nearest(&result, x - 0.5, y - 0.5);
                expect_at_most(hypot(corner.x - x + 0.5, corner.y - y + 0.5), best ? 0.01 : 0.71);
            }
        }
    }
    osw_image_free(&board);
}

static void masks_thresholds_and_short_lists_only_remove_corners(void **state) {
    (void)state;
    osw_image picture = draw_tiles(SHARP);
    osw_image mask = blank_image(SHARP.width, SHARP.height, 1, OSW_U8);
    for (int32_t at = 0; at < mask.width * mask.height; at++) {
        set_sample(&mask, at % mask.width, at / mask.width, 0, at % mask.width >= 70);
    }
    for (int32_t most = 0; most <= ROOM; most += ROOM) {
        const found all = detect((request){.picture = &picture, most});
        const found masked = detect((request){.picture = &picture, most, .mask = &mask});
        int32_t clear = 0;
        for (const osw_corner *c = all.corners; c < all.corners + all.count; c++) {
            if (c->x == masked.corners[clear].x && c->score == masked.corners[clear].score) {
                expect_at_least(c->x, most > 0 ? 74 : 75);
                clear++;
            } else {
                expect_at_most(c->x, most > 0 ? 75 : 74);
            }
        }
        assert_int_equal(masked.count, clear);
        assert_in_range(clear, 10, all.count - 10);

        const found few = detect((request){.picture = &picture, most, .capacity = 7});
        assert_int_equal(few.count, 7);
        assert_memory_equal(few.corners, all.corners, 7 * sizeof(osw_corner));
        const found strong = detect((request){.picture = &picture, most, all.corners[20].score});
        assert_in_range(strong.count, most > 0 ? 20 : 1, 20);
    }
    osw_image_free(&picture);
    osw_image_free(&mask);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    static const struct {
        osw_corners_options options;
        const char *words;
    } cases[] = {{{.width = 0, .height = 5}, "0x5"},
                 {{.width = 40000, .height = 5}, "32768"},
                 {{.width = 32768, .height = 32768}, "pixels"},
                 {{.width = 9, .height = 9, .channels = 4}, "channels"},
                 {{.width = 9, .height = 9, .type = OSW_F32}, "OSW_U16"},
                 {{.width = 9, .height = 9, .max_corners = -1}, "max_corners"},
                 {{.width = 9, .height = 9, .threshold = NAN}, "threshold"}};
    osw_context *context = devices.contexts[0];
    osw_corners *plan = NULL;
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        osw_corners_options options = cases[i].options;
        options.size = sizeof options;
        expect_refused(osw_corners_create(context, &options, &plan, &call_error), cases[i].words);
        assert_null(plan);
    }
    const osw_corners_options options = {.size = sizeof options, 20, 20};
    expect_ok(osw_corners_create(context, &options, &plan, &call_error));
    osw_image right = blank_image(20, 20, 1, OSW_U8);
    osw_image wrong = blank_image(20, 19, 1, OSW_U8);
    found result;
    osw_corner_list list = {sizeof list, OSW_HOST, result.corners, &result.count, ROOM, 0};
    expect_refused(osw_corners_run(NULL, &right, NULL, &list, NULL, &call_error), "plan");
    expect_refused(osw_corners_run(plan, &wrong, NULL, &list, NULL, &call_error), "image is 20x19");
    expect_refused(osw_corners_run(plan, &right, &wrong, &list, NULL, &call_error),
                   "mask is 20x19");
    expect_refused(osw_corners_run(plan, &right, NULL, NULL, NULL, &call_error), "the list needs");
    list.memory = OSW_DEVICE;
    expect_refused(osw_corners_run(plan, &right, NULL, &list, NULL, &call_error), "device memory");
    osw_corners_destroy(plan);
    osw_image_free(&right);
    osw_image_free(&wrong);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_published_method),
        cmocka_unit_test(the_best_follow_a_shift_on_sharp_and_on_dim_soft_pictures),
        cmocka_unit_test(every_format_gives_the_same_corners),
        cmocka_unit_test(flat_straight_and_tiny_pictures_have_none),
        cmocka_unit_test(a_chessboard_has_one_corner_at_each_crossing),
        cmocka_unit_test(masks_thresholds_and_short_lists_only_remove_corners),
        cmocka_unit_test(bad_calls_are_refused),
    };
    open_devices(&devices, 3);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_devices(&devices);
    return failures;
}
