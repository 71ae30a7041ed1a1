/* The measure alone, on every device, beside its definition in doubles. */
#include "definition.h"
#include "kernels/devices.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <float.h>

static device_list devices;

typedef struct planes {
    osw_image responses[OSW_MAX_RESPONSES];
    osw_image measure;
} planes;

typedef double pattern(int32_t x, int32_t y, int32_t k);

static planes draw_planes(int32_t width, int32_t height, pattern *value, double gain) {
    planes p = {.measure = blank_image(width, height, 1, OSW_F32)};
    for (int32_t k = 0; k < OSW_MAX_RESPONSES; k++) {
        p.responses[k] = blank_image(width, height, 1, OSW_F32);
        for (int32_t i = 0; i < width * height; i++) {
            set_sample(&p.responses[k], i % width, i / width, 0,
                       gain * value(i % width, i / width, k));
        }
    }
    return p;
}

static void free_planes(planes *p) {
    for (int32_t k = 0; k < OSW_MAX_RESPONSES; k++) {
        osw_image_free(&p->responses[k]);
    }
    osw_image_free(&p->measure);
}

/* On every device, which must agree. */
static void measure(const planes *p, int32_t count, int32_t window, double epsilon) {
    osw_image other = blank_image(p->measure.width, p->measure.height, 1, OSW_F32);
    for (int32_t i = 0; i < devices.count; i++) {
        const osw_image *result = i == 0 ? &p->measure : &other;
        fill_samples(result, -1);
        expect_ok(osw_corner_measure(devices.contexts[i], p->responses, count, window, epsilon,
                                     result, NULL, &call_error));
        assert_true(same_pixels(result, &p->measure));
    }
    osw_image_free(&other);
}

static double noise(int32_t x, int32_t y, int32_t k) { return hashed(x, y, k) - 0.4; }

static void it_is_the_definition_up_to_the_edges(void **state) {
    (void)state;
    planes p = draw_planes(135, 67, noise, 3);
    for (int32_t i = 0; i < 2 * OSW_MAX_RESPONSES; i++) {
        const int32_t count = 1 + i / 2;
        const int32_t window = i % 2 == 0 ? 5 : 7;
        const double epsilon = i % 3 == 0 ? 50 : 2.22e-16;
        measure(&p, count, window, epsilon);
        const double usual = defined_measure(p.responses, count, window, epsilon, 30, 30);
        for (int32_t y = 0; y < 67; y++) {
            for (int32_t x = 0; x < 135; x++) {
                const double wanted = defined_measure(p.responses, count, window, epsilon, x, y);
                expect_near(sample_at(&p.measure, x, y, 0), wanted,
                            1e-4 * fabs(wanted) + 1e-7 * usual);
            }
        }
    }
    free_planes(&p);
}

static double flat(int32_t x, int32_t y, int32_t k) {
    (void)y;
    return x < 20 ? 0 : k + 0.3;
}

/* Every direction sees the same profile, at its own strength. */
static double straight_edge(int32_t x, int32_t y, int32_t k) {
    return fabs(cos(0.3 + k * M_PI / 8)) / (1 + pow(0.9 * x + 0.4 * y - 25, 2));
}

static void singular_windows_give_zero_at_any_contrast(void **state) {
    (void)state;
    static const double gains[] = {0, 1e-30, 1, 255, 65535, 1e30};
    for (int32_t i = 0; i < 4 * LENGTH_OF(gains); i++) {
        planes p = draw_planes(40, 20, i % 2 == 0 ? flat : straight_edge, gains[i / 4]);
        measure(&p, 8, i % 4 < 2 ? 5 : 7, 0);
        for (int32_t at = 0; at < 40 * 20; at++) {
            expect_between(sample_at(&p.measure, at % 40, at / 40, 0), 0, 0);
        }
        free_planes(&p);
    }
}

static void overflow_saturates_and_bad_values_stay_in_their_windows(void **state) {
    (void)state;
    planes p = draw_planes(40, 20, noise, 65535);
    set_sample(&p.responses[7], 10, 10, 0, NAN);
    set_sample(&p.responses[0], 30, 10, 0, INFINITY);
    measure(&p, 8, 7, 2.22e-16);
    for (int32_t y = 0; y < 20; y++) {
        for (int32_t x = 0; x < 40; x++) {
            const bool spoilt = pow(x % 20 - 10, 2) + pow(y - 10, 2) <= 10;
            expect_near(sample_at(&p.measure, x, y, 0), spoilt ? 0 : FLT_MAX, 0);
        }
    }
    free_planes(&p);
}

static void views_of_one_buffer_may_interleave_but_not_overlap(void **state) {
    (void)state;
    planes p = draw_planes(40, 20, noise, 1);
    osw_image left = p.responses[0];
    left.width = 20;
    osw_image right = left;
    right.data = (float *)left.data + 20;
    expect_ok(osw_corner_measure(devices.contexts[0], &left, 1, 5, 1, &right, NULL, &call_error));
    expect_near(sample_at(&right, 0, 9, 0), defined_measure(&left, 1, 5, 1, 0, 9), 1e-6);
    right.data = (float *)left.data + 21;
    right.height = left.height = 19;
    expect_refused(
        osw_corner_measure(devices.contexts[0], &left, 1, 5, 1, &right, NULL, &call_error),
        "overlaps response 0");
    free_planes(&p);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    planes p = draw_planes(9, 9, noise, 1);
    osw_context *context = devices.contexts[0];
#define CALL(context, responses, count, window, epsilon, measure)                                  \
    osw_corner_measure(context, responses, count, window, epsilon, measure, NULL, &call_error)
    expect_refused(CALL(NULL, p.responses, 8, 7, 0, &p.measure), "context");
    expect_refused(CALL(context, NULL, 8, 7, 0, &p.measure), "responses are missing");
    expect_refused(CALL(context, p.responses, 0, 7, 0, &p.measure), "1 to 8");
    expect_refused(CALL(context, p.responses, 9, 7, 0, &p.measure), "1 to 8");
    expect_refused(CALL(context, p.responses, 8, 6, 0, &p.measure), "5 or 7");
    expect_refused(CALL(context, p.responses, 8, 7, -1, &p.measure), "epsilon");
    expect_refused(CALL(context, p.responses, 8, 7, NAN, &p.measure), "epsilon");
    expect_refused(CALL(context, p.responses, 8, 7, 0, NULL), "the measure is missing");
    expect_refused(CALL(context, p.responses, 8, 7, 0, &p.responses[5]), "overlaps response 5");
    p.responses[3].width = 8;
    expect_refused(CALL(context, p.responses, 8, 7, 0, &p.measure), "response 3 is 8x9");
    free_planes(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_definition_up_to_the_edges),
        cmocka_unit_test(singular_windows_give_zero_at_any_contrast),
        cmocka_unit_test(overflow_saturates_and_bad_values_stay_in_their_windows),
        cmocka_unit_test(views_of_one_buffer_may_interleave_but_not_overlap),
        cmocka_unit_test(bad_calls_are_refused),
    };
    open_devices(&devices, 3);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_devices(&devices);
    return failures;
}
