/* Orders work across streams, with an event.
 *
 * A plan's scratch memory serves one stream at a time. A lock keeps threads apart only while they
 * queue their work, so each run also waits, on the GPU, for the one before it. */
#include "binding.h"
#include "driver.h"

enum { EVENT_WITHOUT_TIMING = 2 };

struct stream_order {
    cuda_driver driver;
    void *event;
    int64_t turns;
    void *pinned;
};

static int start(stream_order *order, int gpu, size_t pinned_bytes) {
    cuda_driver *driver = &order->driver;
    int result = driver_open(driver, gpu);
    result = result != 0 ? result : driver_enter(driver);
    if (result != 0) {
        return result;
    }
    result = driver->create_event(&order->event, EVENT_WITHOUT_TIMING);
    if (result == 0 && pinned_bytes > 0) {
        result = driver->allocate_pinned(&order->pinned, pinned_bytes);
    }
    return driver_leave(driver, result);
}

osw_status order_create(int gpu, size_t pinned_bytes, stream_order **order, osw_error *error) {
    *order = calloc(1, sizeof **order);
    const int result = *order != NULL ? start(*order, gpu, pinned_bytes) : -1;
    if (result != 0) {
        order_destroy(*order);
        *order = NULL;
    }
    return driver_status(result, error);
}

/* The last run must end before the plan's memory is freed. */
void order_destroy(stream_order *order) {
    if (order == NULL) {
        return;
    }
    cuda_driver *driver = &order->driver;
    if (order->event != NULL && driver_enter(driver) == 0) {
        driver->finish(order->event);
        if (order->pinned != NULL) {
            driver->free_pinned(order->pinned);
        }
        driver_leave(driver, driver->destroy_event(order->event));
    }
    driver_close(driver);
    free(order);
}

const cuda_driver *order_driver(const stream_order *order) { return &order->driver; }

uint8_t *order_pinned(const stream_order *order) { return order->pinned; }

int64_t order_turns(const stream_order *order) { return order->turns; }

osw_status order_wait(stream_order *order, void *stream, bool *captured, osw_error *error) {
    order->turns++;
    const cuda_driver *driver = &order->driver;
    int capturing = 0;
    int result = driver_enter(driver);
    if (result == 0) {
        result = driver->is_capturing(stream, &capturing);
        result = result || capturing ? result : driver->wait(stream, order->event, 0);
        driver_leave(driver, result);
    }
    *captured = capturing != 0;
    return driver_status(result, error);
}

osw_status order_mark(const stream_order *order, void *stream, osw_error *error) {
    const cuda_driver *driver = &order->driver;
    const int result = driver_enter(driver);
    return driver_status(
        result != 0 ? result : driver_leave(driver, driver->record(order->event, stream)), error);
}

/* Whether a GPU's stream is being captured into a graph, when nothing may wait for it. */
FUNCTION(is_capturing) {
    int gpu;
    void *stream;
    if (!PyArg_ParseTuple(arguments, "iO&", &gpu, to_stream, &stream)) {
        return NULL;
    }
    cuda_driver driver;
    int capturing = 0;
    int result = driver_open(&driver, gpu);
    result = result != 0 ? result : driver_enter(&driver);
    result = result != 0 ? result : driver_leave(&driver, driver.is_capturing(stream, &capturing));
    driver_close(&driver);
    osw_error error;
    return result == 0 ? PyBool_FromLong(capturing)
                       : outcome(driver_status(result, &error), &error);
}
