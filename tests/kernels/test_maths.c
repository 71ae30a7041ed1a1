/* The lanes' approximations against the C library. */
#include "kernels/lanes/single.h"

#include "kernels/lanes/maths.h"
#include "support/expect.h"

#include <float.h>

static void log2_keeps_its_bound_for_every_mantissa(void **state) {
    (void)state;
    double worst = 0;
    for (int32_t mantissa = 1 << 23; mantissa < 1 << 24; mantissa++) {
        const float value = (float)mantissa * 0x1p-23F;
        worst = fmax(worst, fabs(vf_log2(value) - log2((double)value)));
    }
    expect_at_most(worst, 2e-4);
}

static void log2_keeps_its_bound_in_every_octave_and_is_exact_at_their_ends(void **state) {
    (void)state;
    for (int32_t octave = FLT_MIN_EXP - 1; octave < FLT_MAX_EXP; octave++) {
        expect_near(vf_log2(ldexpf(1, octave)), octave, 0);
        for (int32_t i = 1; i < 1024; i++) {
            const float value = ldexpf(1 + (float)i / 1024, octave);
            expect_near(vf_log2(value), log2((double)value), 2e-4);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(log2_keeps_its_bound_for_every_mantissa),
        cmocka_unit_test(log2_keeps_its_bound_in_every_octave_and_is_exact_at_their_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
