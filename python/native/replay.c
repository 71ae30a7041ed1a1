/* Replays a plan's run as a CUDA graph once the same addresses keep coming back, as they do from
 * XLA's allocator. One launch in place of many pays for most of JAX's dispatch.
 *
 * Only XLA's calls come here. Their buffers are packed, so addresses say all. And while a capture
 * lasts no thread may wait for the whole GPU, which a program that uses XLA must put up with
 * anyway. The temporal filter keeps all that changes in the GPU's memory, so it may be replayed. */
#include "binding.h"
#include "driver.h"

/* Making a graph costs several runs, so addresses that return only by chance get none. */
enum { KEPT = 16, RUNS_BEFORE_A_GRAPH = 3 };
enum { STREAM_NON_BLOCKING = 1, CAPTURE_RELAXED = 2 };

typedef struct replay {
    void *addresses[MOST_VIEWS];
    int64_t runs;
    int64_t last_used;
    void *runnable;
} replay;

struct replay_list {
    int64_t last_turn;
    replay items[KEPT];
};

/* The driver lets a graph that is still running end first. */
static void forget(const cuda_driver *driver, replay *item) {
    if (item->runnable != NULL) {
        driver->destroy_runnable(item->runnable);
    }
    *item = (replay){0};
}

void replays_forget(handle *plan) {
    const cuda_driver *driver = plan->replays != NULL ? order_driver(plan->order) : NULL;
    if (driver != NULL && driver_enter(driver) == 0) {
        for (int i = 0; i < KEPT; i++) {
            forget(driver, &plan->replays->items[i]);
        }
        driver_leave(driver, 0);
    }
    free(plan->replays);
    plan->replays = NULL;
}

/* New addresses take the place of those unused for longest. */
static replay *find(const cuda_driver *driver, replay_list *list, const view_list *views) {
    void *addresses[MOST_VIEWS] = {0};
    for (int32_t i = 0; i < views->count; i++) {
        addresses[i] = views->images[i].data;
    }
    replay *oldest = list->items;
    for (replay *item = list->items; item < list->items + KEPT; item++) {
        if (memcmp((void *)item->addresses, (void *)addresses, sizeof addresses) == 0) {
            return item;
        }
        oldest = item->last_used < oldest->last_used ? item : oldest;
    }
    forget(driver, oldest);
    memcpy((void *)oldest->addresses, (void *)addresses, sizeof addresses);
    return oldest;
}

/* NULL after a failure. The stream is our own, as other threads may be using the caller's. */
static void *capture(const cuda_driver *driver, const handle *plan, const view_list *views) {
    void *stream;
    if (driver->create_stream(&stream, STREAM_NON_BLOCKING) != 0) {
        return NULL;
    }
    void *graph = NULL;
    void *runnable = NULL;
    if (driver->begin_capture(stream, CAPTURE_RELAXED) == 0) {
        const osw_status status = queue_plan(plan, views, stream, NULL);
        if (driver->end_capture(stream, &graph) != 0 || status != OSW_OK ||
            driver->instantiate(&runnable, graph, 0) != 0) {
            runnable = NULL;
        }
    }
    if (graph != NULL) {
        driver->destroy_graph(graph);
    }
    driver->destroy_stream(stream);
    return runnable;
}

osw_status replay_plan(handle *plan, const view_list *views, void *stream, osw_error *error) {
    const cuda_driver *driver = order_driver(plan->order);
    const int64_t turn = order_turns(plan->order);
    /* A turn that was not ours may have changed the plan, as switching its filter does. */
    if (plan->replays == NULL || plan->replays->last_turn != turn - 1) {
        replays_forget(plan);
        plan->replays = calloc(1, sizeof *plan->replays);
    }
    if (plan->replays == NULL || driver_enter(driver) != 0) {
        return queue_plan(plan, views, stream, error);
    }
    replay *item = find(driver, plan->replays, views);
    item->last_used = plan->replays->last_turn = turn;
    if (item->runs++ == RUNS_BEFORE_A_GRAPH) {
        item->runnable = capture(driver, plan, views);
    }
    const osw_status status = item->runnable != NULL
                                  ? driver_status(driver->launch(item->runnable, stream), error)
                                  : queue_plan(plan, views, stream, error);
    driver_leave(driver, 0);
    return status;
}
