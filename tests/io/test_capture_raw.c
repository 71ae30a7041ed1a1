/* Raw frames on standard input. */
#include "footage.h"

#include <stdio.h>
#include <unistd.h>

/* Byte i is i. */
static void feed(size_t count) {
    static uint8_t bytes[3 * 2 * WIDTH * HEIGHT * 3];
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (uint8_t)i;
    }
    write_bytes("frames.raw", bytes, count);
    assert_non_null(freopen("frames.raw", "rb", stdin));
}

static osw_status open_raw(const char *format, bool side_by_side, osw_capture **capture) {
    const osw_read_options options = {.size = sizeof options,
                                      .raw_format = format,
                                      .raw_width = 2,
                                      .raw_height = 2,
                                      .raw_side_by_side = side_by_side};
    return osw_capture_open_pair((const char *[]){"-"}, 1, &options, capture, &call_error);
}

static void every_format_and_arrangement_is_read(void **state) {
    (void)state;
    static const struct {
        const char *format;
        bool side_by_side;
        const char *last_samples;
    } cases[] = {
        {NULL, false, "000001: 35 47"},           {"bgr24", false, "000001: 33 45"},
        {"rgb24", true, "000001: 41 47"},         {"gray", false, "000001: 11 15"},
        {"gray16le", true, "000001: 6938 7966"},  {"rgb48le", false, "000001: 18246 24414"},
        {"bgr48le", false, "000001: 17218 23386"}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        feed(96);
        osw_capture *capture = NULL;
        expect_ok(open_raw(cases[i].format, cases[i].side_by_side, &capture));
        assert_frame(capture, 1, cases[i].last_samples);
        osw_capture_destroy(capture);
    }
    osw_capture *capture = NULL;
    expect_refused(open_raw("yuv420p", false, &capture), "use rgb24");
}

static void the_rig_gives_the_size_and_the_end_gives_no_images(void **state) {
    (void)state;
    write_rig(2, NULL);
    feed(3 * 2 * WIDTH * HEIGHT * 3);
    osw_capture *capture = NULL;
    expect_ok(osw_capture_open((const char *[]){"-"}, 1, (const char *[]){"rig.json"}, 1, NULL,
                               &capture, &call_error));
    assert_true(info_of(capture).kind == OSW_CAPTURE_RAW && info_of(capture).frame_count == -1);
    assert_frame(capture, 0, "000000: 255 255");
    assert_frame(capture, 2, "000002: 255 255");
    osw_frame frame = {.size = sizeof frame};
    expect_refused(osw_capture_read(capture, 1, &frame, &call_error), "in order");
    assert_frame(capture, 3, "000003:");
    assert_frame(capture, 9, "000009:");
    osw_capture_destroy(capture);
}

static void a_truncated_frame_is_named(void **state) {
    (void)state;
    feed(2 * 24 + 12);
    osw_capture *capture = NULL;
    expect_ok(open_raw(NULL, false, &capture));
    assert_frame(capture, 1, "000001: 35 47");
    osw_frame frame = {.size = sizeof frame};
    assert_int_equal(osw_capture_read(capture, 2, &frame, &call_error), OSW_FILE_ERROR);
    assert_mentions(call_error.message, "frame 000002 is truncated: it has 12 of 24 bytes");
    osw_capture_destroy(capture);

    feed(0);
    assert_int_equal(open_raw(NULL, false, &capture), OSW_FILE_ERROR);
    assert_mentions(call_error.message, "standard input is empty");
}

static int32_t on_second_asking(void *count) { return ++*(int *)count > 1; }

static void waiting_can_be_cancelled(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    const osw_read_options options = {.size = sizeof options,
                                      .user = &(int){0},
                                      .raw_width = 2,
                                      .raw_height = 2,
                                      .cancelled = on_second_asking};
    osw_capture *capture = NULL;
    assert_int_equal(
        osw_capture_open_pair((const char *[]){"-"}, 1, &options, &capture, &call_error),
        OSW_FILE_ERROR);
    assert_mentions(call_error.message, "interrupted");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_format_and_arrangement_is_read),
        SCRATCH_TEST(the_rig_gives_the_size_and_the_end_gives_no_images),
        SCRATCH_TEST(a_truncated_frame_is_named),
        SCRATCH_TEST(waiting_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
