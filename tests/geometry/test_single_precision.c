/* The kernels' float formulas against doubles. */
#include "geometry/lenses.h"
#include "geometry/pose.h"
#include "simulate/random.h"
#include "support/cameras.h"
#include "support/expect.h"

static void the_angle_keeps_its_stated_bound(void **state) {
    (void)state;
    enum { ANGLES = 4000000 };
    uint64_t random = 6;
    double worst = 0;
    for (int i = 0; i <= ANGLES; i++) {
        const double length = exp2(osw_draw(&random, -20, 20));
        const float y = (float)fabs(length * sin(OSW_PI * i / ANGLES));
        const float x = (float)(length * cos(OSW_PI * i / ANGLES));
        const double error = fabs(osw_angle_f(y, x) - atan2((double)y, (double)x));
        worst = error <= worst ? worst : error;
    }
    expect_at_most(worst, 4e-7);
    assert_true(osw_angle_f(0, 1) == 0);
    assert_true(osw_angle_f(0, 0) == 0);
    expect_near(osw_angle_f(0, -1), OSW_PI, 1e-7);
}

static void sines_keep_their_stated_bound(void **state) {
    (void)state;
    for (int i = -100000; i <= 100000; i++) {
        const float angle = (float)(OSW_PI * i / 100000);
        expect_near(osw_sine_f(angle), sin((double)angle), 4e-7);
        expect_near(osw_cosine_f(angle), cos((double)angle), 4e-7);
    }
}

static void project_both_ways(const osw_lens *lens, const double ray[3], double length,
                              double exact[2], float rounded[2]) {
    const osw_lens_f single = osw_lens_to_float(lens);
    osw_lens_project(lens, ray, exact);
    osw_project_f(&single, (float)(ray[0] * length), (float)(ray[1] * length),
                  (float)(ray[2] * length), (float)length, &rounded[0], &rounded[1]);
}

static void pixels_agree_within_a_hundredth(void **state) {
    (void)state;
    uint64_t random = 7;
    for (int turn = 0; turn < 600; turn++) {
        const osw_lens lens = random_lens(&random, turn);
        for (int i = 0; i < 200; i++) {
            double ray[3];
            double exact[2];
            float rounded[2];
            random_ray(&random, &lens, i == 0 ? 0 : 0.97, ray);
            project_both_ways(&lens, ray, exp2(osw_draw(&random, -8, 8)), exact, rounded);
            if (hypot(exact[0] - lens.cx, exact[1] - lens.cy) < 1500) {
                expect_at_most(hypot(rounded[0] - exact[0], rounded[1] - exact[1]), 0.01);
            }
        }
    }
}

static void domains_agree(void **state) {
    (void)state;
    uint64_t random = 8;
    for (int turn = 0; turn < 600; turn++) {
        const osw_lens lens = random_lens(&random, turn);
        for (int side = -1; side <= 1 && lens.model != OSW_LENS_EQUIRECTANGULAR; side += 2) {
            double ray[3];
            double exact[2];
            float rounded[2];
            ray_at(lens.max_angle / DEGREE + 0.02 * side, turn, ray);
            project_both_ways(&lens, ray, 2.5, exact, rounded);
            assert_true((isnan(exact[0]) != 0) == (side > 0));
            assert_true((isnan(rounded[0]) != 0) == (side > 0));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_angle_keeps_its_stated_bound),
        cmocka_unit_test(sines_keep_their_stated_bound),
        cmocka_unit_test(pixels_agree_within_a_hundredth),
        cmocka_unit_test(domains_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
