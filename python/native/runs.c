/* Running stitchers, matchers and corner detectors. */
#include "binding.h"

/* What a caller wants of a run's vitals: as in _health.py. */
typedef enum urgency { NEVER, SOON, NOW } urgency;

/* Their copy holds a GPU's stream up for some microseconds, so most runs go without. */
enum { RUNS_PER_FETCH = 8 };

/* Forgetting is queued like the run, so a CUDA graph does it on every replay. */
static osw_status queue_stitch(const handle *plan, const view_list *views, void *stream,
                               osw_error *error) {
    const osw_image *end = views->images + views->count;
    const osw_stitch_outputs outputs = {.size = sizeof outputs,
                                        .panorama = end[PANORAMA],
                                        .distance = end[STITCHED_DISTANCE],
                                        .confidence = end[STITCHED_CONFIDENCE],
                                        .states = as_states(end[STATES], plan->cameras)};
    const osw_status status =
        plan->forgets ? osw_stitcher_set_temporal(plan->object, 0, stream, error) : OSW_OK;
    return status != OSW_OK
               ? status
               : osw_stitcher_run(plan->object, views->images, &outputs, stream, error);
}

static osw_status queue_match(const handle *plan, const view_list *views, void *stream,
                              osw_error *error) {
    const osw_image *in = views->images;
    const osw_image *end = in + views->count;
    const osw_stereo_outputs outputs = {.size = sizeof outputs,
                                        .disparity = end[DISPARITY],
                                        .confidence = end[MATCHED_CONFIDENCE],
                                        .depth = end[DEPTH],
                                        .distance = end[MATCHED_DISTANCE],
                                        .states = as_states(end[STATES], plan->cameras)};
    const osw_status status =
        plan->forgets ? osw_stereo_set_temporal(plan->object, 0, stream, error) : OSW_OK;
    return status != OSW_OK
               ? status
               : osw_stereo_run(plan->object, in, masks_among(in), &outputs, stream, error);
}

osw_status queue_plan(const handle *plan, const view_list *views, void *stream, osw_error *error) {
    if (plan->kind != CORNERS) {
        return (plan->kind == STITCHER ? queue_stitch : queue_match)(plan, views, stream, error);
    }
    const osw_image *in = views->images;
    const osw_corner_list list = {.size = sizeof list,
                                  .memory = in[2].memory,
                                  .corners = in[2].data,
                                  .count = in[3].data,
                                  .capacity = osw_corners_capacity(plan->object)};
    return osw_corners_run(plan->object, &in[0], &in[1], &list, stream, error);
}

static osw_status set_late(handle *plan, uint32_t late, osw_error *error) {
    if (late == plan->late) {
        return OSW_OK;
    }
    replays_forget(plan); /* which keep the cameras that they were captured with */
    const osw_status status = plan->kind == STITCHER
                                  ? osw_stitcher_set_late(plan->object, late, error)
                                  : osw_stereo_set_late(plan->object, late, error);
    plan->late = status == OSW_OK ? late : plan->late;
    return status;
}

static osw_status run_on_gpu(handle *plan, const view_list *views, void *stream, urgency wanted,
                             bool *captured, osw_error *error) {
    const bool on_host = views->images[0].memory == OSW_HOST;
    osw_status status = order_wait(plan->order, stream, captured, error);
    if (status == OSW_OK) {
        const bool replays = views->from_xla && !on_host && !*captured;
        status = replays ? replay_plan(plan, views, stream, error)
                         : queue_plan(plan, views, stream, error);
    }
    if (status != OSW_OK || *captured) {
        return status;
    }
    if (!on_host && wanted != NEVER && (plan->runs++ % RUNS_PER_FETCH == 0 || wanted == NOW)) {
        status = fetch_vitals(plan, vitals_among(plan, views), stream, error);
    }
    /* Pinned memory would be written later, and its owner expects a host array to be complete. */
    return status != OSW_OK           ? status
           : on_host || wanted == NOW ? osw_context_wait(plan->context, stream, error)
                                      : order_mark(plan->order, stream, error);
}

static osw_status run(handle *plan, const view_list *views, void *stream, uint32_t late,
                      urgency wanted, bool *captured, osw_error *error) {
    const osw_status status = set_late(plan, late, error);
    return status != OSW_OK      ? status
           : plan->order != NULL ? run_on_gpu(plan, views, stream, wanted, captured, error)
                                 : queue_plan(plan, views, stream, error);
}

/* Whether the run went into a CUDA graph, and its vitals. Those of device memory are an earlier
 * run's, or None, unless they are wanted now. */
FUNCTION(run) {
    PyObject *capsule;
    view_list views;
    void *stream;
    unsigned late = 0;
    urgency wanted = NEVER;
    if (!PyArg_ParseTuple(arguments, "OO&O&|Ii", &capsule, to_views, &views, to_stream, &stream,
                          &late, &wanted)) {
        return NULL;
    }
    handle *plan = handle_of(capsule);
    if (plan == NULL) {
        return NULL;
    }
    bool captured = false;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, run(plan, &views, stream, late, wanted, &captured, &error));
    if (status != OSW_OK) {
        return outcome(status, &error);
    }
    const vitals found = wanted == NEVER || captured          ? (vitals){0}
                         : views.images[0].memory == OSW_HOST ? vitals_among(plan, &views)
                                                              : plan->fetched;
    return Py_BuildValue("NN", PyBool_FromLong(captured), from_vitals(plan, found));
}
