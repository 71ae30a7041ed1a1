/* What players find in a written video: pixels, tags and sound. */
#include "io/video/write/coding.h"
#include "io/written_video.h"
#include "support/pixels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const osw_join_options plain = {.size = sizeof plain};

static void lossless_frames_come_back_exactly(void **state) {
    (void)state;
    const struct {
        osw_video_options options;
        const char *output;
    } cases[] = {{{.width = 33, .height = 35}, "-f rawvideo -pix_fmt rgb24 -"},
                 {{.width = 65, .type = OSW_U16}, "-f rawvideo -pix_fmt rgb48le -"},
                 {{.width = 1, .height = 1, .channels = 1}, "-f rawvideo -pix_fmt gray -"},
                 {{.channels = 1, .type = OSW_U16}, "-f rawvideo -pix_fmt gray16le -"}};
    for (int n = 0; n < LENGTH_OF(cases); n++) {
        join_range("a.mkv", cases[n].options, 0, 3, plain);
        expect_ok(osw_video_remove_pieces("a.mkv", &call_error));
        size_t count = 0;
        const char *decoded = output_of("ffmpeg -v error -i", "a.mkv", cases[n].output, &count);
        for (size_t index = 0; index < 3; index++) {
            osw_image frame = video_frame(cases[n].options, (int64_t)index);
            osw_image back = frame;
            back.stride = frame.width * frame.channels * (frame.type == OSW_U8 ? 1 : 2);
            assert_int_equal(count, 3 * back.stride * back.height);
            back.data = (char *)decoded + index * count / 3;
            assert_true(same_pixels(&frame, &back));
            osw_image_free(&frame);
        }
    }
}

static void raw_frames_follow_bt709s_formulas(void **state) {
    (void)state;
    enum { WIDTH = 1031, HEIGHT = 3, COLUMNS = WIDTH + 1, ROWS = HEIGHT + 1 };
    for (int format = 0; format < 4; format++) {
        const osw_video_options coding = {.codec = OSW_CODEC_H264,
                                          .width = WIDTH,
                                          .height = HEIGHT,
                                          .channels = format < 2 ? 3 : 1,
                                          .type = (osw_type)(format % 2)};
        osw_image frame = video_frame(coding, format);
        uint8_t raw[COLUMNS * ROWS * 3 / 2];
        double chroma[2][COLUMNS * ROWS / 4] = {0};
        assert_int_equal(osw_raw_frame_size(&coding), sizeof raw);
        osw_pack_raw_frame(&coding, &frame, raw);
        for (int32_t i = 0; i < COLUMNS * ROWS; i++) {
            const int32_t x = i % COLUMNS;
            const int32_t y = i / COLUMNS;
            double rgb[3];
            for (int32_t c = 0; c < 3; c++) {
                rgb[c] =
                    sample_at(&frame, x - (x == WIDTH), y - (y == HEIGHT), c % frame.channels) /
                    (frame.type == OSW_U8 ? 255 : 65535);
            }
            const double luma = 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];
            expect_near(raw[i], 16 + 219 * luma, 0.55);
            chroma[0][y / 2 * COLUMNS / 2 + x / 2] += (rgb[2] - luma) / 1.8556 / 4;
            chroma[1][y / 2 * COLUMNS / 2 + x / 2] += (rgb[0] - luma) / 1.5748 / 4;
        }
        for (int32_t i = 0; i < 2 * LENGTH_OF(chroma[0]); i++) {
            const double wanted = chroma[i / LENGTH_OF(chroma[0])][i % LENGTH_OF(chroma[0])];
            expect_near(raw[COLUMNS * ROWS + i], 128 + 224 * wanted, 0.55);
        }
        osw_image_free(&frame);
    }
}

/* ffmpeg turns the colours back by the file's own tags. */
static void lossy_frames_keep_their_colours_at_odd_sizes(void **state) {
    (void)state;
    osw_video_options cases[] = {{.width = 63, .height = 47},
                                 {.type = OSW_U16, .codec = OSW_CODEC_HEVC, .height = 47},
                                 {.channels = 1}};
    for (int n = 0; n < LENGTH_OF(cases); n++) {
        cases[n].rate_factor = 1;
        join_range("a.mp4", cases[n], 0, 1, plain);
        expect_ok(osw_video_remove_pieces("a.mp4", &call_error));
        size_t count = 0;
        const uint8_t *decoded = (const uint8_t *)output_of(
            "ffmpeg -v error -i", "a.mp4",
            "-sws_flags accurate_rnd+full_chroma_int+bicubic -f rawvideo -pix_fmt rgb24 -", &count);
        assert_int_equal(count, 64 * 48 * 3);
        osw_image frame = video_frame(cases[n], 0);
        double error = 0;
        for (int32_t i = 0; i < 64 * 48 * 3; i++) {
            const double wanted =
                sample_at(&frame, (int32_t)fmin(i / 3 % 64, frame.width - 1),
                          (int32_t)fmin(floor(i / 192.0), frame.height - 1), i % frame.channels);
            error += fabs(decoded[i] - wanted / (frame.type == OSW_U8 ? 1 : 257));
        }
        expect_at_most(error / (double)count, 2);
        osw_image_free(&frame);
    }
}

