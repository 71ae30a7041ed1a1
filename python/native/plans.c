/* Making stitchers, matchers and corner detectors. */
#include "binding.h"

/* `cameras` and the results' `width` are 0 for a plan that has no vitals. */
static PyObject *wrap_plan(handle_kind kind, void *plan, PyObject *context, int gpu,
                           int32_t cameras, int32_t width, bool forgets) {
    PyObject *capsule = wrap(kind, plan, context);
    if (capsule == NULL) {
        return NULL;
    }
    handle *held = handle_of(capsule);
    held->context = handle_of(context)->object;
    held->cameras = cameras;
    held->forgets = forgets;
    osw_error error;
    const size_t pinned = cameras > 0 ? vitals_bytes(width) : 0;
    const osw_status status = gpu >= 0 ? order_create(gpu, pinned, &held->order, &error) : OSW_OK;
    if (status != OSW_OK) {
        Py_DECREF(capsule);
        return outcome(status, &error);
    }
    return capsule;
}

/* The plan, its note, and whether it solves for distance. */
FUNCTION(stitcher) {
    osw_context *context;
    int gpu;
    const osw_rig *rig;
    osw_pose viewpoint;
    int forgets;
    osw_stitch_options options = {.size = sizeof options, .viewpoint = &viewpoint};
    if (!PyArg_ParseTuple(arguments, "O&iO&(ii)O&(iiiiidddddp)p", to_object, &context, &gpu,
                          to_object, &rig, &options.channels, &options.type, to_pose, &viewpoint,
                          &options.width, &options.method, &options.quality, &options.steps,
                          &options.cameras_per_direction, &options.near_distance,
                          &options.far_distance, &options.depth_scale, &options.radius,
                          &options.min_confidence, &options.fill, &forgets)) {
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
    PyObject *plan = wrap_plan(STITCHER, stitcher, PyTuple_GetItem(arguments, 0), gpu,
                               osw_rig_camera_count(rig), info.width, forgets);
    return Py_BuildValue("NsN", plan, info.note, PyBool_FromLong(info.steps > 0));
}

int to_stereo_options(PyObject *tuple, void *options) {
    osw_stereo_options *o = options;
    *o = (osw_stereo_options){.size = sizeof *o};
    long long memory_limit = 0;
    double *offset = o->vertical_offset;
    const int read = PyArg_ParseTuple(
        tuple, "O&(ii)(ii)(iiiiiiiiiippLdd)(iii(ddd))", to_object, &o->rig, &o->height, &o->width,
        &o->channels, &o->type, &o->method, &o->quality, &o->paths, &o->window, &o->prefilter_cap,
        &o->texture, &o->uniqueness, &o->left_right, &o->speckle_size, &o->subpixel, &o->fill,
        &o->raw, &memory_limit, &o->min_confidence, &o->near_distance, &o->min_disparity,
        &o->disparities, &o->extend_range, offset, offset + 1, offset + 2);
    o->memory_limit = memory_limit;
    return read;
}

/* The plan, and the least and the number of the disparities that it tries. */
FUNCTION(stereo) {
    osw_context *context;
    int gpu;
    osw_stereo_options options;
    int forgets;
    if (!PyArg_ParseTuple(arguments, "O&iO&p", to_object, &context, &gpu, to_stereo_options,
                          &options, &forgets)) {
        return NULL;
    }
    osw_stereo *stereo = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_stereo_create(context, &options, &stereo, &error));
    if (status != OSW_OK) {
        return outcome(status, &error);
    }
    osw_stereo_info info = {.size = sizeof info};
    osw_stereo_describe(stereo, &info, NULL);
    options = *info.options;
    PyObject *plan =
        wrap_plan(STEREO, stereo, PyTuple_GetItem(arguments, 0), gpu, 2, options.width, forgets);
    return Py_BuildValue("Nii", plan, options.min_disparity, options.disparities);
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
    return Py_BuildValue(
        "Ni", wrap_plan(CORNERS, corners, PyTuple_GetItem(arguments, 0), gpu, 0, 0, false),
        capacity);
}
