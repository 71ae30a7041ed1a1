/* The module, its handles and errors, and contexts. */
#include "binding.h"

static const char handle_name[] = "omnisweep.handle";

static void destroy_object(handle_kind kind, void *object) {
    switch (kind) {
    case BORROWED:
        break;
    case CONTEXT:
        osw_context_destroy(object);
        break;
    case RIG:
        osw_rig_destroy(object);
        break;
    case CAPTURE:
        osw_capture_destroy(object);
        break;
    case STITCHER:
        osw_stitcher_destroy(object);
        break;
    case STEREO:
        osw_stereo_destroy(object);
        break;
    case SEQUENCE:
        osw_sequence_destroy(object);
        break;
    case CORNERS:
        osw_corners_destroy(object);
        break;
    case REFINER:
        osw_refiner_destroy(object);
        break;
    case KEY_FINDER:
        osw_key_finder_destroy(object);
        break;
    }
}

handle *handle_of(PyObject *capsule) { return PyCapsule_GetPointer(capsule, handle_name); }

static void release(PyObject *capsule) {
    handle *held = handle_of(capsule);
    PyThreadState *thread_state = PyEval_SaveThread(); /* a plan on a GPU waits for its work */
    replays_forget(held);
    order_destroy(held->order);
    destroy_object(held->kind, held->object);
    PyEval_RestoreThread(thread_state);
    Py_XDECREF(held->parent);
    PyMem_Free(held);
}

PyObject *wrap(handle_kind kind, void *object, PyObject *parent) {
    handle *held = PyMem_Malloc(sizeof *held);
    PyObject *capsule = held != NULL ? PyCapsule_New(held, handle_name, release) : PyErr_NoMemory();
    if (held == NULL || capsule == NULL) {
        PyMem_Free(held);
        destroy_object(kind, object);
        return NULL;
    }
    Py_XINCREF(parent);
    *held = (handle){.kind = kind, .object = object, .parent = parent};
    return capsule;
}

PyObject *outcome(osw_status status, const osw_error *error) {
    if (status == OSW_OK) {
        Py_RETURN_NONE;
    }
    PyObject *type = status == OSW_INVALID_ARGUMENT ? PyExc_ValueError
                     : status == OSW_OUT_OF_MEMORY  ? PyExc_MemoryError
                     : status == OSW_FILE_ERROR     ? PyExc_OSError
                                                    : PyExc_RuntimeError;
    return PyErr_Format(type, "%s", error->message); /* which replaces what is not UTF-8 */
}

int to_object(PyObject *capsule, void *object) {
    const handle *held = capsule != Py_None ? handle_of(capsule) : NULL;
    *(void **)object = held != NULL ? held->object : NULL;
    return held != NULL || capsule == Py_None;
}

int to_stream(PyObject *number, void *stream) {
    *(void **)stream = PyLong_AsVoidPtr(number);
    return PyErr_Occurred() == NULL;
}

FUNCTION(context) {
    osw_context_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "si", &options.device, &options.threads)) {
        return NULL;
    }
    osw_context *context = NULL;
    osw_error error;
    osw_status status;
    WITHOUT_GIL(status, osw_context_create(&options, &context, &error));
    if (status != OSW_OK) {
        return outcome(status, &error);
    }
    osw_device_info info = {.size = sizeof info};
    osw_context_describe(context, &info, NULL);
    return Py_BuildValue("Ns", wrap(CONTEXT, context, NULL), info.name);
}

FUNCTION(devices) {
    (void)arguments;
    PyObject *names = PyList_New(0);
    const int32_t count = osw_device_count();
    for (int32_t i = 0; names != NULL && i < count; i++) {
        osw_device_info info = {.size = sizeof info};
        if (osw_device_describe(i, &info, NULL) == OSW_OK && info.usable) {
            PyObject *name = PyUnicode_FromString(info.name);
            if (name == NULL || PyList_Append(names, name) != 0) {
                Py_CLEAR(names);
            }
            Py_XDECREF(name);
        }
    }
    return names;
}

#define ENTRY(name) {#name, py_##name, METH_VARARGS, NULL},
static PyMethodDef functions[] = {FUNCTIONS(ENTRY){NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "omnisweep._native",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && PyModule_AddStringConstant(module, "version", osw_version()) != 0) {
        Py_CLEAR(module);
    }
    return module;
}
