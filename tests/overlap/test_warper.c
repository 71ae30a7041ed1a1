/* Layers from a rig, against the ray tracer's panorama of a sphere of radius 2. */
#include "kernels/devices.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/overlap.h>
#include <omnisweep/simulate.h>

enum { CAMERAS = 3, SIDE = 160, WIDTH = 200, HEIGHT = WIDTH / 2 };

static device_list devices;
static const osw_pose VIEWPOINT = {{0.05, -0.1, 0}, {0, 0, 1, 0, 1, 0, -1, 0, 0}};

static struct {
    osw_rig *rig;
    osw_image images[CAMERAS];
    osw_image panorama;
    osw_image distance;
} scene;

static int render_scene(void **state) {
    (void)state;
    osw_camera cameras[CAMERAS];
    place_in_ring(cameras, CAMERAS, camera_with_field(OSW_LENS_KANNALA_BRANDT, SIDE, SIDE, 180),
                  0.25);
    scene.rig = rig_of(cameras, CAMERAS);
    const osw_scene_options options = {.size = sizeof options, .kind = OSW_SCENE_SPHERE};
    osw_scene *sphere = NULL;
    expect_ok(osw_scene_create(devices.contexts[0], &options, &sphere, &call_error));
    for (int32_t i = 0; i < CAMERAS; i++) {
        scene.images[i] = blank_image(SIDE, SIDE, 3, OSW_U8);
        expect_ok(osw_scene_render_camera(sphere, scene.rig, i, 0, &scene.images[i], NULL, NULL,
                                          &call_error));
    }
    scene.panorama = blank_image(WIDTH, HEIGHT, 3, OSW_U8);
    scene.distance = blank_image(WIDTH, HEIGHT, 1, OSW_F32);
    expect_ok(osw_scene_render_panorama(sphere, &VIEWPOINT, 0, &scene.panorama, &scene.distance,
                                        &call_error));
    osw_scene_destroy(sphere);
    return 0;
}

static int free_scene(void **state) {
    (void)state;
    osw_rig_destroy(scene.rig);
    for (int32_t i = 0; i < CAMERAS; i++) {
        osw_image_free(&scene.images[i]);
    }
    osw_image_free(&scene.panorama);
    osw_image_free(&scene.distance);
    return 0;
}

typedef struct drawn {
    osw_image view;
    osw_image valid;
} drawn;

/* The same bytes on every device. */
static drawn draw_view(osw_overlap_view view, double radius, const osw_image *distance) {
    const osw_warper_options options = {sizeof options, WIDTH, .radius = radius,
                                        .viewpoint = &VIEWPOINT};
    const osw_overlap_options drawing = {sizeof drawing, view, .square = 5};
    const drawn first = {blank_image(WIDTH, HEIGHT, 3, OSW_U8),
                         blank_image(WIDTH, HEIGHT, 1, OSW_U8)};
    osw_image again = blank_image(WIDTH, HEIGHT, 3, OSW_U8);
    for (int32_t device = 0; device < devices.count; device++) {
        osw_context *context = devices.contexts[device];
        osw_warper *warper = NULL;
        osw_layer layers[CAMERAS];
        expect_ok(osw_warper_create(context, scene.rig, &options, &warper, &call_error));
        expect_ok(osw_warper_run(warper, scene.images, distance, layers, NULL, &call_error));
        expect_ok(osw_overlap(context, layers, CAMERAS, &drawing,
                              device == 0 ? &first.view : &again, &first.valid, NULL, &call_error));
        assert_true(device == 0 || same_pixels(&first.view, &again));
        osw_warper_destroy(warper);
    }
    osw_image_free(&again);
    return first;
}

/* Over the valid pixels: the mean distance from `truth`, or from black. Frees the images. */
static double mean_gap(drawn result, const osw_image *truth) {
    double sum = 0;
    int32_t count = 0;
    for (int32_t i = 0; i < WIDTH * HEIGHT; i++) {
        for (int32_t c = 0; c < 3 && sample_at(&result.valid, i % WIDTH, i / WIDTH, 0) > 0; c++) {
            sum += fabs(sample_at(&result.view, i % WIDTH, i / WIDTH, c) -
                        (truth != NULL ? sample_at(truth, i % WIDTH, i / WIDTH, c) : 0));
            count++;
        }
    }
    expect_at_least(count, WIDTH * HEIGHT / 2.0);
    osw_image_free(&result.view);
    osw_image_free(&result.valid);
    return sum / count;
}

