/* The simulator's images: repeatable, consistent between cameras, and with the noise asked for. */
#include "geometry/pose.h"
#include "simulate/scenes.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

static osw_rig *fisheye_pair(double radius) {
    osw_camera cameras[2];
    place_in_ring(cameras, 2, camera_with_field(OSW_LENS_KANNALA_BRANDT, 131, 117, 190), radius);
    return rig_of(cameras, 2);
}

static double deviation(const osw_image *a, const osw_image *b, double scale_of_b) {
    double sum = 0;
    for (int32_t y = 0; y < a->height; y++) {
        for (int32_t i = 0; i < a->width * a->channels; i++) {
            sum += pow(sample_at(a, 0, y, i) - scale_of_b * sample_at(b, 0, y, i), 2);
        }
    }
    return sqrt(sum / (a->width * a->height * a->channels));
}

static void the_seed_decides_the_bytes_and_threads_do_not(void **state) {
    (void)state;
    osw_rig *rig = fisheye_pair(0.1);
    for (int kind = OSW_SCENE_ROOM; kind <= OSW_SCENE_POST; kind++) {
        sitting with = {.scene = {.kind = (osw_scene_kind)kind, .noise = 0.005}, .threads = 1};
        view alone = camera_view(with, rig, 0);
        with.threads = 5;
        view shared = camera_view(with, rig, 0);
        with.scene.seed = 1;
        view other = camera_view(with, rig, 0);
        assert_true(same_pixels(&alone.image, &shared.image));
        assert_true(same_pixels(&alone.distance, &shared.distance));
        expect_at_least(deviation(&alone.image, &other.image, 1), 10);
        free_view(&alone);
        free_view(&shared);
        free_view(&other);
    }
    osw_rig_destroy(rig);
}

static void scaling_rig_and_scene_changes_only_the_distances(void **state) {
    (void)state;
    osw_rig *small_rig = fisheye_pair(0.1);
    osw_rig *large_rig = fisheye_pair(2);
    view small = camera_view((sitting){.scene.scale = 1}, small_rig, 1);
    view large = camera_view((sitting){.scene.scale = 20}, large_rig, 1);
    expect_at_most(largest_difference(&small.image, &large.image), 1);
    expect_at_most(deviation(&small.distance, &large.distance, 1.0 / 20), 1e-6);
    free_view(&small);
    free_view(&large);
    osw_rig_destroy(small_rig);
    osw_rig_destroy(large_rig);
}

static void moving_the_origin_with_the_viewpoint_changes_nothing(void **state) {
    (void)state;
    const osw_pose origin = outward_pose(70, -40, 25, 30);
    const osw_pose viewpoint = outward_pose(10, 5, 0, 0.2);
    view still = panorama_view((sitting){0}, viewpoint, 128);
    view moved =
        panorama_view((sitting){.scene.origin = &origin}, composed_pose(&origin, &viewpoint), 128);
    expect_at_most(largest_difference(&still.image, &moved.image), 1);
    expect_at_most(largest_difference(&still.distance, &moved.distance), 1e-5);
    free_view(&still);
    free_view(&moved);
}

static double green_between_pixels(const osw_image *image, const double pixel[2]) {
    const int32_t x = (int32_t)pixel[0];
    const int32_t y = (int32_t)pixel[1];
    double sum = 0;
    for (int32_t j = y; j < y + 2; j++) {
        for (int32_t i = x; i < x + 2; i++) {
            sum += (1 - fabs(pixel[0] - i)) * (1 - fabs(pixel[1] - j)) * sample_at(image, i, j, 1);
        }
    }
    return sum;
}

