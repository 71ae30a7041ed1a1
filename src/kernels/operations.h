/* The table of operations. Each has an argument struct osw_NAME_args, a plain C reference and a
 * CUDA kernel, and may have tuned CPU code. All of them give the same bytes. */
#ifndef OSW_KERNELS_OPERATIONS_H
#define OSW_KERNELS_OPERATIONS_H

#include "kernels/launch.h"

#define OSW_OPERATIONS(X) X(shrink)

typedef enum osw_op {
#define X(name) OSW_OP_##name,
    OSW_OPERATIONS(X)
#undef X
        OSW_OP_COUNT
} osw_op;

extern const osw_operation osw_operations[OSW_OP_COUNT];

/* The references, overridden by what is tuned for this instruction set. */
void osw_cpu_kernels(osw_isa isa, osw_cpu_kernel *kernels[OSW_OP_COUNT]);

#endif
