/* Stands in for the embedded kernels, so that the GPU's host code is tested with or without nvcc.
 * The linker takes it, and not the library's own, in any test that calls this. */
#ifndef OSW_TESTS_DEVICE_FAKE_BUILD_H
#define OSW_TESTS_DEVICE_FAKE_BUILD_H

#include "device/gpu_code.h"

/* Starts again as a CUDA 12.4 build for sm_75, sm_86 and sm_90, with every kernel. */
osw_gpu_code *fake_build_reset(void);

#endif