static void a_camera_agrees_with_the_panorama_about_colour(void **state) {
    (void)state;
    enum { WIDTH = 512 };
    osw_camera camera = camera_with_field(OSW_LENS_KANNALA_BRANDT, 300, 300, 200);
    camera.pose = outward_pose(40, -20, 30, 0.1);
    osw_rig *rig = rig_of(&camera, 1);
    for (int kind = OSW_SCENE_ROOM; kind <= OSW_SCENE_POST; kind++) {
        const sitting with = {.scene.kind = (osw_scene_kind)kind};
        view seen = camera_view(with, rig, 0);
        view truth = panorama_view(with, turned_pose(0, 0, 0), WIDTH);
        int compared = 0;
        int close = 0;
        for (int32_t at = 0; at < WIDTH * WIDTH / 2; at++) {
            const double distance = sample_at(&truth.distance, at % WIDTH, at / WIDTH, 0);
            double offset[3];
            double point[3];
            double pixel[2];
            panorama_direction(at % WIDTH, at / WIDTH, WIDTH, offset);
            for (int i = 0; i < 3; i++) {
                offset[i] -= camera.pose.position[i] / distance;
            }
            osw_rotate_back(camera.pose.rotation, offset, point);
            if (point[2] > 0) {
                expect_ok(osw_rig_project(rig, 0, point, 1, pixel, &call_error));
                compared++;
                close += fabs(green_between_pixels(&seen.image, pixel) -
                              sample_at(&truth.image, at % WIDTH, at / WIDTH, 1)) < 8;
            }
        }
        expect_at_least((double)close / compared, 0.9); /* the rest are outlines, or hidden */
        free_view(&seen);
        free_view(&truth);
    }
    osw_rig_destroy(rig);
}

static void noise_has_its_deviation_and_is_fresh_for_each_frame_and_camera(void **state) {
    (void)state;
    const osw_camera camera = camera_with_field(OSW_LENS_PINHOLE, 128, 96, 90);
    osw_rig *rig = rig_of((osw_camera[]){camera, camera}, 2);
    sitting with = {.scene.kind = OSW_SCENE_SPHERE, .type = OSW_U16};
    view clean = camera_view(with, rig, 0);
    view clean_truth = panorama_view(with, camera.pose, 32);
    with.scene.noise = 0.01;
    view noisy = camera_view(with, rig, 0);
    view twin = camera_view(with, rig, 1);
    with.frame = 1;
    view later = camera_view(with, rig, 0);
    view truth = panorama_view(with, camera.pose, 32);
    expect_near(deviation(&noisy.image, &clean.image, 1) / 65535, 0.01, 0.0002);
    expect_near(deviation(&noisy.image, &twin.image, 1) / 65535, 0.01 * sqrt(2), 0.0003);
    expect_near(deviation(&noisy.image, &later.image, 1) / 65535, 0.01 * sqrt(2), 0.0003);
    assert_true(same_pixels(&truth.image, &clean_truth.image));
    view *const views[] = {&clean, &clean_truth, &noisy, &twin, &later, &truth};
    for (int i = 0; i < LENGTH_OF(views); i++) {
        free_view(views[i]);
    }
    osw_rig_destroy(rig);
}

static void grey_and_16_bits_show_the_same_picture(void **state) {
    (void)state;
    const osw_pose viewpoint = turned_pose(0, 0, 0);
    view colour = panorama_view((sitting){.scene.kind = OSW_SCENE_SPHERE}, viewpoint, 64);
    view grey = panorama_view(
        (sitting){.scene.kind = OSW_SCENE_SPHERE, .channels = 1, .type = OSW_U16}, viewpoint, 64);
    int finer = 0;
    for (int32_t y = 0; y < 32; y++) {
        for (int32_t x = 0; x < 64; x++) {
            const double luma = 0.299 * sample_at(&colour.image, x, y, 0) +
                                0.587 * sample_at(&colour.image, x, y, 1) +
                                0.114 * sample_at(&colour.image, x, y, 2);
            expect_near(sample_at(&grey.image, x, y, 0) / 257, luma, 0.51);
            finer += (int)sample_at(&grey.image, x, y, 0) % 257 != 0;
        }
    }
    expect_at_least(finer, 2000);
    free_view(&colour);
    free_view(&grey);
}

