/* Adding, reading and refusing cameras. */
#include "rig/rig.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <string.h>

static osw_camera sound_camera(osw_lens_model model) {
    osw_camera camera = camera_with_field(model, 640, 480, 100);
    memcpy(camera.name, "left", sizeof "left");
    camera.pose = outward_pose(31, 17, 5, 0.1);
    return camera;
}

static void expect_camera_refused(const osw_camera *camera, const char *cause) {
    osw_rig *rig = rig_of(NULL, 0);
    expect_refused(osw_rig_add_camera(rig, camera, &call_error), cause);
    expect_refused(osw_rig_add_camera(rig, camera, &call_error), "camera left");
    assert_int_equal(osw_rig_add_camera(rig, camera, NULL), OSW_INVALID_ARGUMENT);
    assert_int_equal(osw_rig_camera_count(rig), 0);
    osw_rig_destroy(rig);
}

static void hundreds_of_cameras_come_back_with_default_names(void **state) {
    (void)state;
    static osw_camera cameras[300];
    place_in_ring(cameras, 300, camera_with_field(OSW_LENS_DOUBLE_SPHERE, 64, 48, 180), 1);
    osw_rig *rig = rig_of(cameras, 300);
    assert_int_equal(osw_rig_camera_count(rig), 300);
    osw_camera read = {.size = sizeof read};
    for (int32_t i = 0; i < 300; i++) {
        expect_ok(osw_rig_get_camera(rig, i, &read, &call_error));
        assert_memory_equal(&read.pose, &cameras[i].pose, sizeof read.pose);
        assert_memory_equal(read.parameters, cameras[i].parameters, sizeof read.parameters);
    }
    assert_string_equal(read.name, "cam299");
    osw_rig_destroy(rig);
}

static void absurd_lens_parameters_are_refused(void **state) {
    (void)state;
    const struct {
        osw_lens_model model;
        int parameter;
        double value;
        const char *cause;
    } table[] = {{OSW_LENS_PINHOLE, 0, 0, "positive"},
                 {OSW_LENS_PINHOLE, 1, -300, "positive"},
                 {OSW_LENS_PINHOLE, 0, 0.8, "in pixels"},
                 {OSW_LENS_PINHOLE, 1, 1e7, "absurd"},
                 {OSW_LENS_PINHOLE, 2, 50000, "principal point"},
                 {OSW_LENS_PINHOLE, 3, NAN, "not finite"},
                 {OSW_LENS_PINHOLE, 4, -5000, "folds"},
                 {OSW_LENS_KANNALA_BRANDT, 7, INFINITY, "not finite"},
                 {OSW_LENS_KANNALA_BRANDT, 5, 1e30, "absurdly large"},
                 {OSW_LENS_DOUBLE_SPHERE, 4, -1, "xi"},
                 {OSW_LENS_DOUBLE_SPHERE, 5, 1.01, "alpha"},
                 {OSW_LENS_DOUBLE_SPHERE, 5, -0.01, "alpha"}};
    for (int i = 0; i < LENGTH_OF(table); i++) {
        osw_camera camera = sound_camera(table[i].model);
        camera.parameters[table[i].parameter] = table[i].value;
        expect_camera_refused(&camera, table[i].cause);
    }
}

static void wrong_models_counts_and_sizes_are_refused(void **state) {
    (void)state;
    const int32_t counts[] = {-1, 0, 3, 5, 7, 10, 13, 41, 68};
    for (int model = OSW_LENS_PINHOLE; model <= OSW_LENS_DOUBLE_SPHERE; model++) {
        osw_camera camera = sound_camera((osw_lens_model)model);
        for (int i = 0; i < LENGTH_OF(counts); i++) {
            camera.parameter_count = counts[i];
            expect_camera_refused(&camera, "lens parameters");
        }
    }
    const int32_t sides[] = {-640, 0, 1, OSW_MAX_IMAGE_SIDE + 1};
    osw_camera camera = sound_camera(OSW_LENS_PINHOLE);
    for (int i = 0; i < LENGTH_OF(sides); i++) {
        camera.height = sides[i];
        expect_camera_refused(&camera, "image size");
    }
    camera.model = (osw_lens_model)99;
    expect_camera_refused(&camera, "model");
}