static void the_true_distance_gives_the_true_panorama(void **state) {
    (void)state;
    const double with =
        mean_gap(draw_view(OSW_OVERLAP_CHECKER, 0, &scene.distance), &scene.panorama);
    const double without = mean_gap(draw_view(OSW_OVERLAP_CHECKER, 0, NULL), &scene.panorama);
    expect_at_most(with, 5.5);
    expect_at_least(without, 2.5 * with);
}

static void unknown_distances_take_the_radius(void **state) {
    (void)state;
    osw_image distance = blank_image(WIDTH, HEIGHT, 1, OSW_F32);
    const double assumed = mean_gap(draw_view(OSW_OVERLAP_EXPOSURE, 2, NULL), NULL);
    const double far = mean_gap(draw_view(OSW_OVERLAP_EXPOSURE, 0, NULL), NULL);
    expect_at_most(assumed, 0.7 * far);
    const double values[] = {NAN, 0, -1, 2, INFINITY};
    for (int32_t i = 0; i < LENGTH_OF(values); i++) {
        fill_samples(&distance, values[i]);
        expect_near(mean_gap(draw_view(OSW_OVERLAP_EXPOSURE, 2, &distance), NULL),
                    isinf(values[i]) ? far : assumed, 0);
    }
    osw_image_free(&distance);
}

static void exposure_is_left_as_it_is(void **state) {
    (void)state;
    osw_image kept[CAMERAS];
    for (int32_t i = 0; i < CAMERAS; i++) {
        kept[i] = scene.images[i];
        scene.images[i] = blank_image(SIDE, SIDE, 3, OSW_U8);
        fill_samples(&scene.images[i], i == 1 ? 140 : 100);
    }
    drawn result = draw_view(OSW_OVERLAP_EXPOSURE, 0, NULL);
    /* The viewpoint faces 90°, and the cameras 0°, 120° and 240°. */
    expect_near(sample_at(&result.view, WIDTH * (180 + 60 - 90) / 360, HEIGHT / 2, 0), 40, 0);
    expect_near(sample_at(&result.valid, WIDTH * (180 - 60 - 90) / 360, HEIGHT / 2, 0), 255, 0);
    expect_near(sample_at(&result.view, WIDTH * (180 - 60 - 90) / 360, HEIGHT / 2, 0), 0, 0);
    expect_near(sample_at(&result.valid, WIDTH * (180 + 120 - 90) / 360, HEIGHT / 2, 0), 0, 0);
    osw_image_free(&result.view);
    osw_image_free(&result.valid);
    for (int32_t i = 0; i < CAMERAS; i++) {
        osw_image_free(&scene.images[i]);
        scene.images[i] = kept[i];
    }
}

static void mistakes_are_named(void **state) {
    (void)state;
    osw_context *context = devices.contexts[0];
    osw_warper *warper = NULL;
    osw_layer layers[CAMERAS];
    osw_warper_options options = {.size = sizeof options, .width = 33};
    expect_refused(osw_warper_create(context, scene.rig, &options, &warper, &call_error), "even");
    options = (osw_warper_options){.size = sizeof options, .radius = -1};
    expect_refused(osw_warper_create(context, scene.rig, &options, &warper, &call_error), "radius");
    options = (osw_warper_options){.size = sizeof options, .width = 32};
    expect_ok(osw_warper_create(context, scene.rig, &options, &warper, &call_error));
    expect_refused(osw_warper_run(warper, scene.images, &scene.distance, layers, NULL, &call_error),
                   "the distance is 200x100");
    const osw_image wrong[CAMERAS] = {scene.images[0], scene.panorama, scene.images[2]};
    expect_refused(osw_warper_run(warper, wrong, NULL, layers, NULL, &call_error),
                   "camera 1's image");
    osw_warper_destroy(warper);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_true_distance_gives_the_true_panorama),
                                       cmocka_unit_test(unknown_distances_take_the_radius),
                                       cmocka_unit_test(exposure_is_left_as_it_is),
                                       cmocka_unit_test(mistakes_are_named)};
    open_devices(&devices, 2);
    const int failures = cmocka_run_group_tests(tests, render_scene, free_scene);
    close_devices(&devices);
    return failures;
}
