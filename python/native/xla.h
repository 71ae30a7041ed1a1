/* The part of XLA's C interface for custom calls that xla.c uses, laid out as in versions 0.1 to
 * 0.5. A minor version only appends to its structs. */
#ifndef OSW_PYTHON_XLA_H
#define OSW_PYTHON_XLA_H

#include <stddef.h>
#include <stdint.h>

enum { XLA_MAJOR = 0, XLA_NEWEST_MINOR = 5 };
enum { XLA_ASKS_FOR_METADATA = 1 };
enum { XLA_FAILED_PRECONDITION = 9 };
enum { XLA_U16 = 7, XLA_F32 = 11 };

typedef struct xla_error xla_error;

/* How nearly every struct begins. */
typedef struct xla_head {
    size_t size;
    struct xla_extension *extension;
} xla_head;

typedef struct xla_version {
    xla_head head;
    int major;
    int minor;
} xla_version;

typedef struct xla_metadata {
    size_t size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

typedef struct xla_extension {
    size_t size;
    int kind;
    struct xla_extension *next;
    xla_metadata *metadata; /* only if the kind asks for it */
} xla_extension;

typedef struct xla_failure {
    xla_head head;
    const char *message;
    int code;
} xla_failure;

typedef struct xla_question {
    xla_head head;
    void *context;
    union {
        void *stream;
        int32_t device;
    } answer;
} xla_question;

typedef struct xla_api {
    xla_head head;
    xla_version version;
    const void *internal;
    xla_error *(*create_error)(xla_failure *failure);
    void *before_stream[3];
    xla_error *(*get_stream)(xla_question *question);
    void *before_device[12];
    xla_error *(*get_device)(xla_question *question);
} xla_api;

typedef struct xla_buffer {
    xla_head head;
    int type;
    void *data;
    int64_t axes;
    const int64_t *shape;
} xla_buffer;

typedef struct xla_buffers {
    xla_head head;
    int64_t count;
    const int *kinds;
    const xla_buffer **items;
} xla_buffers;

typedef struct xla_scalar {
    int type;
    const void *value;
} xla_scalar;

typedef struct xla_attributes {
    xla_head head;
    int64_t count;
    const int *kinds;
    const void *names;
    const xla_scalar **items;
} xla_attributes;

typedef struct xla_call {
    xla_head head;
    const xla_api *api;
    void *context;
    int stage;
    xla_buffers operands;
    xla_buffers results;
    xla_attributes attributes;
} xla_call;

#endif
