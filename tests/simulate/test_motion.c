/* Moving objects against geometry worked out here. */
#include "geometry/pose.h"
#include "simulate/scenes.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <string.h>

enum { WIDTH = 180 };

static view frame_of(osw_scene_kind kind, int32_t objects, int64_t frame) {
    const sitting with = {
        .scene = {.kind = kind, .seed = 3, .moving_objects = objects, .first_moving_frame = 5},
        .frame = frame};
    return panorama_view(with, turned_pose(0, 0, 0), WIDTH);
}

static void objects_appear_in_their_frame_and_keep_clear_of_the_rig(void **state) {
    (void)state;
    for (osw_scene_kind kind = OSW_SCENE_ROOM; kind <= OSW_SCENE_POST; kind++) {
        view still = frame_of(kind, 0, 5);
        view before = frame_of(kind, OSW_MAX_MOVING_OBJECTS, 4);
        assert_true(same_pixels(&still.image, &before.image));
        assert_true(same_pixels(&still.distance, &before.distance));
        int covered_by_fewer = 0;
        for (int32_t objects = 1; objects <= OSW_MAX_MOVING_OBJECTS; objects++) {
            view seen = frame_of(kind, objects, 5);
            int covered = 0;
            for (int32_t i = 0; i < WIDTH * WIDTH / 2; i++) {
                const double distance = sample_at(&seen.distance, i % WIDTH, i / WIDTH, 0);
                const double behind = sample_at(&still.distance, i % WIDTH, i / WIDTH, 0);
                if (distance != behind) {
                    expect_between(distance, 0.8, fmin(behind, 2));
                    covered++;
                }
            }
            expect_at_least(covered, covered_by_fewer + 5);
            covered_by_fewer = covered;
            free_view(&seen);
        }
        free_view(&still);
        free_view(&before);
    }
}

static void the_figure_walks_three_degrees_a_frame_for_ever(void **state) {
    (void)state;
    const int64_t ages[] = {0, 1, 47, INT64_MAX - 5};
    for (int n = 0; n < LENGTH_OF(ages); n++) {
        view seen = frame_of(OSW_SCENE_SPHERE, 1, 5 + ages[n]);
        const int32_t chest = WIDTH / 4 + 3;
        for (int32_t x = 0; x < WIDTH; x++) {
            double direction[3];
            panorama_direction(x, chest, WIDTH, direction);
            const double turn =
                atan2(direction[0], direction[2]) - (double)(ages[n] % 120 * 3 - 30) * DEGREE;
            const double inside = 0.22 * 0.22 - pow(1.2 * sin(turn), 2);
            const double wanted =
                inside > 0 && cos(turn) > 0
                    ? (1.2 * cos(turn) - sqrt(inside)) / hypot(direction[0], direction[2])
                    : 2;
            expect_near(sample_at(&seen.distance, x, chest, 0), wanted, 1e-6);
        }
        free_view(&seen);
    }
}

static void shadows_follow_the_figure(void **state) {
    (void)state;
    view still = frame_of(OSW_SCENE_YARD, 0, 0);
    for (int64_t age = 0; age < 120; age += 40) {
        view seen = frame_of(OSW_SCENE_YARD, 1, 5 + age);
        const double bearing = (double)(3 * age - 30) * DEGREE;
        int shaded = 0;
        for (int32_t i = 0; i < WIDTH * WIDTH / 2; i++) {
            const int32_t x = i % WIDTH;
            const int32_t y = i / WIDTH;
            const double distance = sample_at(&seen.distance, x, y, 0);
            if (distance == sample_at(&still.distance, x, y, 0) && isfinite(distance) &&
                sample_at(&seen.image, x, y, 1) < sample_at(&still.image, x, y, 1) - 10) {
                double direction[3];
                panorama_direction(x, y, WIDTH, direction);
                shaded +=
                    direction[1] > 0.5 && hypot(distance * direction[0] - 1.2 * sin(bearing),
                                                distance * direction[2] - 1.2 * cos(bearing)) < 1;
            }
        }
        expect_at_least(shaded, 10);
        free_view(&seen);
    }
    free_view(&still);
}

static void impossible_counts_and_frames_are_refused(void **state) {
    (void)state;
    const osw_context_options cpu = {.size = sizeof cpu, .threads = 1, .device = "cpu"};
    osw_context *context = NULL;
    expect_ok(osw_context_create(&cpu, &context, &call_error));
    osw_scene_options faults[] = {{.moving_objects = -1},
                                  {.moving_objects = OSW_MAX_MOVING_OBJECTS + 1},
                                  {.first_moving_frame = -1}};
    for (int n = 0; n < LENGTH_OF(faults); n++) {
        osw_scene *scene = NULL;
        faults[n].size = sizeof faults[n];
        assert_int_equal(osw_scene_create(context, &faults[n], &scene, &call_error),
                         OSW_INVALID_ARGUMENT);
        assert_non_null(strstr(call_error.message, "moving"));
    }
    osw_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_appear_in_their_frame_and_keep_clear_of_the_rig),
        cmocka_unit_test(the_figure_walks_three_degrees_a_frame_for_ever),
        cmocka_unit_test(shadows_follow_the_figure),
        cmocka_unit_test(impossible_counts_and_frames_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
