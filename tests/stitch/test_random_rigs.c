/* Rigs and options that nobody would choose, up to the limits of what is accepted. Each is refused,
 * or stitched alike by the reference and the tuned code. Most telling under the sanitizers. */
#include "stitch/result.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <stdlib.h>

enum { TRIALS = 60 };

static uint64_t dice;

static double uniform(double low, double high) {
    dice = dice * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(dice >> 11) / 0x1p53;
}

static bool one_in(int times) { return uniform(0, times) < 1; }
static double spread(double low, double high) { return exp(uniform(log(low), log(high))); }

static osw_pose random_pose(double turn, double reach) {
    double angles[3];
    for (int k = 0; k < 3; k++) {
        angles[k] = uniform(-turn, turn);
    }
    osw_pose pose = turned_pose(angles[0], angles[1], angles[2]);
    for (int k = 0; k < 3; k++) {
        pose.position[k] = one_in(3) ? 0 : uniform(-reach, reach);
    }
    return pose;
}

static osw_camera random_lens(void) {
    osw_camera camera = {.size = sizeof camera, .model = (osw_lens_model)uniform(0, 3)};
    camera.width = (int32_t)spread(16, one_in(20) ? 4000 : 300);
    camera.height = (int32_t)spread(16, 300);
    camera.parameter_count = camera.model == OSW_LENS_DOUBLE_SPHERE ? 6 : 8;
    double *values = camera.parameters;
    values[0] = camera.width * (one_in(6) ? spread(0.01, 1000) : spread(0.15, 1.5));
    values[1] = values[0] * (one_in(6) ? spread(0.1, 10) : 1);
    values[2] = camera.width * (one_in(6) ? uniform(-3, 3) : 0.5);
    values[3] = camera.height * (one_in(6) ? uniform(-3, 3) : 0.5);
    for (int k = 4; k < 8; k++) {
        values[k] = one_in(4) ? uniform(-0.3, 0.3) : 0;
    }
    values[5] = camera.model == OSW_LENS_DOUBLE_SPHERE ? uniform(0, 1) : values[5];
    return camera;
}

/* Noise, or one value all over, with a black rectangle. */
static osw_image random_image(const osw_camera *camera, int32_t channels, osw_type type) {
    const osw_image image = blank_image(camera->width, camera->height, channels, type);
    const double top = type == OSW_U8 ? UINT8_MAX : UINT16_MAX;
    const double low = one_in(2) ? top : 0;
    const double high = one_in(3) ? 0 : top;
    const double left = uniform(-1, 1) * camera->width;
    const double above = uniform(-1, 1) * camera->height;
    for (int32_t y = 0; y < image.height; y++) {
        for (int32_t x = 0; x < image.width * channels; x++) {
            const int32_t column = x / channels;
            const bool hole =
                fabs(column - left) < image.width / 3.0 && fabs(y - above) < image.height / 3.0;
            set_sample(&image, column, y, x % channels, hole ? 0 : uniform(low, high));
        }
    }
    return image;
}

static void draw_capture(capture *taken, double size) {
    const int32_t count = one_in(12) ? OSW_MAX_STITCH_CAMERAS : (int32_t)spread(2, 8);
    const int32_t channels = one_in(2) ? 1 : 3;
    const osw_type type = one_in(2) ? OSW_U8 : OSW_U16;
    const double turn = one_in(4) ? 0 : spread(5, 180);
    const bool alike = one_in(2);
    expect_ok(osw_rig_create(&taken->rig, &call_error));
    while (taken->count < count) {
        const int32_t i = taken->count;
        osw_camera *camera = &taken->cameras[i];
        *camera = alike && i > 0 ? taken->cameras[0] : random_lens();
        camera->pose = random_pose(turn, size * (one_in(8) ? spread(1e-4, 1e4) : 1));
        if (osw_rig_add_camera(taken->rig, camera, NULL) == OSW_OK) {
            taken->count++;
            taken->images[i] = random_image(camera, channels, type);
            if (one_in(8)) {
                taken->masks[i] = random_image(camera, 1, type);
                (void)osw_rig_set_mask(taken->rig, i, &taken->masks[i],
                                       NULL); /* unless all black */
            }
        }
    }
}

