/* Rays against the host's lenses in doubles, and their gradients against finite differences. */
#include "geometry/lens_host.h"
#include "geometry/pose.h"
#include "simulate/random.h"
#include "support/cameras.h"
#include "support/expect.h"

#include <omnisweep/rays.h>
#include <string.h>

enum { WIDTH = 9, HEIGHT = 7, PIXELS = WIDTH * HEIGHT };

/* Where one camera's inputs, and the gradients by them, lie in a list of numbers. */
enum {
    POSITION = 0,
    ROTATION = 3,
    FOCAL = 12,
    CENTRE = 14,
    SKEW = 16,
    K = 18,
    PIXEL = K + OSW_LENS_COEFFICIENTS,
    NUMBERS = PIXEL + 2 * PIXELS
};

static const double RADIUS = 1.5;

typedef struct problem {
    osw_lens lens; /* for its model and domain */
    float numbers[NUMBERS];
    float weights[8 * PIXELS]; /* of the origins, directions and spans in the loss */
} problem;

static osw_ray_inputs inputs_of(const problem *p) {
    const float *n = p->numbers;
    const bool plain = p->lens.model == OSW_LENS_PINHOLE && p->lens.count == 0;
    return (osw_ray_inputs){.size = sizeof(osw_ray_inputs),
                            .model = p->lens.model,
                            .coefficient_count = p->lens.count,
                            .cameras = 1,
                            .height = HEIGHT,
                            .width = WIDTH,
                            .volume_radius = RADIUS,
                            .position = n + POSITION,
                            .rotation = n + ROTATION,
                            .focal = n + FOCAL,
                            .principal_point = n + CENTRE,
                            .coefficients = n + K,
                            .skew = plain ? NULL : n + SKEW,
                            .pixels = n + PIXEL};
}

static osw_rays rays_in(float all[8 * PIXELS]) {
    return (osw_rays){sizeof(osw_rays), 0, all, all + 3 * PIXELS, all + 6 * PIXELS};
}

static osw_ray_gradients gradients_in(float n[NUMBERS], bool skew) {
    return (osw_ray_gradients){sizeof(osw_ray_gradients),
                               0,
                               n + POSITION,
                               n + ROTATION,
                               n + FOCAL,
                               n + CENTRE,
                               n + K,
                               skew ? n + SKEW : NULL,
                               n + PIXEL};
}

/* Turn 0 is a plain pinhole. Odd turns stand outside the cube. */
static problem draw_problem(uint64_t *random, int turn) {
    const osw_lens_model model = (osw_lens_model)(turn / 2 % LENS_MODELS);
    const bool forward = model == OSW_LENS_PINHOLE || model == OSW_LENS_RECTILINEAR ||
                         model == OSW_LENS_ORTHOGRAPHIC;
    osw_camera camera = camera_with_field(model, 640, 480, forward ? 80 : 160);
    if (model == OSW_LENS_PINHOLE) {
        camera.parameter_count = turn < 2 ? 4 : 18;
        for (int i = 9; i < 18; i++) {
            camera.parameters[i] = osw_draw(random, -0.01, 0.01);
        }
    }
    problem p = {0};
    expect_ok(osw_lens_from_camera(&camera, &p.lens, &call_error));
    const double yaw = osw_draw(random, 0, 360);
    const osw_pose pose =
        outward_pose(yaw, osw_draw(random, -60, 60), 20, turn % 2 == 1 ? -3 : 0.7);
    for (int i = 0; i < PIXEL; i++) {
        const double of_lens = i < SKEW ? camera.parameters[osw_max(i - FOCAL, 0)]
                               : i < K  ? 0.01 * (turn >= 2)
                                        : p.lens.k[i - K];
        p.numbers[i] = (float)(i < ROTATION ? pose.position[i]
                               : i < FOCAL  ? pose.rotation[i - ROTATION]
                                            : of_lens);
    }
    for (int i = 0; i < 2 * PIXELS; i++) {
        p.numbers[PIXEL + i] =
            i < 2 ? p.numbers[CENTRE + i] : (float)osw_draw(random, 0, i % 2 == 0 ? 640 : 480);
    }
    for (int i = 0; i < 8 * PIXELS; i++) {
        p.weights[i] = (float)osw_draw(random, -1, 1);
    }
    return p;
}

