/* Overlap views on a GPU: the caller's stream, no waiting for device images, and no leaks. */
#include "contexts.h"
#include "mock_fixture.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/overlap.h>

enum { CAMERAS = 3, SIDE = 64 };

static char callers_stream;

static void device_images_only_queue_kernels(void **state) {
    const mock_driver *driver = ((const mock_fixture *)*state)->driver;
    osw_context *context = open_context("cuda");
    osw_camera cameras[CAMERAS];
    place_in_ring(cameras, CAMERAS, camera_with_field(OSW_LENS_EQUIDISTANT, SIDE, SIDE, 180), 0.1);
    osw_rig *rig = rig_of(cameras, CAMERAS);
    const osw_warper_options options = {.size = sizeof options, .width = 2 * SIDE};
    osw_warper *warper = NULL;
    osw_image image;
    osw_image count;
    expect_ok(osw_warper_create(context, rig, &options, &warper, &call_error));
    expect_ok(osw_context_create_image(context, SIDE, SIDE, 3, OSW_U8, &image, &call_error));
    expect_ok(osw_context_create_image(context, 2 * SIDE, SIDE, 1, OSW_U8, &count, &call_error));

    const mock_driver before = *driver;
    const osw_image images[CAMERAS] = {image, image, image};
    osw_layer layers[CAMERAS];
    expect_ok(osw_warper_run(warper, images, NULL, layers, &callers_stream, &call_error));
    assert_ptr_equal(driver->last_launch.stream, &callers_stream);
    expect_ok(
        osw_overlap(context, layers, CAMERAS, NULL, &count, NULL, &callers_stream, &call_error));
    assert_ptr_equal(driver->last_launch.stream, &callers_stream);
    assert_int_equal(driver->launches, before.launches + CAMERAS + 1);
    assert_int_equal(driver->blocking_calls, before.blocking_calls);

    osw_context_free_image(context, &image);
    osw_context_free_image(context, &count);
    osw_warper_destroy(warper);
    osw_rig_destroy(rig);
    osw_context_destroy(context);
}

static void host_images_leak_nothing_wherever_the_driver_fails(void **state) {
    mock_driver *driver = ((const mock_fixture *)*state)->driver;
    osw_context *context = open_context("cuda");
    osw_image grey = blank_image(SIDE, SIDE, 1, OSW_U8);
    osw_image count = blank_image(SIDE, SIDE, 1, OSW_U8);
    const osw_layer layers[2] = {{grey, grey, -5, -5}, {.image = grey, .x = 9}};
    const mock_driver before = *driver;
    expect_ok(osw_overlap(context, layers, 2, NULL, &count, NULL, &callers_stream, &call_error));
    /* The last calls only free the buffers, which takes a driver that works. */
    int call = 0;
    for (bool launched = false; !launched;) {
        driver->failing_call = driver->calls + ++call;
        const int launches = driver->launches;
        assert_int_not_equal(osw_overlap(context, layers, 2, NULL, &count, NULL, NULL, NULL),
                             OSW_OK);
        launched = driver->launches > launches;
        driver->failing_call = 0;
        assert_int_equal(driver->resources, before.resources);
        assert_int_equal(driver->context_depth, 0);
    }
    expect_at_least(call, 8);
    osw_image_free(&grey);
    osw_image_free(&count);
    osw_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        mock_test(device_images_only_queue_kernels),
        mock_test(host_images_leak_nothing_wherever_the_driver_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
