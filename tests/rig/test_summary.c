#include "support/cameras.h"
#include "support/expect.h"

#include <omnisweep/summary.h>
#include <string.h>

static osw_camera pinhole(double focal, double x) {
    return (osw_camera){.size = sizeof(osw_camera),
                        .width = 640,
                        .height = 400,
                        .parameter_count = 4,
                        .parameters = {focal, focal, 319.5, 199.5},
                        .pose = {{x, 0, 0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}}};
}

/* Equidistant, at 200 pixels a radian. */
static osw_camera fisheye(double field) {
    return (osw_camera){.size = sizeof(osw_camera),
                        .model = OSW_LENS_KANNALA_BRANDT,
                        .width = 1000,
                        .height = 1000,
                        .parameter_count = 8,
                        .parameters = {200, 200, 499.5, 499.5},
                        .pose = turned_pose(0, 0, 0),
                        .fov = field};
}

typedef struct figures {
    osw_summary_info info;
    osw_view_summary view; /* the first of each */
    osw_pair_summary pair;
} figures;

/* Destroys the rig. */
static figures figures_of(osw_rig *rig) {
    figures all = {{.size = sizeof all.info}, {.size = sizeof all.view}, {.size = sizeof all.pair}};
    osw_summary *summary = NULL;
    expect_ok(osw_summary_create(rig, &summary, &call_error));
    osw_rig_destroy(rig);
    expect_ok(osw_summary_describe(summary, &all.info, &call_error));
    expect_refused(osw_summary_get_pair(summary, all.info.pair_count, &all.pair, &call_error),
                   "no pair");
    expect_ok(osw_summary_get_view(summary, 0, &all.view, &call_error));
    if (all.info.pair_count > 0) {
        expect_ok(osw_summary_get_pair(summary, 0, &all.pair, &call_error));
    }
    osw_summary_destroy(summary);
    return all;
}

static osw_distance_error error_of(const osw_camera *cameras, int32_t count, double distance) {
    osw_rig *rig = rig_of(cameras, count);
    osw_distance_error result = {.size = sizeof result};
    expect_ok(osw_rig_distance_error(rig, distance, 0.25, &result, &call_error));
    osw_rig_destroy(rig);
    return result;
}

static void a_pinhole_sees_its_pyramid(void **state) {
    (void)state;
    static const double focals[] = {150, 400, 50000};
    for (int i = 0; i < 2 * LENGTH_OF(focals); i++) {
        const double focal = focals[i / 2];
        osw_camera camera = pinhole(focal, 0);
        camera.pose = turned_pose(70, -35, 20);
        if (i % 2 == 1) {
            camera.width = camera.height = 0;
        }
        const figures all = figures_of(rig_of(&camera, 1));
        assert_int_equal(all.view.size_estimated, i % 2);
        assert_true(all.view.width == 640 && all.view.height == 400);
        expect_near(all.view.horizontal_fov, 2 * atan(320 / focal) / DEGREE, 1e-6);
        expect_near(all.view.vertical_fov, 2 * atan(200 / focal) / DEGREE, 1e-6);
        expect_near(all.view.diagonal_fov, 2 * atan(hypot(320, 200) / focal) / DEGREE, 1e-6);
        expect_near(all.view.pixels_per_degree, focal * DEGREE, 1e-6);
        const double share = asin(sin(atan(320 / focal)) * sin(atan(200 / focal))) / (180 * DEGREE);
        expect_near(all.info.seen_by_one / share, 1, 0.002);
        assert_true(all.info.seen_by_two == 0 && all.info.pair_count == 0);
    }
}

static void fisheyes_back_to_back_share_a_belt(void **state) {
    (void)state;
    osw_camera cameras[2];
    place_in_ring(cameras, 2, fisheye(200), 0.015);
    const figures all = figures_of(rig_of(cameras, 2));
    expect_near(all.view.horizontal_fov, 200, 1e-3);
    expect_near(all.view.diagonal_fov, 200, 1e-3);
    expect_near(all.view.share, (1 + sin(10 * DEGREE)) / 2, 0.001);
    expect_near(all.info.seen_by_one, 1, 1e-12);
    expect_near(all.info.seen_by_two, sin(10 * DEGREE), 0.001);
    expect_near(all.pair.overlap, 2 * sin(10 * DEGREE) / (1 + sin(10 * DEGREE)), 0.002);
    expect_near(all.pair.baseline, 0.03, 1e-12);
    expect_near(all.pair.angle, 180, 1e-6);
}

static void masks_and_crops_narrow_the_view(void **state) {
    (void)state;
    osw_camera camera = fisheye(0);
    camera.crop_shape = OSW_CROP_ELLIPSE;
    memcpy(camera.crop, (double[]){299.5, 299.5, 699.5, 699.5}, sizeof camera.crop);
    osw_rig *rig = rig_of(&camera, 1);
    osw_image mask;
    expect_ok(osw_image_create(1000, 1000, 1, OSW_U8, &mask, &call_error));
    memset(mask.data, 255, (size_t)500 * 1000);
    expect_ok(osw_rig_set_mask(rig, 0, &mask, &call_error));
    osw_image_free(&mask);
    const figures all = figures_of(rig);
    expect_near(all.view.vertical_fov, 1 / DEGREE, 0.3);
    expect_near(all.view.share, (1 - cos(1)) / 4, 0.001);
}

