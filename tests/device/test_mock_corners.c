/* On a GPU, corners in device memory only queue kernels, and no failure leaks. */
#include "contexts.h"
#include "mock_fixture.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/corners.h>

enum { SIDE = 48 };

static char callers_stream;

static void calls_on_device_memory_only_queue_kernels(void **state) {
    const mock_driver *driver = ((const mock_fixture *)*state)->driver;
    osw_context *context = open_context("cuda");
    osw_image images[3];
    for (int32_t i = 0; i < 3; i++) {
        expect_ok(osw_context_create_image(context, SIDE, SIDE, 1, i == 0 ? OSW_U8 : OSW_F32,
                                           &images[i], &call_error));
    }
    for (int32_t most = 0; most < 2; most++) {
        const osw_corners_options options = {sizeof options, SIDE, SIDE, .max_corners = most};
        osw_corners *plan = NULL;
        expect_ok(osw_corners_create(context, &options, &plan, &call_error));
        const osw_corner_list list = {sizeof list,    OSW_DEVICE, images[1].data,
                                      images[2].data, 99,         0};
        const mock_driver before = *driver;
        expect_ok(osw_corners_run(plan, images, images, &list, &callers_stream, &call_error));
        assert_ptr_equal(driver->last_launch.stream, &callers_stream);
        expect_ok(osw_corner_measure(context, &images[1], 1, 7, 0, &images[2], &callers_stream,
                                     &call_error));
        assert_ptr_equal(driver->last_launch.stream, &callers_stream);
        assert_int_equal(driver->launches, before.launches + 10);
        assert_int_equal(driver->blocking_calls, before.blocking_calls);
        assert_int_equal(driver->resources, before.resources);
        expect_ok(osw_context_wait(context, &callers_stream, &call_error));
        osw_corners_destroy(plan);
    }
    for (int32_t i = 0; i < 3; i++) {
        osw_context_free_image(context, &images[i]);
    }
    osw_context_destroy(context);
}

static osw_status use_host_memory(mock_driver *driver, osw_context *context,
                                  const osw_image *images) {
    const osw_corners_options options = {.size = sizeof options, SIDE, SIDE};
    const osw_corner_list list = {sizeof list, OSW_HOST, images[1].data, images[2].data, 99, 0};
    osw_corners *plan = NULL;
    osw_status status = osw_corners_create(context, &options, &plan, NULL);
    if (status == OSW_OK) {
        status = osw_corners_run(plan, images, images, &list, NULL, NULL);
    }
    driver->failing_call = 0; /* freeing needs a driver that works */
    osw_corners_destroy(plan);
    return status;
}

static void any_failure_of_the_driver_leaks_nothing(void **state) {
    mock_driver *driver = ((const mock_fixture *)*state)->driver;
    osw_context *context = open_context("cuda");
    osw_image images[3];
    for (int32_t i = 0; i < 3; i++) {
        images[i] = blank_image(SIDE, SIDE, 1, i == 0 ? OSW_U8 : OSW_F32);
    }
    const mock_driver before = *driver;
    assert_int_equal(use_host_memory(driver, context, images), OSW_OK);
    int failures = 0;
    for (int call = driver->calls - before.calls; call > 0; call--) {
        driver->failing_call = driver->calls + call;
        failures += use_host_memory(driver, context, images) != OSW_OK;
        expect_ok(osw_context_wait(context, NULL, &call_error));
        assert_int_equal(driver->resources, before.resources);
    }
    expect_at_least(failures, 20);
    for (int32_t i = 0; i < 3; i++) {
        osw_image_free(&images[i]);
    }
    osw_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        mock_test(calls_on_device_memory_only_queue_kernels),
        mock_test(any_failure_of_the_driver_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
