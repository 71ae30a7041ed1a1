/* The first frame that shows something, and the image circles that come from it. */
#include "footage.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { SIDE = 128, RADIUS = 56, CAMERAS = 2, FRAMES = 20, PIXELS = SIDE * SIDE };

typedef enum picture_kind { SCENE, GLOW, DARK_RIM } picture_kind;

typedef struct picture {
    picture_kind kind;
    double light; /* of the whole picture, from 0 to 1 */
    double noise; /* its range, in levels of 255 */
} picture;

typedef picture opening(int camera, int frame);

static double level_at(picture_kind kind, int x, int y) {
    const double radius = hypot(x - 63.5, y - 63.5);
    if (kind == GLOW) {
        return radius < 30 ? 40 - radius / 10 : 0; /* through a finger, and not the lens's circle */
    }
    const double scene = 130 + 60 * sin(x * 0.5) * cos(y * 0.4) + 30 * sin(x * 0.13 + y * 0.21);
    const bool is_dark = kind == DARK_RIM && (fabs(x - 63.5) > 30 || fabs(y - 63.5) > 30);
    return radius < RADIUS && !is_dark ? scene : 0;
}

static void draw(picture wanted, double white, uint32_t seed, uint16_t samples[PIXELS]) {
    for (int i = 0; i < PIXELS; i++) {
        seed = seed * 1664525 + 1013904223;
        const double noise = wanted.noise * (seed >> 16) / 65536;
        const double level = wanted.light * level_at(wanted.kind, i % SIDE, i / SIDE) + noise;
        samples[i] = (uint16_t)lround(level * white / 255);
    }
}

static void write_fisheyes(void) {
    osw_camera cameras[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        cameras[i] = camera_in_row(i);
        cameras[i].width = cameras[i].height = SIDE;
        cameras[i].parameters[2] = cameras[i].parameters[3] = 63.5;
    }
    write_cameras(cameras, CAMERAS);
}

/* As folders, and as raw frames of 16 bits. */
static void write_capture(opening *open, double white) {
    write_fisheyes();
    static uint16_t samples[FRAMES][CAMERAS][PIXELS];
    for (int i = 0; i < FRAMES * CAMERAS; i++) {
        const int frame = i / CAMERAS;
        const int camera = i % CAMERAS;
        uint16_t *wide = samples[frame][camera];
        draw(open(camera, frame), white, (uint32_t)i, wide);
        uint8_t narrow[PIXELS];
        for (int j = 0; j < PIXELS; j++) {
            narrow[j] = (uint8_t)wide[j];
        }
        const osw_image images[] = {{narrow, SIDE, SIDE, SIDE, 1, OSW_U8, OSW_HOST, 0},
                                    {wide, 2 * SIDE, SIDE, SIDE, 1, OSW_U16, OSW_HOST, 0}};
        char path[32];
        snprintf(path, sizeof path, "cam%d", camera);
        mkdir(path, 0777);
        snprintf(path, sizeof path, "cam%d/%d.png", camera, frame);
        expect_ok(osw_image_write(path, &images[white > 255], &call_error));
    }
    write_bytes("frames.raw", samples, sizeof samples);
}

/* Of a circle with the mask's area; 0 without a mask. */
static double radius_of(const osw_capture *capture, int camera) {
    osw_image mask;
    expect_ok(osw_rig_get_mask(osw_capture_rig(capture), camera, &mask, &call_error));
    int area = 0;
    for (int i = 0; i < PIXELS && mask.data != NULL; i++) {
        area += ((const uint8_t *)mask.data)[i] != 0;
    }
    return sqrt(area / M_PI);
}

/* The mask keeps 1.5% and 1.5 pixels clear of the rim. */
static void expect_circle(const osw_capture *capture, int camera) {
    expect_near(radius_of(capture, camera), 0.985 * RADIUS - 1.5, 1);
}

static picture sound(int camera, int frame) {
    (void)camera;
    (void)frame;
    return (picture){SCENE, 1, 4};
}

static picture black_at_first(int camera, int frame) {
    (void)camera;
    return (picture){SCENE, frame >= 3, 0};
}

static picture noise_at_first(int camera, int frame) {
    (void)camera;
    return (picture){SCENE, frame >= 7, 12};
}

static picture fading_in(int camera, int frame) {
    (void)camera;
    return (picture){SCENE, frame * frame / 361.0, 0};
}

static picture one_covered_at_first(int camera, int frame) {
    return (picture){camera == 1 && frame < 5 ? GLOW : SCENE, 1, 4};
}

static picture covered_in_turn(int camera, int frame) {
    return (picture){SCENE, (camera == 1) == (frame >= 2), 4};
}

static picture rim_dark_at_first(int camera, int frame) {
    return (picture){camera == 0 && frame < 2 ? DARK_RIM : SCENE, 1, 0};
}

static picture only_the_last(int camera, int frame) {
    (void)camera;
    return (picture){SCENE, frame == FRAMES - 1, 4};
}

