/* Work on a caller's stream. Call these between osw_gpu_enter and osw_gpu_leave. They neither
 * allocate nor wait unless they say so, and so can be captured in a CUDA graph. */
#ifndef OSW_DEVICE_GPU_STREAM_H
#define OSW_DEVICE_GPU_STREAM_H

#include "device/gpu.h"

/* With `seconds`, waits for the kernel and adds its time. */
osw_status osw_gpu_launch(const osw_gpu *gpu, void *stream, osw_op op, const void *arguments,
                          double *seconds, osw_error *error);
osw_status osw_gpu_fill(const osw_gpu *gpu, void *stream, void *memory, uint8_t value, size_t bytes,
                        osw_error *error);

/* Waits only when `to` is ordinary host memory. When `from` is, the driver has read it on return.
 */
osw_status osw_gpu_copy(const osw_gpu *gpu, void *stream, const osw_image *from,
                        const osw_image *to, osw_error *error);
osw_status osw_gpu_wait(const osw_gpu *gpu, void *stream, osw_error *error);

#endif