static void exact_rays(osw_lens lens, const double n[NUMBERS], double all[8 * PIXELS]) {
    lens.fx = n[FOCAL];
    lens.fy = n[FOCAL + 1];
    lens.cx = n[CENTRE];
    lens.cy = n[CENTRE + 1];
    memcpy(lens.skew, n + SKEW, sizeof lens.skew);
    memcpy(lens.k, n + K, sizeof lens.k);
    for (int i = 0; i < PIXELS; i++) {
        double own[3];
        double *direction = all + 3 * PIXELS + 3 * i;
        double *span = all + 6 * PIXELS + 2 * i;
        assert_true(osw_lens_unproject(&lens, n + PIXEL + 2 * i, own));
        osw_rotate(n + ROTATION, own, direction);
        span[0] = 0;
        span[1] = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            const double origin = all[3 * i + axis] = n[POSITION + axis] / RADIUS;
            const double a = (-1 - origin) / direction[axis];
            const double b = (1 - origin) / direction[axis];
            span[0] = fmax(span[0], fmin(a, b));
            span[1] = fmin(span[1], fmax(a, b));
        }
    }
}

static double exact_loss(const problem *p, int moved, double step, double all[8 * PIXELS]) {
    double numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++) {
        numbers[i] = p->numbers[i] + (i == moved ? step : 0);
    }
    exact_rays(p->lens, numbers, all);
    double loss = 0;
    for (int i = 0; i < 8 * PIXELS; i++) {
        loss += p->weights[i] * all[i];
    }
    return loss;
}

static void rays_and_gradients_match_doubles(void **state) {
    uint64_t random = 1;
    int entries = 0;
    for (int turn = 0; turn < 2 * LENS_MODELS + 2; turn++) {
        problem p = draw_problem(&random, turn);
        const osw_ray_inputs inputs = inputs_of(&p);
        float found[8 * PIXELS];
        double exact[8 * PIXELS];
        const osw_rays rays = rays_in(found);
        expect_ok(osw_rays_forward(*state, &inputs, &rays, NULL, &call_error));
        exact_loss(&p, 0, 0, exact);
        for (int i = 0; i < 8 * PIXELS; i++) {
            const bool is_span = i >= 6 * PIXELS;
            expect_near(found[i], exact[i], is_span ? 1e-5 * (1 + exact[i] * exact[i]) : 2e-6);
            entries += is_span && i % 2 == 0 && exact[i] > 0 && exact[i] < exact[i + 1];
            /* The far ends of a miss magnify rounding without limit. */
            p.weights[i] = is_span && fabs(exact[i]) > 10 ? 0 : p.weights[i];
        }
        float gradients[NUMBERS] = {0};
        const osw_rays by_rays = rays_in(p.weights);
        const osw_ray_gradients by_inputs = gradients_in(gradients, inputs.skew != NULL);
        expect_ok(
            osw_rays_backward(*state, &inputs, &by_rays, &by_inputs, NULL, NULL, &call_error));
        for (int i = 0; i < NUMBERS; i++) {
            if ((i >= K + p.lens.count && i < PIXEL) ||
                (i >= SKEW && i < K && inputs.skew == NULL)) {
                continue;
            }
            const bool in_pixels = i >= PIXEL || (i >= FOCAL && i < SKEW);
            const double step = in_pixels ? 1e-5 : 1e-8;
            const double slope =
                (exact_loss(&p, i, step, exact) - exact_loss(&p, i, -step, exact)) / (2 * step);
            expect_near(gradients[i], slope, 2e-4 * (fabs(slope) + (in_pixels ? 0.02 : 10)));
        }
    }
    expect_at_least(entries, 100);
}

static void a_grid_is_its_own_pixel_coordinates(void **state) {
    uint64_t random = 2;
    const int64_t shapes[][2] = {{1, 1}, {700, 13}, {3, 5000}, {33, 256}};
    for (int turn = 0; turn < LENGTH_OF(shapes); turn++) {
        const problem p = draw_problem(&random, turn);
        osw_ray_inputs inputs = inputs_of(&p);
        inputs.height = shapes[turn][0];
        inputs.width = shapes[turn][1];
        const int64_t count = inputs.height * inputs.width;
        static float memory[8 * 15000];
        for (int64_t i = 0; i < count; i++) {
            const int64_t row = i / inputs.width;
            memory[2 * i] = (float)(i % inputs.width);
            memory[2 * i + 1] = (float)row;
        }
        for (int given = 0; given < 2; given++) {
            inputs.pixels = given ? memory : NULL;
            const osw_rays rays = {.size = sizeof rays,
                                   .directions = memory + (2 + 3 * given) * count};
            expect_ok(osw_rays_forward(*state, &inputs, &rays, NULL, &call_error));
        }
        assert_memory_equal(memory + 2 * count, memory + 5 * count, 3 * count * sizeof(float));
    }
}