static void circles_come_from_frames_that_show_them(void **state) {
    (void)state;
    static const struct {
        opening *open;
        double white;
        int key_frame;
    } cases[] = {{sound, 255, 0},
                 {sound, 1020, 0},
                 {black_at_first, 255, 4},
                 {noise_at_first, 255, 8},
                 {noise_at_first, 1020, 8},
                 {noise_at_first, 65535, 8},
                 {fading_in, 255, 16},
                 {one_covered_at_first, 255, 8},
                 {covered_in_turn, 255, 2},
                 {rim_dark_at_first, 255, 0},
                 {only_the_last, 255, FRAMES - 1}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        write_capture(cases[i].open, cases[i].white);
        osw_capture *capture = open_here();
        assert_int_equal(info_of(capture).key_frame, cases[i].key_frame);
        expect_circle(capture, 0);
        expect_circle(capture, 1);
        osw_capture_destroy(capture);
    }
}

static picture one_always_covered(int camera, int frame) {
    (void)frame;
    return (picture){SCENE, camera == 0, 4};
}

static int32_t count_asking(void *count) {
    ++*(int *)count;
    return 0;
}

/* The search asks once for each frame that it reads. */
static int frames_searched(opening *open) {
    write_capture(open, 255);
    write_text("cam0/4.png", "corrupt");
    int count = 0;
    const osw_read_options options = {
        .size = sizeof options, .user = &count, .cancelled = count_asking};
    osw_capture *capture = NULL;
    expect_ok(osw_capture_open((const char *[]){"."}, 1, NULL, 0, &options, &capture, &call_error));
    assert_int_equal(info_of(capture).key_frame, 0);
    assert_int_equal(osw_capture_read(capture, 4, &(osw_frame){.size = sizeof(osw_frame)}, NULL),
                     OSW_FILE_ERROR);
    osw_capture_destroy(capture);
    return count;
}

static void the_search_reads_few_frames_and_passes_over_corrupt_ones(void **state) {
    (void)state;
    assert_int_equal(frames_searched(sound), 0);
    assert_int_equal(frames_searched(one_always_covered), 6); /* 1, 2, 4, 8, 16 and 19 */
}

static void a_pair_without_a_calibration_has_a_key_frame_too(void **state) {
    (void)state;
    write_capture(black_at_first, 255);
    osw_capture *capture = open_pair("cam0", "cam1");
    assert_int_equal(info_of(capture).key_frame, 4);
    assert_frame(capture, 0, "0: 0 0");
    osw_capture_destroy(capture);
}

static void a_black_opening_does_not_decide_the_format(void **state) {
    (void)state;
    write_capture(black_at_first, 65535);
    for (int i = 0; i < CAMERAS; i++) {
        write_halves(i == 0 ? "cam0/0.png" : "cam1/0.png", SIDE, SIDE, 1, OSW_U8, 0, 0);
    }
    osw_capture *capture = open_here();
    assert_true(info_of(capture).type == OSW_U16 && info_of(capture).key_frame == 4);
    assert_frame(capture, 0, "0: 0 0");
    expect_circle(capture, 1);
    osw_capture_destroy(capture);
}

/* Returns how often the key frame was renewed. */
static int follow_pipe(opening *open, int key_frame) {
    write_capture(open, 65535);
    assert_non_null(freopen("frames.raw", "rb", stdin));
    const osw_read_options options = {.size = sizeof options, .raw_format = "gray16le"};
    osw_capture *capture = NULL;
    expect_ok(osw_capture_open((const char *[]){"-"}, 1, (const char *[]){"rig.json"}, 1, &options,
                               &capture, &call_error));
    static uint16_t samples[CAMERAS][PIXELS];
    const osw_image images[] = {{samples[0], 2 * SIDE, SIDE, SIDE, 1, OSW_U16, OSW_HOST, 0},
                                {samples[1], 2 * SIDE, SIDE, SIDE, 1, OSW_U16, OSW_HOST, 0}};
    int renewals = 0;
    for (int i = 0; i < FRAMES; i++) {
        osw_frame frame = {.size = sizeof frame};
        expect_ok(osw_capture_read_into(capture, i, images, &frame, &call_error));
        if (frame.shows_more != 0) {
            renewals++;
            expect_ok(osw_capture_renew_key(capture, &call_error));
            expect_ok(osw_capture_read(capture, i, &frame, &call_error));
            assert_memory_equal(frame.images[1].data, samples[1], sizeof samples[1]);
            assert_int_equal(frame.shows_more, 0);
        }
    }
    expect_refused(osw_capture_renew_key(capture, &call_error), "shows more");
    assert_int_equal(info_of(capture).key_frame, key_frame);
    expect_circle(capture, 0);
    expect_circle(capture, 1);
    osw_capture_destroy(capture);
    return renewals;
}

static void a_pipe_renews_its_key_frame_as_frames_come(void **state) {
    (void)state;
    assert_int_equal(follow_pipe(sound, 0), 0);
    assert_int_equal(follow_pipe(noise_at_first, 7), 1);
    assert_int_equal(follow_pipe(one_covered_at_first, 5), 1);
    assert_in_range(follow_pipe(fading_in, 10), 2, 9); /* at a quarter of its light */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(circles_come_from_frames_that_show_them),
        SCRATCH_TEST(the_search_reads_few_frames_and_passes_over_corrupt_ones),
        SCRATCH_TEST(a_pair_without_a_calibration_has_a_key_frame_too),
        SCRATCH_TEST(a_black_opening_does_not_decide_the_format),
        SCRATCH_TEST(a_pipe_renews_its_key_frame_as_frames_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
