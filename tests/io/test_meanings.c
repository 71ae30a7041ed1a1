/* Measured, too far, too near and unknown: their shares, and what each file makes of them. */
#include "captures.h"

#include "support/cameras.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MEASURED, TOO_FAR, TOO_NEAR, UNKNOWN, MEANINGS };

static const float metres[MEANINGS] = {2, INFINITY, -INFINITY, NAN};
static const float pixels[MEANINGS] = {2, 0, INFINITY, NAN};

static float distances[HEIGHT][WIDTH];
static float disparities[HEIGHT][WIDTH];
static uint8_t confidences[HEIGHT][WIDTH];

static const osw_image distance = {distances, sizeof *distances, WIDTH,    HEIGHT,
                                   1,         OSW_F32,           OSW_HOST, 0};
static const osw_image disparity = {
    disparities, sizeof *disparities, WIDTH, HEIGHT, 1, OSW_F32, OSW_HOST, 0};
static const osw_image confidence = {confidences, WIDTH, WIDTH, HEIGHT, 1, OSW_U8, OSW_HOST, 0};

/* Four bands of rows. Even what is unknown has confidence, so that no file can rely on that. */
static void paint(void) {
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        distances[i / WIDTH][i % WIDTH] = metres[i / WIDTH * MEANINGS / HEIGHT];
        disparities[i / WIDTH][i % WIDTH] = pixels[i / WIDTH * MEANINGS / HEIGHT];
    }
    memset(confidences, 200, sizeof confidences);
}

static void expect_shares(const osw_image *map, osw_map_kind kind, const osw_image *guesses,
                          const double wanted[5]) {
    osw_shares shares = {.size = sizeof shares};
    expect_ok(osw_map_shares(map, kind, guesses, &shares, &call_error));
    const double found[] = {shares.measured, shares.too_far, shares.too_near, shares.unknown,
                            shares.filled};
    for (int i = 0; i < LENGTH_OF(found); i++) {
        expect_near(found[i], wanted[i], 1e-12);
    }
}

static void a_panoramas_shares_are_of_the_sphere(void **state) {
    (void)state;
    paint();
    const double cap = (1 - cos(M_PI / 4)) / 2;
    expect_shares(&distance, OSW_MAP_PANORAMA, NULL, (double[]){cap, 0.5 - cap, 0.5 - cap, cap, 0});
    expect_shares(&distance, OSW_MAP_IMAGE, NULL, (double[]){0.25, 0.25, 0.25, 0.25, 0});
    expect_shares(&disparity, OSW_MAP_DISPARITY, NULL, (double[]){0.5, 0, 0.25, 0.25, 0});
    expect_refused(osw_map_shares(&confidence, OSW_MAP_IMAGE, NULL,
                                  &(osw_shares){.size = sizeof(osw_shares)}, &call_error),
                   "the map");
}

static void a_guess_is_no_measurement(void **state) {
    (void)state;
    paint();
    for (int y = 0; y < HEIGHT; y++) {
        memset(confidences[y], 0, WIDTH / 2);
    }
    expect_shares(&distance, OSW_MAP_IMAGE, &confidence,
                  (double[]){0.125, 0.125, 0.125, 0.625, 0.375});
    expect_shares(&disparity, OSW_MAP_DISPARITY, &confidence,
                  (double[]){0.25, 0, 0.125, 0.625, 0.375});
}

/* The first pixel of each band of a picture's last HEIGHT rows. */
static void expect_bands(const char *path, const void *wanted, size_t pixel_bytes) {
    osw_image image;
    expect_ok(osw_image_read(path, &image, &call_error));
    for (size_t i = 0; i < MEANINGS; i++) {
        const int64_t y = image.height - HEIGHT + (int64_t)i * HEIGHT / MEANINGS;
        assert_memory_equal((const char *)image.data + y * image.stride,
                            (const char *)wanted + i * pixel_bytes, pixel_bytes);
    }
    osw_image_free(&image);
}

