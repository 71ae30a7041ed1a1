/* Which GPU is taken, and what the user is told when none can be. */
#include "contexts.h"
#include "fake_operations.h"
#include "mock_fixture.h"

#include <string.h>

static void auto_takes_the_gpu(void **state) {
    (void)state;
    const osw_device_info chosen = describe_choice(NULL);
    assert_true(chosen.is_gpu);
    assert_string_equal(chosen.name, "cuda:0");
    assert_string_equal(chosen.description, "Mock card 0 (sm_90, 8192 MiB)");
    assert_string_equal(chosen.note, "");
}

static void the_cpu_never_touches_the_driver(void **state) {
    const mock_fixture *mock = *state;
    osw_error error;
    osw_context *context = open_context("cpu");
    int32_t mark = 0;
    osw_queue queue = osw_queue_begin(context, NULL, &error);
    launch_probe(&queue, &(probe_args){{.items = 1}, &mark});
    osw_queue_wait(&queue);
    assert_succeeds(osw_queue_end(&queue), &error);
    osw_context_destroy(context);
    assert_int_not_equal(mark, 0);
    assert_int_equal(mock->driver->calls, 0);
}

static void a_build_without_cuda_says_so(void **state) {
    const mock_fixture *mock = *state;
    static const void *const none[] = {NULL};
    mock->build->modules = none;
    assert_no_gpu_because("built without CUDA");
    assert_int_equal(mock->driver->calls, 0);
}

static void a_stub_driver_is_named(void **state) {
    const mock_fixture *mock = *state;
    mock->driver->is_stub = true;
    assert_no_gpu_because("stub");
}

static void a_driver_without_cards_is_named(void **state) {
    const mock_fixture *mock = *state;
    mock->driver->card_count = 0;
    assert_no_gpu_because("sees no GPU");
}

static void an_old_driver_serves_its_own_major_version_only(void **state) {
    const mock_fixture *mock = *state;
    mock->driver->version = 12000;
    assert_true(describe_choice("auto").is_gpu);
    mock->driver->version = 11080;
    assert_no_gpu_because("too old: it runs CUDA 11.8, and this build needs CUDA 12");
}

static void an_old_card_is_named(void **state) {
    const mock_fixture *mock = *state;
    mock->driver->architectures[0] = 61;
    assert_no_gpu_because("Mock card 0 is too old: it is sm_61, and this build needs sm_75");
}

static void a_new_card_runs_ptx_if_the_driver_can_read_it(void **state) {
    const mock_fixture *mock = *state;
    mock->driver->architectures[0] = 120;
    assert_mentions(describe_choice("cuda").description, "sm_120 through PTX");
    mock->driver->version = 12020;
    assert_no_gpu_because("PTX needs a driver for CUDA 12.4, not 12.2");

    mock->driver->architectures[0] = 89; /* runs the code for sm_86 */
    assert_null(strstr(describe_choice("cuda").description, "PTX"));
    mock->driver->architectures[0] = 80; /* does not */
    assert_no_gpu_because("no machine code");
}

static void the_first_usable_card_is_taken_unless_one_is_named(void **state) {
    const mock_fixture *mock = *state;
    mock->driver->card_count = 2;
    mock->driver->architectures[0] = 52;
    mock->driver->architectures[1] = 86;
    assert_string_equal(describe_choice("auto").name, "cuda:1");
    assert_string_equal(describe_choice("cuda").name, "cuda:1");
    assert_int_equal(mock->driver->retained_card, 1);

    assert_int_equal(osw_device_count(), OSW_ISA_COUNT + 2);
    assert_false(describe_device(OSW_ISA_COUNT).usable);
    assert_true(describe_device(OSW_ISA_COUNT + 1).usable);

    osw_error error;
    osw_context *context = NULL;
    assert_refused(try_context("cuda:0", &context, &error), OSW_DEVICE_ERROR, &error, "too old");
    assert_refused(try_context("cuda:2", &context, &error), OSW_DEVICE_ERROR, &error,
                   "no cuda:2: the last GPU is cuda:1");
}

static void a_forked_process_is_told_why_it_has_no_gpu(void **state) {
    const mock_fixture *mock = *state;
    osw_error error;
    osw_context *inherited = open_context("cuda");
    mock->driver->is_forked = true;
    assert_refused(osw_context_wait(inherited, NULL, &error), OSW_DEVICE_ERROR, &error, "forked");
    assert_no_gpu_because("forked");
    mock->driver->is_forked = false;
    osw_context_destroy(inherited);
}

static void any_failing_driver_call_is_reported_and_leaves_nothing_held(void **state) {
    const mock_fixture *mock = *state;
    osw_context *context = open_context("cuda");
    const int calls = mock->driver->calls;
    osw_context_destroy(context);
    assert_true(calls > 10);
    for (int call = 1; call <= calls; call++) {
        osw_error error;
        mock->driver->failing_call = mock->driver->calls + call;
        assert_refused(try_context("cuda", &context, &error), OSW_DEVICE_ERROR, &error,
                       "(CUDA error 999)");
        assert_int_equal(mock->driver->resources, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        mock_test(auto_takes_the_gpu),
        mock_test(the_cpu_never_touches_the_driver),
        mock_test(a_build_without_cuda_says_so),
        mock_test(a_stub_driver_is_named),
        mock_test(a_driver_without_cards_is_named),
        mock_test(an_old_driver_serves_its_own_major_version_only),
        mock_test(an_old_card_is_named),
        mock_test(a_new_card_runs_ptx_if_the_driver_can_read_it),
        mock_test(the_first_usable_card_is_taken_unless_one_is_named),
        mock_test(a_forked_process_is_told_why_it_has_no_gpu),
        mock_test(any_failing_driver_call_is_reported_and_leaves_nothing_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