/* ffprobe reads V1 only where V2 is absent. */
static void hide_v2(const char *path) {
    size_t count = 0;
    char *bytes = (char *)read_bytes(path, &count);
    assert_true((char *)memmem(bytes, count, "moov", 4) < (char *)memmem(bytes, count, "mdat", 4));
    *(char *)memmem(bytes, count, "sv3d", 4) = 'x';
    write_bytes(path, bytes, count);
}

static void panoramas_are_tagged_under_any_name(void **state) {
    (void)state;
    char longest[256];
    snprintf(longest, sizeof longest, "%0251d.MKV", 0);
    const char *const names[] = {"-it's 100%d? #1 \\ \"é\".mp4", "new\nline/concat:a|b.mov",
                                 longest};
    const osw_video_options options = {.rate_numerator = 30000, .rate_denominator = 1001};
    for (int n = 0; n < LENGTH_OF(names); n++) {
        join_range(names[n], options, 0, 12, (osw_join_options){.panorama = 1});
        const char *found = output_of("ffprobe -v error -show_streams", names[n], "", NULL);
        assert_mentions(found, "Spherical Mapping\nprojection=equirectangular");
        assert_mentions(found, "avg_frame_rate=30000/1001");
        assert_null(strstr(found, "00000000000"));
        if (names[n] != longest) {
            assert_mentions(found, "pix_fmt=yuv420p");
            assert_mentions(found,
                            "color_space=bt709\ncolor_transfer=bt709\ncolor_primaries=bt709");
            assert_mentions(found, "Stereo 3D\ntype=2D");
            hide_v2(names[n]);
            assert_mentions(output_of("ffprobe -v error -show_streams", names[n], "", NULL),
                            "projection=equirectangular");
        }
        decoded_checksum(names[n], options, 12);
    }
    join_range("flat.mp4", options, 0, 1, plain);
    assert_null(strstr(output_of("ffprobe -v error -show_streams", "flat.mp4", "", NULL), "Spher"));
}

/* The sound is silent until 1.25 s, and its file's clock starts at 1.5 s in a transport stream. */
static void sound_is_kept_cut_and_in_step(void **state) {
    (void)state;
    const struct {
        const char *source;
        const char *encoder;
        const char *target;
        const char *kept;
        double time;
    } cases[] = {{"in.mp4", "aac", "a.mp4", "aac", 1.1},
                 {"in.mov", "pcm_s16le", "a.mov", "pcm_s16le", 1.1},
                 {"in.avi", "pcm_mulaw", "b.mp4", "aac", 1.1},
                 {"in.ts", "s302m -strict -2 -ac 2", "c.mp4", "aac", 1.1},
                 {"in.mkv", "flac", "a.mkv", "flac", 1.0}};
    const osw_video_options options = {.piece_frames = 30};
    for (int n = 0; n < LENGTH_OF(cases); n++) {
        char words[200];
        snprintf(
            words, sizeof words,
            "ffmpeg -v error -f lavfi -i aevalsrc=gte(t\\,1.25)*sin(4000*t)/2:s=48000:d=3 -c:a %s",
            cases[n].encoder);
        output_of(words, cases[n].source, "", NULL);
        join_range(cases[n].target, options, 0, 15,
                   (osw_join_options){
                       .panorama = 1, .sound = cases[n].source, .sound_time = cases[n].time});
        decoded_checksum(cases[n].target, options, 15);
        assert_mentions(output_of("ffprobe -v error -show_entries stream=codec_name",
                                  cases[n].target, "", NULL),
                        cases[n].kept);
        size_t count = 0;
        const int8_t *samples = (const int8_t *)output_of(
            "ffmpeg -v error -copyts -i", cases[n].target,
            "-af aresample=async=1:min_hard_comp=0.001:first_pts=0 -ac 1 -f s8 -", &count);
        size_t onset = 0;
        while (onset < count && abs(samples[onset]) < 16) {
            onset++;
        }
        expect_near((double)onset / 48000, 1.25 - cases[n].time, 0.002);
        expect_near((double)count / 48000, 0.5, 0.1);
    }
}

static void an_input_without_sound_gives_none(void **state) {
    (void)state;
    const osw_video_options options = {0};
    join_range("silent.mp4", options, 0, 2, plain);
    join_range("a.mp4", options, 0, 2, (osw_join_options){.sound = "silent.mp4"});
    assert_string_equal(
        output_of("ffprobe -v error -show_entries stream=codec_name -of csv", "a.mp4", "", NULL),
        "stream,h264\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(lossless_frames_come_back_exactly),
        cmocka_unit_test(raw_frames_follow_bt709s_formulas),
        SCRATCH_TEST(lossy_frames_keep_their_colours_at_odd_sizes),
        SCRATCH_TEST(panoramas_are_tagged_under_any_name),
        SCRATCH_TEST(sound_is_kept_cut_and_in_step),
        SCRATCH_TEST(an_input_without_sound_gives_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
