/* Calibration files and captures. */
#include "binding.h"

typedef struct path_list {
    const char **items;
    int32_t count;
} path_list;

/* From a list of bytes, which must outlive it. With NULL it frees the list. */
static int to_paths(PyObject *list, void *paths) {
    path_list *read = paths;
    if (list == NULL) {
        PyMem_Free((void *)read->items);
        return 0;
    }
    read->count = (int32_t)PyList_Size(list);
    read->items = PyMem_Malloc(((size_t)read->count + 1) * sizeof *read->items);
    if (read->items == NULL) {
        PyErr_NoMemory();
        return 0;
    }
    for (int32_t i = 0; i < read->count; i++) {
        if (!PyArg_Parse(PyList_GetItem(list, i), "y", &read->items[i])) {
            PyMem_Free((void *)read->items);
            return 0;
        }
    }
    return Py_CLEANUP_SUPPORTED;
}

void add_note(void *notes, const char *message) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *text = PyUnicode_FromFormat("%s", message);
    if (text == NULL || PyList_Append(notes, text) != 0) {
        PyErr_WriteUnraisable(NULL);
    }
    Py_XDECREF(text);
    PyGILState_Release(state);
}

/* The first member is the list that gets the notes. */
static int to_read_options(PyObject *tuple, void *options) {
    osw_read_options *read = options;
    *read = (osw_read_options){.size = sizeof *read, .note = add_note};
    return PyArg_ParseTuple(tuple, "O!d(ii)zd", &PyList_Type, &read->user, &read->metres_per_unit,
                            &read->height, &read->width, &read->lens, &read->lens_spacing);
}

FUNCTION(read_rig) {
    path_list paths;
    osw_read_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_paths, &paths, to_read_options, &options)) {
        return NULL;
    }
    osw_rig *rig = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_capture_read_rig(paths.items, paths.count, NULL, 0, NULL, &options,
                                             &rig, &error));
    to_paths(NULL, &paths);
    return status == OSW_OK ? wrap(RIG, rig, NULL) : outcome(status, &error);
}

FUNCTION(write_rig) {
    const osw_rig *rig;
    const char *path;
    const char *format;
    if (!PyArg_ParseTuple(arguments, "O&ys", to_object, &rig, &path, &format)) {
        return NULL;
    }
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_rig_write(path, rig, format, &error));
    return outcome(status, &error);
}

/* The capture, its rig, the rig as calibrated, the number of frames, and the key frame. */
FUNCTION(capture) {
    path_list inputs;
    path_list rigs;
    osw_read_options options;
    const char *offsets; /* doubles */
    Py_ssize_t offset_bytes;
    double max_skew;
    if (!PyArg_ParseTuple(arguments, "O&O&O&y#d", to_paths, &inputs, to_paths, &rigs,
                          to_read_options, &options, &offsets, &offset_bytes, &max_skew)) {
        return NULL;
    }
    options.max_skew = max_skew;
    options.offsets = (const void *)offsets;
    options.offset_count = (int32_t)(offset_bytes / (Py_ssize_t)sizeof(double));
    osw_capture *capture = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_capture_open(inputs.items, inputs.count, rigs.items, rigs.count,
                                         &options, &capture, &error));
    to_paths(NULL, &inputs);
    to_paths(NULL, &rigs);
    PyObject *owner =
        status == OSW_OK ? wrap(CAPTURE, capture, options.user) : outcome(status, &error);
    if (owner == NULL) {
        return NULL;
    }
    osw_capture_info info = {.size = sizeof info};
    osw_capture_describe(capture, &info, NULL);
    return Py_BuildValue("NNNLL", owner, wrap(BORROWED, (void *)osw_capture_rig(capture), owner),
                         wrap(BORROWED, (void *)osw_capture_calibrated_rig(capture), owner),
                         (long long)info.frame_count, (long long)info.key_frame);
}

PyObject *from_image(const osw_image *image) {
    const bool deep = image->type == OSW_U16;
    const Py_ssize_t row = (Py_ssize_t)image->width * image->channels * (deep ? 2 : 1);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, row * image->height);
    for (int32_t y = 0; bytes != NULL && y < image->height; y++) {
        memcpy(PyByteArray_AsString(bytes) + y * row, (char *)image->data + y * image->stride,
               (size_t)row);
    }
    return Py_BuildValue("N(iii)s", bytes, image->height, image->width, image->channels,
                         deep ? "uint16" : "uint8");
}

/* The images, and a bit for each late camera. */
FUNCTION(frame) {
    osw_capture *capture;
    long long index;
    if (!PyArg_ParseTuple(arguments, "O&L", to_object, &capture, &index)) {
        return NULL;
    }
    osw_frame frame = {.size = sizeof frame};
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_capture_read(capture, index, &frame, &error));
    PyObject *list = status == OSW_OK ? PyList_New(frame.image_count) : outcome(status, &error);
    for (int32_t i = 0; list != NULL && i < frame.image_count; i++) {
        PyObject *item = from_image(&frame.images[i]);
        if (item == NULL || PyList_SetItem(list, i, item) != 0) {
            Py_CLEAR(list);
        }
    }
    return Py_BuildValue("NI", list, frame.late);
}