static osw_stitch_options random_options(const capture *taken, double size) {
    osw_stitch_options options = {.size = sizeof options,
                                  .channels = taken->images[0].channels,
                                  .type = taken->images[0].type};
    options.width = 2 * (int32_t)spread(8, 200);
    options.method = (osw_sweep_method)uniform(0, 3);
    options.quality = (osw_quality)uniform(0, 3);
    options.steps = one_in(3) ? (int32_t)spread(1, OSW_MAX_STEPS + 1) : 0;
    options.cameras_per_direction = one_in(3) ? (int32_t)spread(1, 33) : 0;
    options.near_distance = one_in(4) ? spread(1e-6, 1e9) : one_in(3) ? size * spread(0.1, 9) : 0;
    options.far_distance = one_in(4) ? options.near_distance * (1 + spread(1e-12, 100)) : 0;
    options.far_distance = one_in(12) ? spread(1e-6, 1e9) : options.far_distance;
    options.depth_scale = one_in(4) ? fmin(spread(0.01, 3), 1) : 0;
    options.radius = one_in(12) ? spread(1e-6, 1e9) : 0;
    return options;
}

/* Draws again from elsewhere, and then with a camera moved. */
static void expect_alike(osw_stitcher *const plans[2], const capture *taken, double size) {
    osw_pose poses[OSW_MAX_STITCH_CAMERAS];
    for (int32_t i = 0; i < taken->count; i++) {
        poses[i] = taken->cameras[i].pose;
    }
    const osw_pose elsewhere =
        one_in(3) ? poses[0] : random_pose(180, one_in(2) ? spread(1, 5e9) : size * 9);
    poses[1] = random_pose(20, size);
    for (int round = 0; round < 3; round++) {
        result made[2];
        for (int k = 0; k < 2; k++) {
            if (round == 1) {
                expect_ok(osw_stitcher_set_viewpoint(plans[k], &elsewhere, &call_error));
            } else if (round == 2) {
                (void)osw_stitcher_set_poses(plans[k], poses, NULL, NULL);
            }
            made[k] = round == 1 ? fuse_plan(plans[k], taken) : run_plan(plans[k], taken);
        }
        expect_same_bytes(made[0], made[1]);
        for (int32_t at = 0; at < made[0].info.width * made[0].info.height; at++) {
            const int32_t x = at % made[0].info.width;
            const int32_t y = at / made[0].info.width;
            const double distance = sample_at(&made[0].out.distance, x, y, 0);
            assert_true(distance > 0 || distance == -INFINITY ||
                        (isnan(distance) && sample_at(&made[0].out.confidence, x, y, 0) == 0));
        }
        free_result(&made[0]);
        free_result(&made[1]);
    }
}

static void random_rigs_are_refused_or_stitched_alike(void **state) {
    (void)state;
    osw_context *contexts[2] = {context_on("cpu:reference", 1), context_on("cpu", 2)};
    for (int seed = 0; seed < TRIALS; seed++) {
        print_message("seed %d\n", seed);
        dice = seed * 0x9E3779B97F4A7C15U;
        const double size = one_in(4) ? spread(1e-5, 1e5) : 0.1;
        capture *taken = calloc(1, sizeof *taken);
        assert_non_null(taken);
        draw_capture(taken, size);
        const osw_stitch_options options = random_options(taken, size);
        osw_stitcher *plans[2];
        const osw_status status =
            osw_stitcher_create(contexts[0], taken->rig, &options, &plans[0], &call_error);
        assert_int_equal(osw_stitcher_create(contexts[1], taken->rig, &options, &plans[1], NULL),
                         status);
        if (status == OSW_OK) {
            expect_alike(plans, taken, size);
        } else {
            assert_int_equal(status, OSW_INVALID_ARGUMENT);
        }
        osw_stitcher_destroy(plans[0]);
        osw_stitcher_destroy(plans[1]);
        free_capture(taken);
    }
    osw_context_destroy(contexts[0]);
    osw_context_destroy(contexts[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_rigs_are_refused_or_stitched_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
