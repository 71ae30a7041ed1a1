/* What a plan takes from its key frame. All views are on the host. */
#include "binding.h"

FUNCTION(key_finder) {
    osw_rig *rig;
    unsigned circles;
    if (!PyArg_ParseTuple(arguments, "O&I", to_object, &rig, &circles)) {
        return NULL;
    }
    osw_key_finder *finder = NULL;
    osw_error error;
    const osw_status status = osw_key_finder_create(rig, circles, &finder, &error);
    return status == OSW_OK ? wrap(KEY_FINDER, finder, PyTuple_GetItem(arguments, 0))
                            : outcome(status, &error);
}

/* The three answers of osw_key_verdict. */
FUNCTION(add_to_finder) {
    osw_key_finder *finder;
    long long index;
    view_list views;
    if (!PyArg_ParseTuple(arguments, "O&LO&", to_object, &finder, &index, to_views, &views)) {
        return NULL;
    }
    osw_key_verdict verdict = {.size = sizeof verdict};
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_key_finder_add(finder, index, views.images, &verdict, &error));
    return status == OSW_OK
               ? Py_BuildValue("NNN", PyBool_FromLong(verdict.is_key),
                               PyBool_FromLong(verdict.is_blank), PyBool_FromLong(verdict.is_final))
               : outcome(status, &error);
}

/* The views are one frame or two. Gives the aligned rig or None, the outcome, the message, the
 * turns as doubles, the shift, and a bit for each camera that was left out. */
FUNCTION(align) {
    osw_context *context;
    const osw_rig *rig;
    view_list views;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_object, &context, to_object, &rig, to_views,
                          &views)) {
        return NULL;
    }
    const int32_t cameras = osw_rig_camera_count(rig);
    osw_rig *aligned = NULL;
    osw_alignment found = {.size = sizeof found};
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_align(context, rig, views.images, views.count / cameras, &aligned,
                                  &found, &error));
    if (status != OSW_OK) {
        return outcome(status, &error);
    }
    return Py_BuildValue("NsNy#dI", aligned != NULL ? wrap(RIG, aligned, NULL) : Py_NewRef(Py_None),
                         osw_alignment_outcome_name(found.outcome),
                         PyUnicode_FromFormat("%s", found.message), (const char *)found.turns,
                         (Py_ssize_t)(cameras * sizeof(double)), found.shift, found.left_out);
}

/* The fields of a Search in _stereo.py, or None if the images hold too little. */
FUNCTION(fit_pair) {
    osw_context *context;
    osw_stereo_options options;
    int align;
    view_list views;
    if (!PyArg_ParseTuple(arguments, "O&O&pO&", to_object, &context, to_stereo_options, &options,
                          &align, to_views, &views)) {
        return NULL;
    }
    int32_t fitted = 0;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_stereo_fit(context, &options, align, views.images,
                                       masks_among(views.images), &fitted, &error));
    const double *offset = options.vertical_offset;
    return status == OSW_OK && fitted
               ? Py_BuildValue("iii(ddd)", options.min_disparity, options.disparities,
                               options.extend_range, offset[0], offset[1], offset[2])
               : outcome(status, &error);
}
