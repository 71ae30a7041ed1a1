/* Contexts by device name. */
#ifndef OSW_TESTS_DEVICE_CONTEXTS_H
#define OSW_TESTS_DEVICE_CONTEXTS_H

#include <omnisweep/context.h>

/* With two threads. */
osw_status try_context(const char *device, osw_context **context, osw_error *error);
osw_context *open_context(const char *device);

/* What a context for this device says of itself. */
osw_device_info describe_choice(const char *device);
osw_device_info describe_device(int32_t index);

/* "cuda" fails, "auto" takes the CPU, and the list of devices agrees: all for this cause. */
void assert_no_gpu_because(const char *cause);

#endif
