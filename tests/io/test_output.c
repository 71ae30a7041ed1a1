#include "scratch.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

static osw_output *create(const char *folder) {
    const osw_output_options options = {.size = sizeof options, .point_cloud = 1};
    osw_output *output = NULL;
    expect_ok(osw_output_create(folder, &options, &output, &call_error));
    return output;
}

static void files_appear_at_the_commit(void **state) {
    (void)state;
    umask(022);
    write_text("a.txt", "old");
    osw_output *output = create(".");
    expect_ok(osw_output_add_text(output, "a.txt", "new", &call_error));
    expect_ok(osw_output_add_text(output, "b/c.txt", "inner", &call_error));
    assert_string_equal(read_bytes("a.txt", NULL), "old");
    expect_ok(osw_output_commit(output, &call_error));
    expect_ok(osw_output_add_text(output, "d/e.txt", "never committed", &call_error));
    osw_output_destroy(output);
    assert_string_equal(read_bytes("a.txt", NULL), "new");
    assert_string_equal(read_bytes("b/c.txt", NULL), "inner");
    assert_int_equal(count_entries("."), 2);
    struct stat facts;
    assert_int_equal(stat("a.txt", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0644);
}

static void only_folders_that_it_made_are_removed(void **state) {
    (void)state;
    assert_int_equal(mkdir("theirs", 0777), 0);
    osw_output *output = create("theirs//ours/deeper/");
    expect_ok(osw_output_add_text(output, "a/b.txt", "text", &call_error));
    osw_output_destroy(output);
    assert_int_equal(count_entries("theirs"), 0);
}

static void a_failed_write_cannot_be_committed(void **state) {
    (void)state;
    osw_output *output = create("out");
    expect_ok(osw_output_add_text(output, "small.txt", "fits", &call_error));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, usual.rlim_max});
    const osw_status status = osw_output_add_text(output, "large.txt", "does not fit", &call_error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, OSW_FILE_ERROR);
    assert_mentions(call_error.message, "out/large.txt: cannot write: File too large");
    assert_int_equal(osw_output_commit(output, NULL), OSW_INVALID_ARGUMENT);
    osw_output_destroy(output);
    assert_int_equal(count_entries("."), 0);
}

static void a_failed_rename_puts_the_earlier_files_back(void **state) {
    (void)state;
    write_text("a.txt", "old");
    osw_output *output = create(".");
    expect_ok(osw_output_add_text(output, "a.txt", "new", &call_error));
    expect_ok(osw_output_add_text(output, "b.txt", "new", &call_error));
    expect_ok(osw_output_add_text(output, "c.txt", "new", &call_error));
    assert_int_equal(mkdir("c.txt", 0777), 0);
    assert_int_equal(osw_output_commit(output, &call_error), OSW_FILE_ERROR);
    assert_mentions(call_error.message, "c.txt");
    osw_output_destroy(output);
    assert_string_equal(read_bytes("a.txt", NULL), "old");
    assert_int_equal(count_entries("."), 2);
}

static void names_cannot_leave_the_folder(void **state) {
    (void)state;
    static const char *const names[] = {"../a", "a/../../b", "/a", "", "a/", ".", NULL};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        osw_output *output = create("out");
        assert_int_equal(osw_output_add_text(output, names[i], "", NULL), OSW_INVALID_ARGUMENT);
        osw_output_destroy(output);
    }
    assert_int_equal(count_entries("."), 0);
}

/* A 4×2 panorama looks 45° up and down, and 45° and 135° to each side. */
static void write_tiny_stitch(const char *frame) {
    uint16_t grey[8] = {0, 0, 0, 0, 0, 0, 0x80ff, 0};
    float distance[8] = {NAN, INFINITY, 1, 4, 4, 4, 2, 4};
    uint8_t confidence[8] = {9, 9, 0, 0, 0, 0, 1, 0};
    const osw_stitch_outputs images = {.size = sizeof images,
                                       .panorama = {grey, 8, 4, 2, 1, OSW_U16, OSW_HOST, 0},
                                       .distance = {distance, 16, 4, 2, 1, OSW_F32, OSW_HOST, 0},
                                       .confidence = {confidence, 4, 4, 2, 1, OSW_U8, OSW_HOST, 0}};
    const osw_pose facing_right = {{10, 20, 30}, {0, 0, 1, 0, 1, 0, -1, 0, 0}};
    osw_output *output = create(".");
    expect_ok(osw_output_add_stitch(output, frame, &images, &facing_right, &call_error));
    expect_ok(osw_output_commit(output, &call_error));
    osw_output_destroy(output);
}

static void the_cloud_holds_measured_points_in_the_rigs_frame(void **state) {
    (void)state;
    write_tiny_stitch("7");
    assert_int_equal(count_entries("."), 5);
    size_t count = 0;
    const char *cloud = read_bytes("cloud/7.ply", &count);
    assert_mentions(cloud, "element vertex 1\n");
    float point[3];
    memcpy(point, cloud + count - 15, sizeof point);
    assert_memory_equal(cloud + count - 26, "end_header\n", 11);
    assert_true(fabsf(point[0] - 11) + fabsf(point[1] - 21.41421F) + fabsf(point[2] - 29) < 1e-4F);
    assert_memory_equal(cloud + count - 3, "\x80\x80\x80", 3);
}

static void the_preview_shows_nearer_as_brighter_and_unknown_as_black(void **state) {
    (void)state;
    write_tiny_stitch(NULL);
    osw_image preview;
    expect_ok(osw_image_read("preview.png", &preview, &call_error));
    assert_true(preview.width == 4 && preview.height == 4 && preview.channels == 3);
    const uint8_t(*pixels)[3] = preview.data;
    assert_memory_equal(pixels[6], "\x80\x80\x80", 3);
    assert_memory_equal(pixels[8], "\0\0\0", 3);
    static const int from_unknown_to_near[] = {8, 9, 11, 14, 10};
    for (int i = 1; i < 5; i++) {
        assert_true(pixels[from_unknown_to_near[i]][1] > pixels[from_unknown_to_near[i - 1]][1]);
    }
    osw_image_free(&preview);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(files_appear_at_the_commit),
        SCRATCH_TEST(only_folders_that_it_made_are_removed),
        SCRATCH_TEST(a_failed_write_cannot_be_committed),
        SCRATCH_TEST(a_failed_rename_puts_the_earlier_files_back),
        SCRATCH_TEST(names_cannot_leave_the_folder),
        SCRATCH_TEST(the_cloud_holds_measured_points_in_the_rigs_frame),
        SCRATCH_TEST(the_preview_shows_nearer_as_brighter_and_unknown_as_black),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
