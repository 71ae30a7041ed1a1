/* The default viewpoint is upright and faces forward, however the cameras are mounted. */
#include "rig/rig.h"
#include "support/cameras.h"
#include "support/expect.h"

typedef struct mounting {
    double yaw;
    double pitch;
    double roll;
} mounting;

static const osw_pose same_frame = {.rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};

/* x forward, y left and z up, with the origin away from the cameras. */
static const osw_pose imu_frame = {{0.4, -0.2, 1.5}, {0, 0, 1, -1, 0, 0, 0, -1, 0}};

static osw_pose viewpoint_of(const mounting *mountings, int count, const osw_pose *frame,
                             osw_axes axes) {
    osw_camera camera = camera_with_field(OSW_LENS_PINHOLE, 64, 48, 90);
    osw_rig *rig = rig_of(NULL, 0);
    for (int i = 0; i < count; i++) {
        const osw_pose pose =
            outward_pose(mountings[i].yaw, mountings[i].pitch, mountings[i].roll, 0.1);
        camera.pose = composed_pose(frame, &pose);
        expect_ok(osw_rig_add_camera(rig, &camera, &call_error));
    }
    osw_pose viewpoint;
    expect_ok(osw_rig_viewpoint(rig, axes, &viewpoint, &call_error));
    osw_rig_destroy(rig);
    return viewpoint;
}

static void expect_upright(const mounting *mountings, int count, double degrees) {
    const osw_pose *frames[] = {&same_frame, &imu_frame};
    for (int i = 0; i < LENGTH_OF(frames); i++) {
        const osw_pose level = viewpoint_of(mountings, count, frames[i], OSW_AXES_LEVEL);
        for (int j = 0; j < 9; j++) {
            expect_near(level.rotation[j], frames[i]->rotation[j], degrees * DEGREE + 1e-9);
        }
    }
}

#define EXPECT_UPRIGHT(degrees, ...)                                                               \
    expect_upright((mounting[]){__VA_ARGS__}, LENGTH_OF(((mounting[]){__VA_ARGS__})), (degrees))

static void mounting_errors_average_out(void **state) {
    (void)state;
    EXPECT_UPRIGHT(0.05, {0, 2, 1}, {90, -1, 1}, {180, 2, 1}, {270, -1, 1});
}

static void tilted_rings_and_domes_are_level(void **state) {
    (void)state;
    mounting ring[17];
    for (int count = 3; count <= 16; count++) {
        for (int pitch = -70; pitch <= 70; pitch += 5) {
            for (int i = 0; i < count; i++) {
                ring[i] = (mounting){360.0 * i / count, pitch, 0};
            }
            expect_upright(ring, count, 0);
        }
    }
    EXPECT_UPRIGHT(0, {0, 25, 0}, {180, 25, 0});
    EXPECT_UPRIGHT(0, {0, 35, 0}, {90, -35, 0}, {180, 35, 0}, {270, -35, 0});
}

static void odd_cameras_out_do_not_tilt_it(void **state) {
    (void)state;
    EXPECT_UPRIGHT(0, {0, 0, 180}, {90, 0, 0}, {180, 0, 0}, {270, 0, 0});
    EXPECT_UPRIGHT(0, {0, 0, 90}, {120, 0, 0}, {240, 0, 0});
    EXPECT_UPRIGHT(0, {0, 0, 0}, {90, 0, 0}, {180, 0, 0}, {270, 0, 0}, {0, 90, 0}, {180, -90, 0});
    EXPECT_UPRIGHT(0, {0, 0, 0}, {180, 0, 0}, {0, 90, 0}, {180, -90, 0});
}

static void a_first_camera_facing_up_or_down_still_gives_a_forward(void **state) {
    (void)state;
    EXPECT_UPRIGHT(0, {0, 90, 0}, {10, 0, 0}, {130, 0, 0}, {250, 0, 0});
    EXPECT_UPRIGHT(0, {0, -89, 0}, {10, 0, 0}, {130, 0, 0}, {250, 0, 0});
}

static void cancelling_y_axes_follow_the_rig_frame(void **state) {
    (void)state;
    EXPECT_UPRIGHT(0, {0, 0, 0}, {180, 0, 180});
    EXPECT_UPRIGHT(0, {0, 0, 180}, {90, 0, 0}, {180, 0, 180}, {270, 0, 0});
    mounting portrait[16];
    for (int count = 3; count <= 16; count++) {
        for (int i = 0; i < count; i++) {
            portrait[i] = (mounting){360.0 * i / count, 0, count % 2 == 0 ? 90 : -90};
        }
        expect_upright(portrait, count, 0);
    }
}

static void any_mounting_gives_a_rotation(void **state) {
    (void)state;
    mounting scattered[8];
    for (int turn = 0; turn < 400; turn++) {
        const int count = 1 + turn % 8;
        const double grain = turn % 3 == 0 ? 90 : 37; /* right angles make exact ties */
        for (int i = 0; i < count; i++) {
            scattered[i] = (mounting){grain * (turn * i % 7), grain * ((turn + i) % 5),
                                      grain * (turn * (i + 1) % 11)};
        }
        const osw_pose level = viewpoint_of(scattered, count, &same_frame, OSW_AXES_LEVEL);
        expect_ok(osw_pose_check(&level, "the viewpoint", &call_error));
    }
}

static void rig_axes_stay_at_the_centroid(void **state) {
    (void)state;
    const mounting pair[] = {{90, 0, 20}, {0, 0, 0}};
    const osw_pose viewpoint = viewpoint_of(pair, 2, &imu_frame, OSW_AXES_RIG);
    assert_memory_equal(viewpoint.rotation, same_frame.rotation, sizeof viewpoint.rotation);
    expect_near(viewpoint.position[0], 0.45, 1e-12);
    expect_near(viewpoint.position[1], -0.25, 1e-12);
    expect_near(viewpoint.position[2], 1.5, 1e-12);
}

static void an_empty_rig_has_no_viewpoint(void **state) {
    (void)state;
    osw_rig *rig = rig_of(NULL, 0);
    osw_pose viewpoint;
    expect_refused(osw_rig_viewpoint(rig, OSW_AXES_LEVEL, &viewpoint, &call_error),
                   "without cameras");
    osw_rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mounting_errors_average_out),
        cmocka_unit_test(tilted_rings_and_domes_are_level),
        cmocka_unit_test(odd_cameras_out_do_not_tilt_it),
        cmocka_unit_test(a_first_camera_facing_up_or_down_still_gives_a_forward),
        cmocka_unit_test(cancelling_y_axes_follow_the_rig_frame),
        cmocka_unit_test(any_mounting_gives_a_rotation),
        cmocka_unit_test(rig_axes_stay_at_the_centroid),
        cmocka_unit_test(an_empty_rig_has_no_viewpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
