#include "contexts.h"

#include "support/check.h"

osw_status try_context(const char *device, osw_context **context, osw_error *error) {
    const osw_context_options options = {.size = sizeof options, .threads = 2, .device = device};
    return osw_context_create(&options, context, error);
}

osw_context *open_context(const char *device) {
    osw_error error;
    osw_context *context = NULL;
    assert_succeeds(try_context(device, &context, &error), &error);
    return context;
}

osw_device_info describe_choice(const char *device) {
    osw_error error;
    osw_device_info info = {.size = sizeof info};
    osw_context *context = open_context(device);
    assert_succeeds(osw_context_describe(context, &info, &error), &error);
    osw_context_destroy(context);
    return info;
}

osw_device_info describe_device(int32_t index) {
    osw_error error;
    osw_device_info info = {.size = sizeof info};
    assert_succeeds(osw_device_describe(index, &info, &error), &error);
    return info;
}

void assert_no_gpu_because(const char *cause) {
    osw_error error;
    osw_context *context = NULL;
    assert_refused(try_context("cuda", &context, &error), OSW_DEVICE_ERROR, &error, cause);
    assert_null(context);

    const osw_device_info chosen = describe_choice("auto");
    assert_false(chosen.is_gpu);
    assert_mentions(chosen.name, "cpu:");
    assert_mentions(chosen.note, cause);

    const osw_device_info listed = describe_device(osw_device_count() - 1);
    assert_string_equal(listed.name, "cuda:0");
    assert_true(listed.is_gpu);
    assert_false(listed.usable);
    assert_mentions(listed.note, cause);
}
