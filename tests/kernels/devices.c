#include "devices.h"

#include "support/expect.h"

#include <stdio.h>

static osw_context *open_device(const char *name, int32_t threads) {
    const osw_context_options options = {sizeof options, threads, name};
    osw_context *context = NULL;
    expect_ok(osw_context_create(&options, &context, &call_error));
    return context;
}

void open_devices(device_list *devices, int32_t threads) {
    const int32_t known = osw_device_count();
    assert_in_range(known, 1, MAX_DEVICES);
    devices->count = 0;
    for (int32_t i = 0; i < known; i++) {
        osw_device_info info = {.size = sizeof info};
        expect_ok(osw_device_describe(i, &info, &call_error));
        if (info.usable) {
            devices->infos[devices->count] = info;
            devices->contexts[devices->count++] = open_device(info.name, threads);
            printf("%s: %s\n", info.name, info.description);
        } else {
            printf("%s is left out: %s\n", info.name, info.note);
#ifdef __aarch64__
            assert_string_not_equal(info.name, "cpu:neon"); /* or nothing would be compared */
#endif
        }
    }
}

void close_devices(device_list *devices) {
    while (devices->count > 0) {
        osw_context_destroy(devices->contexts[--devices->count]);
    }
}

osw_context *open_reference(void) { return open_device("cpu:reference", 1); }

void run_reference(osw_op op, const void *arguments) {
    osw_context *context = open_reference();
    osw_queue queue = osw_queue_begin(context, NULL, &call_error);
    osw_queue_launch(&queue, op, arguments);
    expect_ok(osw_queue_end(&queue));
    osw_context_destroy(context);
}