/* The first pixel looks along z, or lies outside the lens's domain. */
static void expect_span(osw_context *context, const float position[3], float pixel, float entry,
                        float exit) {
    uint64_t random = 3;
    for (int turn = 0; turn < 2 * LENS_MODELS; turn += 2) {
        problem p = draw_problem(&random, turn);
        for (int i = 0; i < FOCAL; i++) {
            p.numbers[i] =
                i < ROTATION ? position[i] * (float)RADIUS : (float)((i - ROTATION) % 4 == 0);
        }
        p.numbers[PIXEL] += pixel;
        float found[8 * PIXELS];
        float gradients[NUMBERS] = {0};
        const osw_ray_inputs inputs = inputs_of(&p);
        const osw_rays rays = rays_in(found);
        const osw_rays by_rays = rays_in(p.weights);
        const osw_ray_gradients by_inputs = gradients_in(gradients, false);
        expect_ok(osw_rays_forward(context, &inputs, &rays, NULL, &call_error));
        expect_ok(
            osw_rays_backward(context, &inputs, &by_rays, &by_inputs, NULL, NULL, &call_error));
        expect_near(rays.directions[2], pixel == 0, 1e-6);
        expect_near(rays.spans[0], entry, 1e-5);
        expect_near(rays.spans[1], exit, 1e-5);
        for (int i = 0; i < NUMBERS; i++) {
            assert_true(isfinite(gradients[i]));
        }
    }
}

static void axis_parallel_and_impossible_rays_are_finite(void **state) {
    expect_span(*state, (float[]){0, 0, -3}, 0, 2, 4);
    expect_span(*state, (float[]){0, 0, 0}, 0, 0, 1);
    expect_span(*state, (float[]){1, -1, -3}, 0, 2, 4); /* along an edge */
    expect_span(*state, (float[]){2, 0, -3}, 0, 0, -1);
    expect_span(*state, (float[]){0, 0, 3}, 0, 0, -2);
    expect_span(*state, (float[]){0, 0, 0}, 1e30F, 0, -1);
    expect_span(*state, (float[]){0, 0, 0}, NAN, 0, -1);
}

static void an_empty_batch_has_no_gradient(void **state) {
    uint64_t random = 4;
    const problem p = draw_problem(&random, 4);
    osw_ray_inputs inputs = inputs_of(&p);
    inputs.width = 0;
    float gradients[NUMBERS] = {1, 1, 1};
    const osw_ray_gradients by_inputs = gradients_in(gradients, true);
    expect_ok(osw_rays_forward(*state, &inputs, NULL, NULL, &call_error));
    expect_ok(osw_rays_backward(*state, &inputs, NULL, &by_inputs, NULL, NULL, &call_error));
    assert_true(gradients[0] == 0 && gradients[2] == 0);
}

static void impossible_calls_are_refused(void **state) {
    uint64_t random = 5;
    const problem p = draw_problem(&random, 4);
    osw_ray_inputs wrong[7];
    for (int i = 0; i < LENGTH_OF(wrong); i++) {
        wrong[i] = inputs_of(&p);
    }
    wrong[0].memory = OSW_DEVICE;
    wrong[1].coefficient_count = 3;
    wrong[2].height = -1;
    wrong[3].width = wrong[3].height = INT64_MAX;
    wrong[4].volume_radius = NAN;
    wrong[5].focal = NULL;
    wrong[6].model = (osw_lens_model)99;
    for (int i = 0; i < LENGTH_OF(wrong); i++) {
        assert_int_equal(osw_rays_forward(*state, &wrong[i], NULL, NULL, NULL),
                         OSW_INVALID_ARGUMENT);
    }
    osw_ray_inputs huge = inputs_of(&p);
    huge.width = INT64_C(1) << 33;
    huge.height = 1;
    assert_int_equal(osw_rays_workspace(&huge), INT64_C(1) << 26);
}

static int open_cpu(void **state) {
    const osw_context_options options = {.size = sizeof options, .device = "cpu", .threads = 2};
    return osw_context_create(&options, (osw_context **)state, NULL);
}

static int close_cpu(void **state) {
    osw_context_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rays_and_gradients_match_doubles),
        cmocka_unit_test(a_grid_is_its_own_pixel_coordinates),
        cmocka_unit_test(axis_parallel_and_impossible_rays_are_finite),
        cmocka_unit_test(an_empty_batch_has_no_gradient),
        cmocka_unit_test(impossible_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
