/* A calibration file's text, and the fields of those that are JSON. */
#ifndef OSW_IO_FORMATS_DOCUMENT_H
#define OSW_IO_FORMATS_DOCUMENT_H

#include "io/files/paths.h"

#include <jansson.h>

typedef struct osw_document {
    const char *path;
    char *text;   /* without a byte-order mark; NULL for JSON */
    json_t *json; /* NULL unless the text begins like JSON */
} osw_document;

/* Refuses a file that is unreadable, empty, too large or malformed JSON. */
osw_status osw_document_read(const char *path, osw_document *document, osw_error *error);
void osw_document_free(osw_document *document);

/* An object in a document, with the words that place it in a message: "rig.json: camera 2". */
typedef struct osw_fields {
    const json_t *object;
    const char *place;
    osw_error *error;
} osw_fields;

/* Says that the field is missing or wrong, and what it must be. */
void osw_fields_explain(const osw_fields *fields, const char *key, const char *wanted);
#define OSW_BAD_FIELD(fields, key, wanted)                                                         \
    (osw_fields_explain((fields), (key), (wanted)), OSW_FILE_ERROR)

osw_status osw_fields_number(const osw_fields *fields, const char *key, double *number);
osw_status osw_fields_integer(const osw_fields *fields, const char *key, int32_t *integer);
osw_status osw_fields_text(const osw_fields *fields, const char *key, const char **text);

/* Reads the number under each of `keys`, which end with NULL, and adds to `count`. */
osw_status osw_fields_numbers(const osw_fields *fields, const char *const *keys, double *numbers,
                              int32_t *count);

/* These return false for a value of any other kind or length. */
bool osw_json_integer(const json_t *value, int32_t *integer);
bool osw_json_numbers(const json_t *list, size_t count, double *numbers);

#endif
