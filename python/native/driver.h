/* The few calls of the CUDA driver that the binding makes itself, in a GPU's primary context. */
#ifndef OSW_PYTHON_DRIVER_H
#define OSW_PYTHON_DRIVER_H

#include <omnisweep/status.h>
#include <stddef.h>

typedef struct cuda_driver {
    void *library;
    int device;
    void *context;
    int (*get_device)(int *device, int index);
    int (*retain)(void **context, int device);
    int (*release)(int device);
    int (*push)(void *context);
    int (*pop)(void **context);
    int (*allocate_pinned)(void **memory, size_t bytes);
    int (*free_pinned)(void *memory);
    int (*create_event)(void **event, unsigned flags);
    int (*destroy_event)(void *event);
    int (*record)(void *event, void *stream);
    int (*finish)(void *event);
    int (*create_stream)(void **stream, unsigned flags);
    int (*destroy_stream)(void *stream);
    int (*wait)(void *stream, void *event, unsigned flags);
    int (*is_capturing)(void *stream, int *state);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*destroy_graph)(void *graph);
    int (*instantiate)(void **runnable, void *graph, unsigned long long flags);
    int (*launch)(void *runnable, void *stream);
    int (*destroy_runnable)(void *runnable);
} cuda_driver;

/* These give the driver's result, which is 0 on success. Close it also after a failure to open. */
int driver_open(cuda_driver *driver, int gpu);
void driver_close(cuda_driver *driver);
int driver_enter(const cuda_driver *driver);
/* Passes `result` on. */
int driver_leave(const cuda_driver *driver, int result);

osw_status driver_status(int result, osw_error *error);

#endif
