/* What goes wrong in writing a video is named, and finished pieces stay. */
#include "io/video/spawn.h"
#include "io/written_video.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define expect_failure(call, words) assert_refused(call, OSW_FILE_ERROR, &call_error, words)

static const osw_video_options usual = {0};
static char real_ffmpeg[OSW_PATH_SIZE];
static char *real_path;

/* Until the PATH is restored, ffmpeg is this script, in which $real is the program. */
static void replace_ffmpeg(const char *script) {
    char text[2 * OSW_PATH_SIZE];
    snprintf(text, sizeof text, "#!/bin/sh\nreal='%s'\n%s\n", real_ffmpeg, script);
    write_text("ffmpeg", text);
    assert_int_equal(chmod("ffmpeg", 0755), 0);
    setenv("PATH", getcwd(text, sizeof text), 1);
}

static osw_status try_open(const char *path, osw_video_options options) {
    options = small_video(options);
    osw_video *video = NULL;
    const osw_status status = osw_video_open(path, &options, &video, &call_error);
    osw_video_close(video);
    return status;
}

static void impossible_options_are_refused_before_anything_is_made(void **state) {
    (void)state;
    expect_refused(try_open("a.avi", usual), ".mp4, .mov or .mkv");
    expect_refused(try_open("a.mp4", (osw_video_options){.codec = OSW_CODEC_FFV1}), ".mkv");
    expect_refused(try_open("a.mp4", (osw_video_options){.width = 16385}), "16385x48");
    expect_refused(try_open("a.mkv", (osw_video_options){.width = 16384, .height = 16384}),
                   "million pixels");
    expect_refused(try_open("a.mp4", (osw_video_options){.codec = OSW_CODEC_HEVC, .width = 8}),
                   "sides of 16");
    expect_refused(try_open("a.mp4", (osw_video_options){.type = OSW_F32}), "8 or 16 bits");
    expect_refused(try_open("a.mp4", (osw_video_options){.rate_numerator = -1}), "a second");
    expect_refused(try_open("a.mp4", (osw_video_options){.rate_factor = 52}), "rate factor");
    replace_ffmpeg("echo ' V....D libx264rgb  libx264'");
    expect_failure(try_open("a.mp4", usual), "lacks the encoder libx264");
    unlink("ffmpeg");
    expect_failure(try_open("a.mp4", usual), "ffmpeg");
    setenv("PATH", real_path, 1);
    assert_int_equal(count_entries("."), 0);
}

static void other_settings_and_stray_frames_are_refused(void **state) {
    (void)state;
    osw_video *video = open_video("a.mp4", (osw_video_options){.frame_count = 5});
    expect_failure(try_open("a.mp4", (osw_video_options){.width = 66}), "\"width\"");
    expect_failure(try_open("a.mp4", (osw_video_options){.rate_numerator = 25}), "\"rate\"");
    expect_ok(try_open("a.mp4", (osw_video_options){.rate_numerator = 60, .rate_denominator = 2}));
    write_text("a.mp4.pieces/pieces.json", "{\"version\": 2}");
    expect_failure(try_open("a.mp4", usual), "\"version\"");
    expect_refused(feed_video(video, usual, 5, 6, 6), "within 0:5");
    expect_refused(feed_video(video, usual, 2, 3, 2), "2:2");
    expect_refused(feed_video(video, (osw_video_options){.width = 66}, 0, 1, 5), "frame");
    expect_ok(osw_video_remove_pieces("a.mp4", &call_error));
    expect_failure(feed_video(video, usual, 0, 1, 5), "a.mp4.pieces");
    osw_video_close(video);
}

static void a_full_disk_or_a_dying_ffmpeg_harms_no_finished_work(void **state) {
    (void)state;
    const char *const faults[][2] = {
        {"for word; do shift; [ \"$last\" = -i ] || case $word in *.draft) word=/dev/full;; esac\n"
         "set -- \"$@\" \"$word\"; last=$word; done; exec \"$real\" \"$@\"",
         "free some disk space"},
        {"kill -9 $$", "signal 9"},
        {"exit 0", "a.mp4"}};
    write_range("a.mp4", usual, 0, 10);
    write_text("a.mp4", "earlier");
    osw_video *video = open_video("a.mp4", usual);
    for (int n = 0; n < LENGTH_OF(faults); n++) {
        replace_ffmpeg(faults[n][0]);
        const osw_status status = feed_video(video, usual, 10, 40, 40);
        expect_failure(status != OSW_OK ? status : osw_video_flush(video, &call_error),
                       faults[n][1]);
        expect_failure(osw_video_join(video, 0, 10, NULL, &call_error), faults[n][1]);
        expect_gap(video, 0, 40, 10, 40);
        assert_int_equal(count_entries("a.mp4.pieces"), 2);
        assert_string_equal(read_bytes("a.mp4", NULL), "earlier");
    }
    setenv("PATH", real_path, 1);
    osw_video_close(video);
}

static int32_t third_time(void *user) { return ++*(int *)user >= 3; }

static void a_join_that_cannot_finish_leaves_no_video(void **state) {
    (void)state;
    osw_video *video = open_video("a.mp4", usual);
    expect_ok(feed_video(video, usual, 0, 20, 20));
    int asked = 0;
    osw_join_options options = {.size = sizeof options, .should_stop = third_time, .user = &asked};
    expect_failure(osw_video_join(video, 0, 20, &options, &call_error), "stopped");
    options = (osw_join_options){.size = sizeof options, .sound = "gone.mp4"};
    expect_failure(osw_video_join(video, 0, 20, &options, &call_error), "gone.mp4");
    assert_null(strstr(call_error.message, "whitelist"));
    const char *const pieces[] = {"a.mp4.pieces/000000010-000000020.nut",
                                  "a.mp4.pieces/000000000-000000010.nut"};
    for (int n = 0; n < LENGTH_OF(pieces); n++) {
        struct stat file;
        assert_int_equal(stat(pieces[n], &file), 0);
        assert_int_equal(truncate(pieces[n], n == 0 ? 0 : file.st_size - 200), 0);
        expect_failure(osw_video_join(video, 0, 20, NULL, &call_error), pieces[n]);
    }
    osw_video_close(video);
    assert_int_equal(count_entries("."), 1);
    assert_int_equal(count_entries("a.mp4.pieces"), 3);
}

int main(void) {
    real_path = strdup(getenv("PATH"));
    osw_find_program("ffmpeg", real_ffmpeg, NULL);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(impossible_options_are_refused_before_anything_is_made),
        SCRATCH_TEST(other_settings_and_stray_frames_are_refused),
        SCRATCH_TEST(a_full_disk_or_a_dying_ffmpeg_harms_no_finished_work),
        SCRATCH_TEST(a_join_that_cannot_finish_leaves_no_video),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