static void expect_colours(const char *path) {
    osw_image image;
    expect_ok(osw_image_read(path, &image, &call_error));
    const uint8_t *colours[MEANINGS];
    for (int i = 0; i < MEANINGS; i++) {
        colours[i] = (const uint8_t *)image.data + (HEIGHT + i * HEIGHT / MEANINGS) * image.stride;
        for (int j = 0; j < i; j++) {
            assert_true(abs(colours[i][0] - colours[j][0]) + abs(colours[i][1] - colours[j][1]) +
                            abs(colours[i][2] - colours[j][2]) >
                        80);
        }
    }
    assert_memory_equal(colours[TOO_NEAR], ((uint8_t[]){0, 230, 255}), 3);
    assert_memory_equal(colours[UNKNOWN], ((uint8_t[]){0, 0, 0}), 3);
    osw_image_free(&image);
}

static void expect_lengths(const char *kind) {
    char path[32];
    snprintf(path, sizeof path, "%s.pfm", kind);
    expect_bands(path, metres, sizeof(float));
    snprintf(path, sizeof path, "%s_mm.png", kind);
    expect_bands(path, (uint16_t[]){2000, 0, 0, 0}, sizeof(uint16_t));
#ifdef OSW_HAVE_TIFF
    snprintf(path, sizeof path, "%s.tiff", kind);
    expect_bands(path, metres, sizeof(float));
#endif
    expect_colours("preview.png");
    assert_mentions(read_bytes("cloud.ply", NULL), "element vertex 640\n");
}

static osw_output *create_output(int32_t formats) {
#ifdef OSW_HAVE_TIFF
    formats |= OSW_FORMAT_TIFF;
#endif
    const osw_output_options options = {
        .size = sizeof options, .point_cloud = 1, .formats = formats | OSW_FORMAT_MILLIMETRES};
    osw_output *output = NULL;
    expect_ok(osw_output_create(".", &options, &output, &call_error));
    paint();
    return output;
}

static void a_stitchs_files_keep_them_apart(void **state) {
    (void)state;
    osw_output *output = create_output(0);
    const osw_stitch_outputs images = {.size = sizeof images,
                                       .panorama = confidence,
                                       .distance = distance,
                                       .confidence = confidence};
    expect_ok(osw_output_add_stitch(output, NULL, &images, &(osw_pose){0}, &call_error));
    expect_ok(osw_output_commit(output, &call_error));
    osw_output_destroy(output);
    expect_lengths("distance");
}

static void a_pairs_files_keep_them_apart_or_say_unknown(void **state) {
    (void)state;
    osw_output *output = create_output(OSW_FORMAT_INT16 | OSW_FORMAT_KITTI);
    osw_rig *rig = rig_of((osw_camera[]){camera_in_row(0), camera_in_row(1)}, 2);
    const osw_stereo_outputs images = {.size = sizeof images,
                                       .disparity = disparity,
                                       .confidence = confidence,
                                       .depth = distance,
                                       .distance = distance};
    const osw_stereo_files files = {
        .size = sizeof files, .images = &images, .picture = &confidence, .rig = rig};
    expect_ok(osw_output_add_stereo(output, NULL, &files, &call_error));
    expect_ok(osw_output_commit(output, &call_error));
    osw_output_destroy(output);
    osw_rig_destroy(rig);
    expect_lengths("depth");
    expect_bands("distance.pfm", metres, sizeof(float));
    expect_bands("disparity.pfm", (float[]){2, 0, INFINITY, INFINITY}, sizeof(float));
    expect_bands("disparity_kitti.png", (uint16_t[]){512, 1, 0, 0}, sizeof(uint16_t));
    enum { HEADER_BYTES = 128, BAND_BYTES = 2 * WIDTH * HEIGHT / MEANINGS };
    const char *array = read_bytes("disparity_int16.npy", NULL) + HEADER_BYTES;
    for (size_t i = 0; i < MEANINGS; i++) {
        assert_memory_equal(array + i * BAND_BYTES, &((int16_t[]){32, 0, -16, -16})[i], 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_panoramas_shares_are_of_the_sphere),
        SCRATCH_TEST(a_guess_is_no_measurement),
        SCRATCH_TEST(a_stitchs_files_keep_them_apart),
        SCRATCH_TEST(a_pairs_files_keep_them_apart_or_say_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
