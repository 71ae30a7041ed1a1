/* The public Sobel and texture filters, on every usable device and from either kind of memory. */
#include "brute_force.h"
#include "kernels/devices.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/filters.h>

static device_list devices;

/* The image, or a copy of it in the context's own memory. */
static osw_image placed(osw_context *context, const osw_image *image, bool moves) {
    osw_image copy = *image;
    if (moves) {
        expect_ok(osw_context_create_image(context, image->width, image->height, 1, image->type,
                                           &copy, &call_error));
        expect_ok(osw_context_copy_image(context, image, &copy, NULL, &call_error));
    }
    return copy;
}

static void bring_back(osw_context *context, osw_image *copy, const osw_image *image) {
    if (copy->data != image->data) {
        expect_ok(osw_context_copy_image(context, copy, image, NULL, &call_error));
        osw_context_free_image(context, copy);
    }
}

static void check_sobel(int32_t width, int32_t height, int32_t cap) {
    osw_image whole = grey_noise(width + 3, height, 100, 160, cap);
    osw_image grey = whole;
    grey.width = width;
    osw_image wanted = brute_prefilter(&grey, cap);
    for (int32_t i = 0; i < 4 * devices.count; i++) {
        osw_context *context = devices.contexts[i / 4];
        osw_image result = blank_image(width, height, 1, OSW_U8);
        osw_image from = placed(context, &grey, i & 1);
        osw_image to = placed(context, &result, i & 2);
        expect_ok(osw_filter_sobel(context, &from, cap, &to, NULL, &call_error));
        bring_back(context, &to, &result);
        bring_back(context, &from, &grey);
        assert_true(same_pixels(&result, &wanted));
        osw_image_free(&result);
    }
    osw_image_free(&wanted);
    osw_image_free(&whole);
}

static void sobel_follows_its_definition(void **state) {
    (void)state;
    check_sobel(1, 1, 31);
    check_sobel(2, 5, 1);
    check_sobel(17, 1, 63);
    check_sobel(129, 70, 127);
}

/* Returns the share of flat pixels. */
static double check_texture(const osw_image *grey, int32_t window, int32_t threshold) {
    const int32_t width = grey->width;
    osw_image wanted = blank_image(width, grey->height, 1, OSW_F32);
    int32_t flat = 0;
    for (int32_t i = 0; i < width * grey->height; i++) {
        const bool is_flat = brute_is_flat(grey, i % width, i / width, window, threshold);
        ((float *)wanted.data)[i] = is_flat ? NAN : -2.5F;
        flat += is_flat;
    }
    for (int32_t i = 0; i < 4 * devices.count; i++) {
        osw_context *context = devices.contexts[i / 4];
        osw_image disparity = blank_image(width, grey->height, 1, OSW_F32);
        fill_samples(&disparity, -2.5);
        osw_image from = placed(context, grey, i & 1);
        osw_image to = placed(context, &disparity, i & 2);
        expect_ok(osw_filter_texture(context, &from, window, threshold, &to, NULL, &call_error));
        bring_back(context, &to, &disparity);
        bring_back(context, &from, grey);
        assert_true(same_pixels(&disparity, &wanted));
        osw_image_free(&disparity);
    }
    osw_image_free(&wanted);
    return (double)flat / (width * grey->height);
}

static void texture_follows_its_definition(void **state) {
    (void)state;
    osw_image large = grey_noise(203, 140, 0, 64, 1);
    expect_between(check_texture(&large, 5, 52), 0.2, 0.8);
    osw_image_free(&large);
    osw_image small = grey_noise(45, 12, 0, 64, 2);
    double flat = 0;
    for (int32_t window = 3; window <= 51; window += 2) {
        flat += check_texture(&small, window, 56) / 25;
    }
    expect_between(flat, 0.1, 0.9);
    osw_image_free(&small);
}

static void texture_at_the_threshold_is_kept(void **state) {
    (void)state;
    osw_image ramp = blank_image(40, 3, 1, OSW_U8);
    for (int32_t i = 0; i < 40 * 3; i++) {
        set_sample(&ramp, i % 40, i / 40, 0, i % 40);
    }
    /* Only the windows that hold an edge column fall short of the ramp's 8. */
    expect_near(check_texture(&ramp, 3, 8), 4.0 / 40, 1e-9);
    expect_near(check_texture(&ramp, 3, 9), 1, 0);
    expect_near(check_texture(&ramp, 3, 0), 0, 0);
    expect_near(check_texture(&ramp, 51, INT32_MAX), 1, 0);
    osw_image_free(&ramp);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    osw_context *cpu = devices.contexts[0];
    osw_image grey = blank_image(8, 6, 1, OSW_U8);
    osw_image result = blank_image(8, 6, 1, OSW_U8);
    osw_image colour = blank_image(8, 6, 3, OSW_U8);
    osw_image floats = blank_image(8, 6, 1, OSW_F32);
    osw_image narrow = result;
    narrow.width = 7;
    osw_image on_gpu = result;
    on_gpu.memory = OSW_DEVICE;
    osw_error *error = &call_error;
    expect_refused(osw_filter_sobel(NULL, &grey, 31, &result, NULL, error), "context");
    expect_refused(osw_filter_sobel(cpu, NULL, 31, &result, NULL, error), "grey image");
    expect_refused(osw_filter_sobel(cpu, &colour, 31, &result, NULL, error), "grey image");
    expect_refused(osw_filter_sobel(cpu, &grey, 31, NULL, NULL, error), "the result");
    expect_refused(osw_filter_sobel(cpu, &grey, 31, &narrow, NULL, error), "the result");
    expect_refused(osw_filter_sobel(cpu, &grey, 31, &on_gpu, NULL, error), "device memory");
    expect_refused(osw_filter_sobel(cpu, &grey, 31, &grey, NULL, error), "of its own");
    expect_refused(osw_filter_sobel(cpu, &grey, 0, &result, NULL, error), "cap is 0");
    expect_refused(osw_filter_sobel(cpu, &grey, 128, &result, NULL, error), "cap is 128");
    expect_refused(osw_filter_texture(cpu, &grey, 9, 3, &result, NULL, error), "the disparity");
    expect_refused(osw_filter_texture(cpu, &grey, 1, 3, &floats, NULL, error), "window is 1");
    expect_refused(osw_filter_texture(cpu, &grey, 8, 3, &floats, NULL, error), "window is 8");
    expect_refused(osw_filter_texture(cpu, &grey, 53, 3, &floats, NULL, error), "window is 53");
    expect_refused(osw_filter_texture(cpu, &grey, 9, -1, &floats, NULL, error), "negative");
    osw_image_free(&grey);
    osw_image_free(&result);
    osw_image_free(&colour);
    osw_image_free(&floats);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sobel_follows_its_definition),
        cmocka_unit_test(texture_follows_its_definition),
        cmocka_unit_test(texture_at_the_threshold_is_kept),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    open_devices(&devices, 2);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_devices(&devices);
    return failures;
}