static void a_rectified_pair_has_the_textbook_error(void **state) {
    (void)state;
    const osw_camera cameras[] = {pinhole(4000, 0), pinhole(4000, 0.1), pinhole(4000, 0.3)};
    expect_near(error_of(cameras, 2, 10).median / (100 * 0.25 / (4000 * 0.1)), 1, 0.005);
    expect_near(error_of(cameras, 2, 3).median / (9 * 0.25 / (4000 * 0.1)), 1, 0.005);
    expect_near(error_of(cameras, 3, 30).median / (900 * 0.25 / (4000 * 0.3)), 1, 0.005);
    assert_true(error_of(cameras, 2, 0.5).share == 0 && isnan(error_of(cameras, 2, 0.5).median));

    const osw_camera unlike[] = {pinhole(4000, 0), pinhole(1000, 0.1)};
    expect_near(error_of(unlike, 2, 10).median / (100 * 0.25 / (1000 * 0.1)), 1, 0.005);
}

/* With the baseline along the axis, epipolar curves are radial, and the error at an angle θ from it
 * is r² / (f b sin θ). Over a belt, |cos θ| is spread evenly. */
static void the_error_grows_towards_the_baseline(void **state) {
    (void)state;
    osw_camera cameras[2];
    place_in_ring(cameras, 2, fisheye(280), 0.005);
    const osw_distance_error found = error_of(cameras, 2, 10);
    const double least = 100 * 0.25 / (200 * 0.01);
    const double belt = sin(50 * DEGREE);
    expect_near(found.share, belt, 0.002);
    expect_near(found.median * sin(acos(0.5 * belt)) / least, 1, 0.005);
    expect_near(found.percentile_90 * sin(acos(0.9 * belt)) / least, 1, 0.005);

    place_in_ring(cameras, 2, fisheye(280), 0);
    assert_true(error_of(cameras, 2, 10).share == 0);
}

static void hundreds_of_views_pair_with_their_neighbours(void **state) {
    (void)state;
    enum { COUNT = 200 };
    static osw_camera cameras[COUNT];
    place_in_ring(cameras, COUNT, fisheye(60), 2);
    const figures all = figures_of(rig_of(cameras, COUNT));
    expect_between(all.info.pair_count, COUNT / 2.0, 2 * COUNT);
    expect_near(all.pair.baseline, 4 * sin(180 * DEGREE / COUNT), 1e-9);
    expect_near(all.info.shortest_baseline, all.pair.baseline, 1e-9);
    expect_near(all.info.longest_baseline, 4, 1e-9);
    expect_near(all.info.seen_by_two, sin(30 * DEGREE), 0.005);

    for (int i = 0; i < COUNT; i++) {
        cameras[i] = pinhole(4000, 0.1 * i / (COUNT - 1));
    }
    expect_near(error_of(cameras, COUNT, 100).median / (1e4 * 0.25 / (4000 * 0.1)), 1, 0.005);
}

static void the_map_counts_the_cameras(void **state) {
    (void)state;
    osw_camera cameras[2] = {fisheye(100), fisheye(100)};
    cameras[1].pose = turned_pose(60, 0, 0);
    osw_rig *rig = rig_of(cameras, 2);
    osw_image map;
    expect_ok(osw_image_create(360, 180, 3, OSW_U8, &map, &call_error));
    expect_ok(osw_rig_draw_coverage(rig, &map, &call_error));
    static const struct {
        int longitude;
        const char *colour;
    } places[] = {{-55, "\0\0\0"},      {-45, "\xe6\x96\x32"}, {15, "\x6e\xbe\x64"},
                  {45, "\x6e\xbe\x64"}, {105, "\xe6\x96\x32"}, {115, "\0\0\0"}};
    for (int i = 0; i < LENGTH_OF(places); i++) {
        const char *row = (const char *)map.data + 95 * map.stride;
        assert_memory_equal(row + 3 * (size_t)(180 + places[i].longitude), places[i].colour, 3);
    }
    map.channels = 1;
    expect_refused(osw_rig_draw_coverage(rig, &map, &call_error), "coverage map");
    osw_distance_error result = {.size = sizeof result};
    expect_refused(osw_rig_distance_error(rig, NAN, 1, &result, &call_error), "positive");
    osw_summary *summary = NULL;
    expect_refused(osw_summary_create(NULL, &summary, &call_error), "without cameras");
    osw_image_free(&map);
    osw_rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pinhole_sees_its_pyramid),
        cmocka_unit_test(fisheyes_back_to_back_share_a_belt),
        cmocka_unit_test(masks_and_crops_narrow_the_view),
        cmocka_unit_test(a_rectified_pair_has_the_textbook_error),
        cmocka_unit_test(the_error_grows_towards_the_baseline),
        cmocka_unit_test(hundreds_of_views_pair_with_their_neighbours),
        cmocka_unit_test(the_map_counts_the_cameras),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
