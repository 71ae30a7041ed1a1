#include "fake_build.h"

#include "mock/driver.h"

static osw_gpu_code code;

osw_gpu_code *fake_build_reset(void) {
    static const void *const modules[] = {"osw_cuda_something_else", MOCK_EVERY_KERNEL, NULL};
    static const int32_t architectures[] = {75, 86, 90, 0};
    code = (osw_gpu_code){modules, architectures, 12040};
    return &code;
}

osw_gpu_code osw_gpu_embedded_code(void) { return code; }
