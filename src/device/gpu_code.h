/* The CUDA kernels that the build embedded. cmake/gpu_code.c.in implements this. */
#ifndef OSW_DEVICE_GPU_CODE_H
#define OSW_DEVICE_GPU_CODE_H

#include <stdint.h>

typedef struct osw_gpu_code {
    const void *const *modules;   /* fatbins, then NULL; there are none in a CPU-only build */
    const char *const *names;     /* of each one's source file, less its folder and extension */
    const int32_t *architectures; /* rising, 87 for sm_87, then 0; the first is there as PTX too */
    int32_t toolkit_version;      /* 1000 × major + 10 × minor */
} osw_gpu_code;

osw_gpu_code osw_gpu_embedded_code(void);

#endif
