/* The devices that kernels are run on. */
#ifndef OSW_TESTS_KERNELS_DEVICES_H
#define OSW_TESTS_KERNELS_DEVICES_H

#include "device/device.h"

#define MAX_DEVICES 24

typedef struct device_list {
    int32_t count;
    osw_device_info infos[MAX_DEVICES];
    osw_context *contexts[MAX_DEVICES];
} device_list;

/* Opens every usable device, and prints why any other is left out. */
void open_devices(device_list *devices, int32_t threads);
void close_devices(device_list *devices);

/* With one thread. */
osw_context *open_reference(void);

/* Runs an operation's reference on host memory, with the argument struct's type checked. */
#define RUN_REFERENCE(name, arguments)                                                             \
    run_reference(OSW_OP_##name, (const osw_##name##_args *){(arguments)})

void run_reference(osw_op op, const void *arguments);

#endif
