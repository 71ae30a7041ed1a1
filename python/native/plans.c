/* Making and running stitchers, matchers and corner detectors. */
#include "binding.h"

static PyObject *wrap_plan(handle_kind kind, void *plan, PyObject *context, int gpu) {
    PyObject *capsule = wrap(kind, plan, context);
    if (capsule != NULL && gpu >= 0) {
        osw_error error;
        const osw_status status = order_create(gpu, &handle_of(capsule)->order, &error);
        if (status != OSW_OK) {
            Py_DECREF(capsule);
            return outcome(status, &error);
        }
    }
    return capsule;
}

/* The plan, and its note. */
FUNCTION(stitcher) {
    osw_context *context;
    int gpu;
    const osw_rig *rig;
    osw_pose viewpoint;
    osw_stitch_options options = {.size = sizeof options, .viewpoint = &viewpoint};
    if (!PyArg_ParseTuple(arguments, "O&iO&(ii)O&(iiiiidddd)", to_object, &context, &gpu, to_object,
                          &rig, &options.channels, &options.type, to_pose, &viewpoint,
                          &options.width, &options.method, &options.quality, &options.steps,
                          &options.cameras_per_direction, &options.near_distance,
                          &options.far_distance, &options.depth_scale, &options.radius)) {
        return NULL;
    }
    osw_stitcher *stitcher = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_stitcher_create(context, rig, &options, &stitcher, &error));
    if (status != OSW_OK) {
        return outcome(status, &error);
    }
    osw_stitch_info info = {.size = sizeof info};
    osw_stitcher_describe(stitcher, &info, NULL);
    return Py_BuildValue("Ns", wrap_plan(STITCHER, stitcher, PyTuple_GetItem(arguments, 0), gpu),
                         info.note);
}

static int to_stereo_options(PyObject *tuple, void *options) {
    osw_stereo_options *o = options;
    *o = (osw_stereo_options){.size = sizeof *o};
    long long memory_limit = 0;
    const int read =
        PyArg_ParseTuple(tuple, "O&(ii)(ii)(iiiiiiiiiippL)", to_object, &o->rig, &o->height,
                         &o->width, &o->channels, &o->type, &o->method, &o->quality, &o->paths,
                         &o->window, &o->prefilter_cap, &o->texture, &o->uniqueness, &o->left_right,
                         &o->speckle_size, &o->subpixel, &o->fill, &o->raw, &memory_limit);
    o->memory_limit = memory_limit;
    return read;
}

FUNCTION(stereo) {
    osw_context *context;
    int gpu;
    osw_stereo_options options;
    if (!PyArg_ParseTuple(arguments, "O&iO&ii", to_object, &context, &gpu, to_stereo_options,
                          &options, &options.min_disparity, &options.disparities)) {
        return NULL;
    }
    osw_stereo *stereo = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_stereo_create(context, &options, &stereo, &error));
    return status == OSW_OK ? wrap_plan(STEREO, stereo, PyTuple_GetItem(arguments, 0), gpu)
                            : outcome(status, &error);
}

/* A pair's views begin with its two images and its two masks. */
static const osw_image *masks_among(const osw_image *images) {
    return images[2].data != NULL || images[3].data != NULL ? &images[2] : NULL;
}

FUNCTION(find_range) {
    osw_context *context;
    osw_stereo_options options;
    view_list views;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_object, &context, to_stereo_options, &options,
                          to_views, &views)) {
        return NULL;
    }
    int32_t least = 0;
    int32_t count = 0;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_stereo_find_range(context, &options, views.images,
                                              masks_among(views.images), &least, &count, &error));
    return status == OSW_OK ? Py_BuildValue("ii", least, count) : outcome(status, &error);
}

/* The plan, and its capacity. */
FUNCTION(corners) {
    osw_context *context;
    int gpu;
    osw_corners_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&i(ii)(ii)id", to_object, &context, &gpu, &options.height,
                          &options.width, &options.channels, &options.type, &options.max_corners,
                          &options.threshold)) {
        return NULL;
    }
    osw_corners *corners = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_corners_create(context, &options, &corners, &error));
    if (status != OSW_OK) {
        return outcome(status, &error);
    }
    const int32_t capacity = osw_corners_capacity(corners);
    return Py_BuildValue("Ni", wrap_plan(CORNERS, corners, PyTuple_GetItem(arguments, 0), gpu),
                         capacity);
}

osw_status queue_plan(const handle *plan, const view_list *views, void *stream, osw_error *error) {
    const osw_image *in = views->images;
    if (plan->kind == STITCHER) {
        const osw_image *out = in + views->count - 3;
        const osw_stitch_outputs outputs = {
            .size = sizeof outputs, .panorama = out[0], .distance = out[1], .confidence = out[2]};
        return osw_stitcher_run(plan->object, in, &outputs, stream, error);
    }
    if (plan->kind == STEREO) {
        const osw_stereo_outputs outputs = {
            .size = sizeof outputs, .disparity = in[4], .confidence = in[5], .depth = in[6]};
        return osw_stereo_run(plan->object, in, masks_among(in), &outputs, stream, error);
    }
    const osw_corner_list list = {.size = sizeof list,
                                  .memory = in[2].memory,
                                  .corners = in[2].data,
                                  .count = in[3].data,
                                  .capacity = osw_corners_capacity(plan->object)};
    return osw_corners_run(plan->object, &in[0], &in[1], &list, stream, error);
}

static osw_status run_on_gpu(handle *plan, osw_context *context, const view_list *views,
                             void *stream, bool *captured, osw_error *error) {
    osw_status status = order_wait(plan->order, stream, captured, error);
    if (status == OSW_OK) {
        const bool replays = views->from_xla && views->images[0].memory == OSW_DEVICE && !*captured;
        status = replays ? replay_plan(plan, views, stream, error)
                         : queue_plan(plan, views, stream, error);
    }
    if (status != OSW_OK || *captured) {
        return status;
    }
    /* Pinned memory would be written later, and its owner expects a host array to be complete. */
    return views->images[0].memory == OSW_HOST ? osw_context_wait(context, stream, error)
                                               : order_mark(plan->order, stream, error);
}

/* Whether the run went into a CUDA graph. */
FUNCTION(run) {
    PyObject *capsule;
    view_list views;
    void *stream;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &capsule, to_views, &views, to_stream, &stream)) {
        return NULL;
    }
    handle *plan = handle_of(capsule);
    if (plan == NULL) {
        return NULL;
    }
    osw_context *context = handle_of(plan->parent)->object;
    bool captured = false;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, plan->order != NULL
                            ? run_on_gpu(plan, context, &views, stream, &captured, &error)
                            : queue_plan(plan, &views, stream, &error));
    return status == OSW_OK ? PyBool_FromLong(captured) : outcome(status, &error);
}
