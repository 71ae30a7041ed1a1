#include "contexts.h"
#include "fake_build.h"
#include "fake_operations.h"
#include "support/check.h"

#include <dlfcn.h>
#include <string.h>

static int reset(void **state) {
    *state = fake_build_reset();
    return 0;
}

static void each_listed_cpu_runs_its_own_kernels_or_says_why_not(void **state) {
    (void)state;
    const char *const names[] = {"cpu:reference", "cpu:avx2", "cpu:avx512", "cpu:neon"};
    const char *fastest = NULL;
    for (int32_t isa = 0; isa < (int32_t)COUNT_OF(names); isa++) {
        osw_error error;
        osw_context *context = NULL;
        const osw_device_info info = describe_device(isa);
        assert_string_equal(info.name, names[isa]);
        if (!info.usable) {
            assert_mentions(info.note, names[isa]);
            assert_refused(try_context(info.name, &context, &error), OSW_DEVICE_ERROR, &error,
                           info.note);
            continue;
        }
        fastest = names[isa];
        context = open_context(info.name);
        int32_t marks[4] = {0};
        osw_queue queue = osw_queue_begin(context, NULL, &error);
        launch_probe(&queue, &(probe_args){{.items = 3, .scratch_bytes = 1000}, marks});
        assert_succeeds(osw_queue_end(&queue), &error);
        assert_memory_equal(marks, ((int32_t[]){isa + 1, isa + 1, isa + 1, 0}), sizeof marks);
        osw_context_destroy(context);
    }
    const osw_device_info chosen = describe_choice("cpu");
    assert_string_equal(chosen.name, fastest);
    assert_int_equal(chosen.threads, 2);
    assert_string_equal(chosen.note, "");
}

static void unknown_devices_are_refused(void **state) {
    (void)state;
    osw_error error;
    const char *const names[] = {
        "", "gpu", "cpu:", "cpu:sse", "cuda:", "cuda:-1", "cuda:0x", "cuda: 0", "cuda:99999999999"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        osw_context *context = NULL;
        assert_refused(try_context(names[i], &context, &error), OSW_INVALID_ARGUMENT, &error,
                       "use auto, cpu, cuda");
    }
    osw_device_info info = {.size = sizeof info};
    assert_refused(osw_device_describe(-1, &info, &error), OSW_INVALID_ARGUMENT, &error,
                   "no device");
    assert_refused(osw_device_describe(osw_device_count(), &info, &error), OSW_INVALID_ARGUMENT,
                   &error, "no device");
}

static void without_a_driver_the_cpu_is_used(void **state) {
    (void)state;
    if (dlopen("libcuda.so.1", RTLD_LAZY) != NULL) {
        skip();
    }
    assert_no_gpu_because("no NVIDIA driver");
}

static void an_arena_gives_padded_zeroed_memory_and_keeps_its_first_failure(void **state) {
    (void)state;
    osw_error error;
    osw_arena arena = {.context = open_context("cpu"), .error = &error};
    char *table = osw_arena_host(&arena, 5, 3);
    const char *memory = osw_arena_device(&arena, 0, 8);
    assert_int_equal(((uintptr_t)table | (uintptr_t)memory) % 64, 0);
    assert_memory_equal(table, (char[15 + OSW_SLACK]){0}, 15 + OSW_SLACK);
    assert_memory_equal(memory, (char[OSW_SLACK]){0}, OSW_SLACK);
    assert_ptr_equal(osw_arena_publish(&arena, table), table);

    assert_null(osw_arena_device(&arena, SIZE_MAX - 1, 1));
    assert_null(osw_arena_host(&arena, 1, 1));
    assert_null(osw_arena_publish(&arena, table));
    assert_refused(arena.status, OSW_OUT_OF_MEMORY, &error, "no memory can hold");
    osw_arena_release(&arena);
    osw_context_destroy(arena.context);
}

static void a_copy_follows_both_strides_and_spares_the_padding(void **state) {
    (void)state;
    osw_error error;
    osw_context *context = open_context("cpu");
    char source[] = "ab.cd.ef";
    char target[] = "############";
    const osw_image from = {.data = source, .stride = 3, .width = 2, .height = 3, .channels = 1};
    osw_image to = {.data = target, .stride = 4, .width = 2, .height = 3, .channels = 1};
    assert_succeeds(osw_context_copy_image(context, &from, &to, NULL, &error), &error);
    assert_string_equal(target, "ab##cd##ef##");

    to.memory = OSW_DEVICE;
    assert_refused(osw_context_copy_image(context, &from, &to, NULL, &error), OSW_INVALID_ARGUMENT,
                   &error, "runs on the CPU");
    to.width = 3;
    assert_refused(osw_context_copy_image(context, &from, &to, NULL, &error), OSW_INVALID_ARGUMENT,
                   &error, "must be 2x3");
    osw_context_destroy(context);
}

static void a_queue_is_profiled_and_skips_what_follows_a_failure(void **state) {
    (void)state;
    osw_error error;
    osw_context *context = open_context("cpu:reference");
    osw_profile profile = {0};
    osw_context_set_profile(context, &profile);
    int32_t mark = 0;
    const probe_args probe = {{.items = 1, .scratch_bytes = 1 << 20}, &mark};

    osw_queue queue = osw_queue_begin(context, NULL, &error);
    osw_queue_fill(&queue, &mark, 2, sizeof mark);
    launch_probe(&queue, &probe);
    osw_queue_copy(&queue, NULL, NULL);
    osw_queue_fill(&queue, &mark, 0, sizeof mark);
    launch_probe(&queue, &probe);
    assert_refused(osw_queue_end(&queue), OSW_INVALID_ARGUMENT, &error, "missing");
    assert_int_equal(mark, 0x02020203);
    assert_int_equal(profile.calls[PROBE], 1);
    assert_true(profile.seconds[PROBE] > 0);
    osw_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_listed_cpu_runs_its_own_kernels_or_says_why_not),
        cmocka_unit_test(unknown_devices_are_refused),
        cmocka_unit_test(without_a_driver_the_cpu_is_used),
        cmocka_unit_test(an_arena_gives_padded_zeroed_memory_and_keeps_its_first_failure),
        cmocka_unit_test(a_copy_follows_both_strides_and_spares_the_padding),
        cmocka_unit_test(a_queue_is_profiled_and_skips_what_follows_a_failure),
    };
    return cmocka_run_group_tests(tests, reset, NULL);
}
