/* Running a stitcher allocates nothing and, on a GPU, waits for nothing. Nothing leaks. */
#include "base/memory.h"
#include "contexts.h"
#include "mock_fixture.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/sweep.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { CAMERAS = 3, WIDTH = 64, ALIGNMENT = 64 };

static char callers_stream;
static atomic_int host_allocations;
static atomic_int host_blocks_held;

/* All of the core's host memory comes from these two. The linker takes them, and not the library's
 * own. */
void *osw_allocate(size_t count, size_t size) {
    void *memory = NULL;
    if (posix_memalign(&memory, ALIGNMENT, count * size) != 0) {
        return NULL;
    }
    host_allocations++;
    host_blocks_held++;
    return memset(memory, 0, count * size);
}

void osw_free(void *memory) {
    host_blocks_held -= memory != NULL;
    free(memory);
}

/* Every route through a run. */
static const osw_stitch_options ROUTES[] = {
    {.method = OSW_SWEEP_SGM, .steps = 256, .channels = 3},
    {.method = OSW_SWEEP_WTA, .channels = 1, .type = OSW_U16},
    {.method = OSW_SWEEP_PYRAMID, .steps = 48, .channels = 1},
    {.radius = 3, .channels = 3, .type = OSW_U16},
};

typedef struct stitch {
    osw_context *context;
    osw_rig *rig;
    osw_stitch_options options;
    osw_stitcher *stitcher;
    osw_image images[CAMERAS];
    osw_stitch_outputs outputs;
} stitch;

/* Everything but the stitcher. The first camera is large enough to be reduced. */
static stitch prepare(const char *device, osw_stitch_options options) {
    stitch s = {.context = open_context(device), .options = options};
    s.options.size = sizeof s.options;
    s.options.width = WIDTH;
    osw_camera cameras[CAMERAS];
    for (int32_t i = 0; i < CAMERAS; i++) {
        const int32_t side = i == 0 ? 200 : 48;
        cameras[i] = camera_with_field(OSW_LENS_DOUBLE_SPHERE, side, side, 200);
        cameras[i].pose = outward_pose(360.0 * i / CAMERAS, 0, 0, 0.1);
        s.images[i] = image_on(s.context, side, side, options.channels, options.type);
    }
    s.rig = rig_of(cameras, CAMERAS);
    s.outputs.size = sizeof s.outputs;
    s.outputs.panorama = image_on(s.context, WIDTH, WIDTH / 2, options.channels, options.type);
    s.outputs.distance = image_on(s.context, WIDTH, WIDTH / 2, 1, OSW_F32);
    s.outputs.confidence = image_on(s.context, WIDTH, WIDTH / 2, 1, OSW_U8);
    return s;
}

static osw_status plan(stitch *s) {
    return osw_stitcher_create(s->context, s->rig, &s->options, &s->stitcher, &call_error);
}

static void finish(stitch *s) {
    osw_stitcher_destroy(s->stitcher);
    for (int32_t i = 0; i < CAMERAS; i++) {
        osw_context_free_image(s->context, &s->images[i]);
    }
    osw_context_free_image(s->context, &s->outputs.panorama);
    osw_context_free_image(s->context, &s->outputs.distance);
    osw_context_free_image(s->context, &s->outputs.confidence);
    osw_rig_destroy(s->rig);
    osw_context_destroy(s->context);
    assert_int_equal(host_blocks_held, 0);
}

/* From the very first frame, which must not finish any set-up. */
static void run_without_host_allocations(stitch *s) {
    const int allocations = host_allocations;
    assert_true(host_blocks_held > 0);
    const osw_pose elsewhere = outward_pose(30, 0, 0, 0.05);
    expect_ok(osw_stitcher_run(s->stitcher, s->images, &s->outputs, &callers_stream, &call_error));
    expect_ok(osw_stitcher_set_viewpoint(s->stitcher, &elsewhere, &call_error));
    if (s->options.radius == 0) {
        expect_ok(osw_stitcher_sweep(s->stitcher, s->images, &callers_stream, &call_error));
    }
    expect_ok(osw_stitcher_fuse(s->stitcher, s->images, &s->outputs, &callers_stream, &call_error));
    assert_int_equal(host_allocations, allocations);
}

static void a_run_on_device_images_only_queues_kernels(void **state) {
    mock_driver *driver = ((const mock_fixture *)*state)->driver;
    for (int i = 0; i < LENGTH_OF(ROUTES); i++) {
        stitch s = prepare("cuda", ROUTES[i]);
        expect_ok(plan(&s));
        const mock_driver before = *driver;
        run_without_host_allocations(&s);
        assert_int_equal(driver->blocking_calls, before.blocking_calls);
        assert_int_equal(driver->resources, before.resources);
        assert_int_equal(driver->context_depth, 0);
        assert_true(driver->launches > before.launches);
        assert_string_equal(driver->last_launch.kernel, "osw_cuda_render");
        assert_ptr_equal(driver->last_launch.stream, &callers_stream);
        finish(&s);
    }
}

static void a_run_on_the_cpu_allocates_nothing(void **state) {
    (void)state;
    for (int i = 0; i < LENGTH_OF(ROUTES); i++) {
        stitch s = prepare("cpu", ROUTES[i]);
        expect_ok(plan(&s));
        run_without_host_allocations(&s);
        finish(&s);
    }
}

static void new_poses_free_the_old_plan(void **state) {
    const mock_driver *driver = ((const mock_fixture *)*state)->driver;
    stitch s = prepare("cuda", ROUTES[0]);
    expect_ok(plan(&s));
    const int resources = driver->resources;
    const int blocks = host_blocks_held;
    osw_pose poses[CAMERAS];
    for (int32_t i = 0; i < CAMERAS; i++) {
        poses[i] = outward_pose(360.0 * i / CAMERAS + i, 2, 0, 0.11);
    }
    expect_ok(osw_stitcher_set_poses(s.stitcher, poses, &callers_stream, &call_error));
    assert_int_equal(driver->resources, resources);
    assert_int_equal(host_blocks_held, blocks);
    run_without_host_allocations(&s);
    finish(&s);
}

static void a_plan_that_the_driver_fails_at_any_call_leaks_nothing(void **state) {
    mock_driver *driver = ((const mock_fixture *)*state)->driver;
    stitch s = prepare("cuda", (osw_stitch_options){.channels = 1, .steps = 16});
    const mock_driver before = *driver;
    const int blocks = host_blocks_held;
    expect_ok(plan(&s));
    const int calls = driver->calls - before.calls;
    int failures = 0;
    for (int call = 1; call <= calls; call++) {
        osw_stitcher_destroy(s.stitcher);
        assert_int_equal(driver->resources, before.resources);
        assert_int_equal(host_blocks_held, blocks);
        driver->failing_call = driver->calls + call;
        const bool failed = plan(&s) != OSW_OK;
        driver->failing_call = 0;
        assert_true(failed == (s.stitcher == NULL));
        assert_int_equal(driver->context_depth, 0);
        failures += failed;
    }
    expect_at_least(failures, 0.5 * calls);
    finish(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        mock_test(a_run_on_device_images_only_queues_kernels),
        mock_test(a_run_on_the_cpu_allocates_nothing),
        mock_test(new_poses_free_the_old_plan),
        mock_test(a_plan_that_the_driver_fails_at_any_call_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
