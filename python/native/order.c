/* Orders work across streams, with an event of the CUDA driver that the library has opened.
 *
 * A plan's scratch memory serves one stream at a time. A lock keeps threads apart only while they
 * queue their work, so each run also waits, on the GPU, for the one before it. */
#include "binding.h"

#include <dlfcn.h>

enum { EVENT_WITHOUT_TIMING = 2 };

struct stream_order {
    void *driver;
    int device;
    void *context;
    void *event;
    int (*get_device)(int *device, int index);
    int (*retain)(void **context, int device);
    int (*release)(int device);
    int (*push)(void *context);
    int (*pop)(void **context);
    int (*create_event)(void **event, unsigned flags);
    int (*destroy_event)(void *event);
    int (*record)(void *event, void *stream);
    int (*finish)(void *event);
    int (*wait)(void *stream, void *event, unsigned flags);
    int (*is_capturing)(void *stream, int *state);
};

static bool find(void *driver, const char *name, void *function) {
    void *address = dlsym(driver, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool find_functions(stream_order *order) {
    void *driver = order->driver;
    return find(driver, "cuDeviceGet", &order->get_device) &&
           find(driver, "cuDevicePrimaryCtxRetain", &order->retain) &&
           find(driver, "cuDevicePrimaryCtxRelease_v2", &order->release) &&
           find(driver, "cuCtxPushCurrent_v2", &order->push) &&
           find(driver, "cuCtxPopCurrent_v2", &order->pop) &&
           find(driver, "cuEventCreate", &order->create_event) &&
           find(driver, "cuEventDestroy_v2", &order->destroy_event) &&
           find(driver, "cuEventRecord", &order->record) &&
           find(driver, "cuEventSynchronize", &order->finish) &&
           find(driver, "cuStreamWaitEvent", &order->wait) &&
           find(driver, "cuStreamIsCapturing", &order->is_capturing);
}

static osw_status to_status(int result, osw_error *error) {
    if (result != 0) {
        snprintf(error->message, sizeof error->message,
                 "the GPU could not order its streams (CUDA error %d)", result);
    }
    return result == 0 ? OSW_OK : OSW_DEVICE_ERROR;
}

static int leave(const stream_order *order, int result) {
    void *popped;
    order->pop(&popped);
    return result;
}

static int start(stream_order *order, int gpu) {
    order->driver = dlopen("libcuda.so.1", RTLD_NOW);
    int result = order->driver != NULL && find_functions(order) ? 0 : -1;
    result = result != 0 ? result : order->get_device(&order->device, gpu);
    result = result != 0 ? result : order->retain(&order->context, order->device);
    result = result != 0 ? result : order->push(order->context);
    return result != 0 ? result
                       : leave(order, order->create_event(&order->event, EVENT_WITHOUT_TIMING));
}

osw_status order_create(int gpu, stream_order **order, osw_error *error) {
    *order = calloc(1, sizeof **order);
    const int result = *order != NULL ? start(*order, gpu) : -1;
    if (result != 0) {
        order_destroy(*order);
        *order = NULL;
    }
    return to_status(result, error);
}

/* The last run must end before the plan's memory is freed. */
void order_destroy(stream_order *order) {
    if (order == NULL) {
        return;
    }
    if (order->event != NULL && order->push(order->context) == 0) {
        order->finish(order->event);
        leave(order, order->destroy_event(order->event));
    }
    if (order->context != NULL) {
        order->release(order->device);
    }
    if (order->driver != NULL) {
        dlclose(order->driver);
    }
    free(order);
}

osw_status order_wait(const stream_order *order, void *stream, bool *captured, osw_error *error) {
    int capturing = 0;
    int result = order->push(order->context);
    if (result == 0) {
        result = order->is_capturing(stream, &capturing);
        result = leave(order, result || capturing ? result : order->wait(stream, order->event, 0));
    }
    *captured = capturing != 0;
    return to_status(result, error);
}

osw_status order_mark(const stream_order *order, void *stream, osw_error *error) {
    const int result = order->push(order->context);
    return to_status(result != 0 ? result : leave(order, order->record(order->event, stream)),
                     error);
}
