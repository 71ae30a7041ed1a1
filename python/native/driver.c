/* Finds the CUDA driver that the library has opened. */
#include "driver.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool find_functions(cuda_driver *driver) {
    void *library = driver->library;
    return find(library, "cuDeviceGet", &driver->get_device) &&
           find(library, "cuDevicePrimaryCtxRetain", &driver->retain) &&
           find(library, "cuDevicePrimaryCtxRelease_v2", &driver->release) &&
           find(library, "cuCtxPushCurrent_v2", &driver->push) &&
           find(library, "cuCtxPopCurrent_v2", &driver->pop) &&
           find(library, "cuMemAllocHost_v2", &driver->allocate_pinned) &&
           find(library, "cuMemFreeHost", &driver->free_pinned) &&
           find(library, "cuEventCreate", &driver->create_event) &&
           find(library, "cuEventDestroy_v2", &driver->destroy_event) &&
           find(library, "cuEventRecord", &driver->record) &&
           find(library, "cuEventSynchronize", &driver->finish) &&
           find(library, "cuStreamCreate", &driver->create_stream) &&
           find(library, "cuStreamDestroy_v2", &driver->destroy_stream) &&
           find(library, "cuStreamWaitEvent", &driver->wait) &&
           find(library, "cuStreamIsCapturing", &driver->is_capturing) &&
           find(library, "cuStreamBeginCapture_v2", &driver->begin_capture) &&
           find(library, "cuStreamEndCapture", &driver->end_capture) &&
           find(library, "cuGraphDestroy", &driver->destroy_graph) &&
           find(library, "cuGraphInstantiateWithFlags", &driver->instantiate) &&
           find(library, "cuGraphLaunch", &driver->launch) &&
           find(library, "cuGraphExecDestroy", &driver->destroy_runnable);
}

int driver_open(cuda_driver *driver, int gpu) {
    *driver = (cuda_driver){.library = dlopen("libcuda.so.1", RTLD_NOW)};
    int result = driver->library != NULL && find_functions(driver) ? 0 : -1;
    result = result != 0 ? result : driver->get_device(&driver->device, gpu);
    return result != 0 ? result : driver->retain(&driver->context, driver->device);
}

void driver_close(cuda_driver *driver) {
    if (driver->context != NULL) {
        driver->release(driver->device);
    }
    if (driver->library != NULL) {
        dlclose(driver->library);
    }
}

int driver_enter(const cuda_driver *driver) { return driver->push(driver->context); }

int driver_leave(const cuda_driver *driver, int result) {
    void *popped;
    driver->pop(&popped);
    return result;
}

osw_status driver_status(int result, osw_error *error) {
    if (result != 0) {
        (void)snprintf(error->message, sizeof error->message,
                       "the GPU could not queue a plan's work (CUDA error %d)", result);
    }
    return result == 0 ? OSW_OK : OSW_DEVICE_ERROR;
}
