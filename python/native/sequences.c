/* The temporal filter, and sequences. One thread feeds and drains each. */
#include "binding.h"

static osw_status set_temporal(const handle *plan, int on, osw_error *error) {
    bool captured = false;
    osw_status status = plan->order ? order_wait(plan->order, NULL, &captured, error) : OSW_OK;
    if (status == OSW_OK) {
        status = plan->kind == STITCHER ? osw_stitcher_set_temporal(plan->object, on, NULL, error)
                                        : osw_stereo_set_temporal(plan->object, on, NULL, error);
    }
    return status == OSW_OK && plan->order ? order_mark(plan->order, NULL, error) : status;
}

FUNCTION(set_temporal) {
    PyObject *capsule;
    int on;
    const handle *plan =
        PyArg_ParseTuple(arguments, "Op", &capsule, &on) ? handle_of(capsule) : NULL;
    if (plan == NULL) {
        return NULL;
    }
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, set_temporal(plan, on, &error));
    return outcome(status, &error);
}

/* The views are a pair's two masks, or none. */
FUNCTION(sequence) {
    PyObject *capsule;
    osw_sequence_options options = {.size = sizeof options};
    int temporal;
    view_list masks;
    if (!PyArg_ParseTuple(arguments, "OiipO&", &capsule, &options.results, &options.slots,
                          &temporal, to_views, &masks)) {
        return NULL;
    }
    const handle *plan = handle_of(capsule);
    if (plan == NULL) {
        return NULL;
    }
    options.temporal = temporal ? 0 : OSW_OFF;
    options.stitcher = plan->kind == STITCHER ? plan->object : NULL;
    options.stereo = plan->kind == STEREO ? plan->object : NULL;
    options.masks = masks.count > 0 ? masks.images : NULL;
    osw_sequence *sequence = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_sequence_create(&options, &sequence, &error));
    return status == OSW_OK ? wrap(SEQUENCE, sequence, capsule) : outcome(status, &error);
}

static osw_status push(osw_sequence *sequence, const view_list *views, uint32_t late,
                       osw_error *error) {
    const osw_sequence_frame *frame = NULL;
    osw_status status = osw_sequence_borrow(sequence, &frame, error);
    status = status != OSW_OK ? status : osw_sequence_set_late(sequence, frame, late, error);
    return status != OSW_OK ? status
                            : osw_sequence_submit(sequence, frame, views->images, 1, error);
}

FUNCTION(push) {
    osw_sequence *sequence;
    view_list views;
    unsigned late;
    if (!PyArg_ParseTuple(arguments, "O&O&I", to_object, &sequence, to_views, &views, &late)) {
        return NULL;
    }
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, push(sequence, &views, late, &error));
    return outcome(status, &error);
}

/* The views are in the order of a plan's results in Python, and lack those not asked for. */
static osw_status pull(osw_sequence *sequence, const handle *plan, view_list *views,
                       osw_error *error) {
    const osw_sequence_frame *frame = NULL;
    osw_status status = osw_sequence_take(sequence, &frame, error);
    if (frame == NULL) {
        return status;
    }
    const osw_image of_rig[] = {frame->panorama, frame->distance, frame->confidence, frame->states};
    const osw_image of_pair[] = {frame->disparity, frame->confidence, frame->depth, frame->distance,
                                 frame->states};
    const osw_image *results = plan->kind == STITCHER ? of_rig : of_pair;
    osw_image *states = &views->images[views->count - 1];
    *states = as_states(*states, plan->cameras);
    for (int32_t k = 0; k < views->count && status == OSW_OK; k++) {
        if (views->images[k].data != NULL) {
            status = osw_sequence_copy(sequence, &results[k], &views->images[k], error);
        }
    }
    return status != OSW_OK ? status : osw_sequence_release(sequence, frame, error);
}

/* The frame's vitals. */
FUNCTION(pull) {
    PyObject *capsule;
    view_list views;
    const handle *sequence =
        PyArg_ParseTuple(arguments, "OO&", &capsule, to_views, &views) ? handle_of(capsule) : NULL;
    if (sequence == NULL) {
        return NULL;
    }
    const handle *plan = handle_of(sequence->parent);
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, pull(sequence->object, plan, &views, &error));
    return status == OSW_OK ? from_vitals(plan, vitals_among(plan, &views))
                            : outcome(status, &error);
}