static void broken_poses_are_refused(void **state) {
    (void)state;
    const osw_camera sound = sound_camera(OSW_LENS_PINHOLE);
    osw_camera camera = sound;
    camera.pose.position[1] = NAN;
    expect_camera_refused(&camera, "not finite");
    camera.pose.position[1] = 1e20;
    expect_camera_refused(&camera, "far away");
    camera = sound;
    camera.pose.rotation[4] = INFINITY;
    expect_camera_refused(&camera, "not finite");
    const double factors[] = {0, 1.01, -1};
    for (int i = 0; i < LENGTH_OF(factors); i++) {
        for (int j = 0; j < 9; j++) {
            camera.pose.rotation[j] = factors[i] * sound.pose.rotation[j];
        }
        expect_camera_refused(&camera, factors[i] < 0 ? "reflection" : "not a rotation");
    }
}

static void rotations_rounded_to_four_decimals_are_kept_as_given(void **state) {
    (void)state;
    osw_camera camera = sound_camera(OSW_LENS_PINHOLE);
    for (int turn = 0; turn < 200; turn++) {
        camera.pose = turned_pose(37.0 * turn, 11.3 * turn, 5.7 * turn);
        for (int i = 0; i < 9; i++) {
            camera.pose.rotation[i] = round(camera.pose.rotation[i] * 1e4) / 1e4;
        }
        osw_rig *rig = rig_of(&camera, 1);
        osw_camera read = {.size = sizeof read};
        expect_ok(osw_rig_get_camera(rig, 0, &read, &call_error));
        assert_memory_equal(&read.pose, &camera.pose, sizeof read.pose);
        osw_rig_destroy(rig);
    }
}

static void batches_mark_what_is_outside_the_domain(void **state) {
    (void)state;
    const osw_camera camera = sound_camera(OSW_LENS_PINHOLE);
    osw_rig *rig = rig_of(&camera, 1);
    const double points[9] = {0, 0, 5, 1, 0, -1, 0, 3, 4};
    double pixels[6];
    double rays[9];
    expect_ok(osw_rig_project(rig, 0, points, 3, pixels, &call_error));
    expect_ok(osw_rig_unproject(rig, 0, pixels, 3, rays, &call_error));
    expect_near(pixels[0], camera.parameters[2], 1e-12);
    assert_true(isnan(pixels[2]) && isnan(pixels[3]));
    for (int i = 0; i < 3; i++) {
        expect_near(rays[i], points[i] / 5, 1e-12);
        assert_true(isnan(rays[3 + i]));
        expect_near(rays[6 + i], points[6 + i] / 5, 1e-12);
    }
    osw_rig_destroy(rig);
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    osw_camera camera = sound_camera(OSW_LENS_PINHOLE);
    osw_rig *rig = rig_of(&camera, 1);
    double numbers[3] = {0};
    expect_refused(osw_rig_create(NULL, &call_error), "NULL");
    expect_refused(osw_rig_add_camera(NULL, &camera, &call_error), "NULL");
    expect_refused(osw_rig_add_camera(rig, NULL, &call_error), "NULL");
    expect_refused(osw_rig_get_camera(rig, 1, &camera, &call_error), "no camera 1");
    expect_refused(osw_rig_get_camera(rig, 0, NULL, &call_error), "");
    expect_refused(osw_rig_project(rig, -1, numbers, 1, numbers, &call_error), "no camera -1");
    expect_refused(osw_rig_project(rig, 0, numbers, -1, numbers, &call_error), "negative");
    expect_refused(osw_rig_unproject(rig, 0, NULL, 1, numbers, &call_error), "NULL");
    expect_ok(osw_rig_unproject(rig, 0, NULL, 0, NULL, &call_error));
    memset(camera.name, 'a', sizeof camera.name);
    expect_refused(osw_rig_add_camera(rig, &camera, &call_error), "name");
    camera.size = 0;
    expect_refused(osw_rig_add_camera(rig, &camera, &call_error), "size");
    assert_int_equal(osw_rig_camera_count(NULL), 0);
    osw_rig_destroy(rig);
    osw_rig_destroy(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hundreds_of_cameras_come_back_with_default_names),
        cmocka_unit_test(absurd_lens_parameters_are_refused),
        cmocka_unit_test(wrong_models_counts_and_sizes_are_refused),
        cmocka_unit_test(broken_poses_are_refused),
        cmocka_unit_test(rotations_rounded_to_four_decimals_are_kept_as_given),
        cmocka_unit_test(batches_mark_what_is_outside_the_domain),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
