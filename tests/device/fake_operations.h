/* Stands in for the table of operations, so that dispatch is tested apart from the kernels. The
 * linker takes it, and not the library's own, in any test that launches the probe. */
#ifndef OSW_TESTS_DEVICE_FAKE_OPERATIONS_H
#define OSW_TESTS_DEVICE_FAKE_OPERATIONS_H

#include "device/device.h"

#define PROBE ((osw_op)0)

/* On the CPU, each item fills its scratch and adds 1 + the instruction set to its mark. */
typedef struct probe_args {
    osw_work work;
    int32_t *marks;
} probe_args;

void launch_probe(osw_queue *queue, const probe_args *arguments);

#endif