static void a_mask_blacks_out_only_its_zeros(void **state) {
    (void)state;
    osw_rig *rig = fisheye_pair(0.1);
    const sitting with = {.scene.noise = 0.02};
    view whole = camera_view(with, rig, 0);
    for (int32_t y = 0; y < whole.mask.height; y++) {
        for (int32_t x = 0; x < whole.mask.width; x++) {
            set_sample(&whole.mask, x, y, 0, 4 * (x - 40));
            for (int32_t channel = 0; channel < 3 && x <= 40; channel++) {
                set_sample(&whole.image, x, y, channel, 0);
                set_sample(&whole.distance, x, y, 0, NAN);
            }
        }
    }
    expect_ok(osw_rig_set_mask(rig, 0, &whole.mask, &call_error));
    view masked = camera_view(with, rig, 0);
    assert_true(same_pixels(&masked.image, &whole.image));
    assert_true(same_pixels(&masked.distance, &whole.distance));
    assert_true(same_pixels(&masked.mask, &whole.mask));
    free_view(&whole);
    free_view(&masked);
    osw_rig_destroy(rig);
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    const osw_context_options on_cpu = {.size = sizeof on_cpu, .threads = 1, .device = "cpu"};
    osw_context *context = NULL;
    osw_scene *scene = NULL;
    expect_ok(osw_context_create(&on_cpu, &context, &call_error));
    const osw_pose no_rotation = {{0}, {0}};
    const uint32_t size = sizeof(osw_scene_options);
    const struct {
        osw_scene_options options;
        const char *cause;
    } table[] = {{{size, .kind = (osw_scene_kind)4}, "kind"},
                 {{size, .scale = -1}, "scale"},
                 {{size, .scale = NAN}, "scale"},
                 {{size, .noise = 2}, "noise"},
                 {{size, .origin = &no_rotation}, "origin"}};
    for (int i = 0; i < LENGTH_OF(table); i++) {
        expect_refused(osw_scene_create(context, &table[i].options, &scene, &call_error),
                       table[i].cause);
        assert_null(scene);
    }
    expect_ok(osw_scene_create(context, NULL, &scene, &call_error));
    osw_rig *rig = fisheye_pair(60);
    osw_image image = blank_image(131, 117, 3, OSW_U8);
    osw_image small = blank_image(64, 32, 1, OSW_F32);
    const osw_pose centre = turned_pose(0, 0, 0);
    expect_refused(osw_scene_render_camera(scene, rig, 2, 0, &image, NULL, NULL, &call_error),
                   "no camera 2");
    expect_refused(osw_scene_render_camera(scene, rig, 0, 0, NULL, &small, NULL, &call_error),
                   "131x117");
    expect_refused(osw_scene_render_camera(scene, rig, 1, 0, &image, NULL, NULL, &call_error),
                   "cam1 is outside");
    expect_refused(osw_scene_render_panorama(scene, &centre, 0, &small, NULL, &call_error),
                   "8-bit");
    expect_refused(osw_scene_render_panorama(scene, NULL, 0, NULL, &small, &call_error),
                   "viewpoint");
    osw_image_free(&image);
    osw_image_free(&small);
    osw_rig_destroy(rig);
    osw_scene_destroy(scene);
    osw_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_decides_the_bytes_and_threads_do_not),
        cmocka_unit_test(scaling_rig_and_scene_changes_only_the_distances),
        cmocka_unit_test(moving_the_origin_with_the_viewpoint_changes_nothing),
        cmocka_unit_test(a_camera_agrees_with_the_panorama_about_colour),
        cmocka_unit_test(noise_has_its_deviation_and_is_fresh_for_each_frame_and_camera),
        cmocka_unit_test(grey_and_16_bits_show_the_same_picture),
        cmocka_unit_test(a_mask_blacks_out_only_its_zeros),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
