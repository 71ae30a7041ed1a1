/* What the parts of omnisweep._native share. The Python side checks shapes and counts. */
#ifndef OSW_PYTHON_BINDING_H
#define OSW_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <omnisweep/calibrate.h>
#include <omnisweep/io.h>
#include <omnisweep/key_frame.h>
#include <omnisweep/omnisweep.h>
#include <stdbool.h>

/* Sets `status` to the result of `call`, while other Python threads run. */
#define WITHOUT_GIL(status, call)                                                                  \
    do {                                                                                           \
        PyThreadState *thread_state = PyEval_SaveThread();                                         \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(thread_state);                                                        \
    } while (0)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator, not a product */
#define FUNCTION(name) PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *arguments)

/* Keeps the runs of one plan in order, whatever streams they are on. */
typedef struct stream_order stream_order;

/* It also owns `pinned_bytes` of pinned memory, which may be none. */
osw_status order_create(int gpu, size_t pinned_bytes, stream_order **order, osw_error *error);
uint8_t *order_pinned(const stream_order *order);
void order_destroy(stream_order *order);
const struct cuda_driver *order_driver(const stream_order *order);
/* Waits for the last mark, unless the stream is being captured into a graph. */
osw_status order_wait(stream_order *order, void *stream, bool *captured, osw_error *error);
/* How often order_wait has been called. */
int64_t order_turns(const stream_order *order);
osw_status order_mark(const stream_order *order, void *stream, osw_error *error);

typedef struct replay_list replay_list;

typedef enum handle_kind {
    BORROWED,
    CONTEXT,
    RIG,
    CAPTURE,
    STITCHER,
    STEREO,
    SEQUENCE,
    CORNERS,
    REFINER,
    KEY_FINDER
} handle_kind;

/* What the package's notes on a frame come from. Without `states` it is empty. */
typedef struct vitals {
    osw_image states;
    osw_image evidence; /* a confidence, else a distance or disparity, else left out */
} vitals;

/* A capsule's content: one of the library's objects. */
typedef struct handle {
    handle_kind kind;
    void *object;
    PyObject *parent;     /* which must outlive it, or NULL */
    osw_context *context; /* of a plan */
    stream_order *order;  /* of a plan on a GPU */
    replay_list *replays;
    /* Of a stitcher or a matcher: */
    int32_t cameras;
    bool forgets;   /* each run is a first one */
    uint32_t late;  /* as last set */
    int64_t runs;   /* whose vitals were asked for, on a GPU */
    vitals fetched; /* in the order's pinned memory */
} handle;

/* Takes the object over, also when it fails. */
PyObject *wrap(handle_kind kind, void *object, PyObject *parent);
handle *handle_of(PyObject *capsule);

/* None, or the status as an exception. */
PyObject *outcome(osw_status status, const osw_error *error);

/* Converters for "O&". None gives NULL. */
int to_object(PyObject *capsule, void *object);
int to_stream(PyObject *number, void *stream);
int to_pose(PyObject *pair, void *pose);

/* Appends to a list, from any thread. */
void add_note(void *notes, const char *message);

PyObject *from_pose(const osw_pose *pose);
/* A packed copy of a host image, its shape and its type. */
PyObject *from_image(const osw_image *image);

enum { MOST_VIEWS = 2 * OSW_MAX_LAYERS + 2 };

/* A list of views, in which None is an image left out. An array that is no image has only `data`
 * and `memory`. */
typedef struct view_list {
    int32_t count;
    bool from_xla;
    osw_image images[MOST_VIEWS];
} view_list;

int to_views(PyObject *list, void *views);

/* The view keeps `source` alive, which is NULL for a buffer of XLA's. */
PyObject *wrap_view(const osw_image *image, PyObject *source);

static inline osw_type type_of_size(int item_size) {
    return item_size == 1 ? OSW_U8 : item_size == 2 ? OSW_U16 : OSW_F32;
}

/* A pair's views begin with its two images and its two masks. */
static inline const osw_image *masks_among(const osw_image *images) {
    return images[2].data != NULL || images[3].data != NULL ? &images[2] : NULL;
}

/* A list of states has one axis in Python, so its view lacks a shape. */
static inline osw_image as_states(osw_image view, int32_t cameras) {
    view.stride = view.width = cameras;
    view.height = view.channels = 1;
    view.type = OSW_U8;
    return view;
}

/* Where each output lies among a plan's views, counted from their end. */
enum { PANORAMA = -4, STITCHED_DISTANCE, STITCHED_CONFIDENCE, STATES };
enum { DISPARITY = -5, MATCHED_CONFIDENCE, DEPTH, MATCHED_DISTANCE };

/* From the options of a matcher in _stereo.py. */
int to_stereo_options(PyObject *tuple, void *options);

/* The pinned memory that fetch_vitals needs for results of this width. */
size_t vitals_bytes(int32_t width);
/* From views that end with a plan's outputs. */
vitals vitals_among(const handle *plan, const view_list *views);
/* Queues a copy from the device to `plan->fetched`. */
osw_status fetch_vitals(handle *plan, vitals on_device, void *stream, osw_error *error);
/* None, or the states as bytes and the share that is known, which is NaN without evidence. */
PyObject *from_vitals(const handle *plan, vitals on_host);

/* The views are the inputs, then the outputs. */
osw_status queue_plan(const handle *plan, const view_list *views, void *stream, osw_error *error);
/* The same on a GPU, perhaps from a graph. */
osw_status replay_plan(handle *plan, const view_list *views, void *stream, osw_error *error);
void replays_forget(handle *plan);

#define FUNCTIONS(X)                                                                               \
    X(views)                                                                                       \
    X(context)                                                                                     \
    X(devices)                                                                                     \
    X(xla_close)                                                                                   \
    X(xla_handlers)                                                                                \
    X(rig)                                                                                         \
    X(add_camera)                                                                                  \
    X(cameras)                                                                                     \
    X(mask)                                                                                        \
    X(set_mask)                                                                                    \
    X(project)                                                                                     \
    X(viewpoint)                                                                                   \
    X(read_rig)                                                                                    \
    X(write_rig)                                                                                   \
    X(capture)                                                                                     \
    X(frame)                                                                                       \
    X(stitcher)                                                                                    \
    X(stereo)                                                                                      \
    X(key_finder)                                                                                  \
    X(add_to_finder)                                                                               \
    X(align)                                                                                       \
    X(fit_pair)                                                                                    \
    X(is_capturing)                                                                                \
    X(corners)                                                                                     \
    X(run)                                                                                         \
    X(set_temporal)                                                                                \
    X(sequence)                                                                                    \
    X(push)                                                                                        \
    X(pull)                                                                                        \
    X(overlap)                                                                                     \
    X(rays)                                                                                        \
    X(rays_workspace)                                                                              \
    X(check)                                                                                       \
    X(refiner)                                                                                     \
    X(add_frame)                                                                                   \
    X(solve)

#define DECLARE(name) FUNCTION(name);
FUNCTIONS(DECLARE)
#undef DECLARE

#endif
