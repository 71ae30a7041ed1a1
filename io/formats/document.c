#include "io/formats/document.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for over two thousand cameras. Parsed, a hostile file can take 75 times its size. Jansson
 * limits the nesting itself. */
enum { MAX_DOCUMENT_BYTES = 2 << 20 };

static osw_status read_text(const char *path, char *text, size_t *length, osw_error *error) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: cannot open: %s; check the path and its permissions", path,
                        strerror(errno));
    }
    *length = fread(text, 1, MAX_DOCUMENT_BYTES + 1, file);
    const int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (cause != 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: cannot read: %s; check the path", path,
                        strerror(cause));
    }
    if (*length > MAX_DOCUMENT_BYTES) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the file is too large for a calibration (the limit is %d MiB); check "
                        "that it is the right one",
                        path, MAX_DOCUMENT_BYTES >> 20);
    }
    text[*length] = '\0';
    return OSW_OK;
}

static osw_status parse(const char *text, size_t length, osw_document *document, osw_error *error) {
    if (osw_starts_with(text, "\xff\xfe") || osw_starts_with(text, "\xfe\xff")) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: the text is UTF-16; save it as UTF-8",
                        document->path);
    }
    const size_t mark = osw_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    const size_t first = mark + strspn(text + mark, " \t\r\n");
    if (first == length) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: the file is empty; copy or save it again",
                        document->path);
    }
    if (text[first] != '{' && !osw_same_word(osw_path_extension(document->path), ".json")) {
        document->text = strdup(text + mark);
        return document->text != NULL ? OSW_OK : OSW_NO_MEMORY(error);
    }
    json_error_t fault;
    document->json = json_loadb(text + mark, length - mark,
                                JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    if (document->json == NULL) {
        const bool cut = json_error_code(&fault) == json_error_premature_end_of_input;
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: line %d, column %d: invalid JSON: %s; %s",
                        document->path, fault.line, fault.column, fault.text,
                        cut ? "the file looks truncated, so copy or save it again"
                            : "correct the file there");
    }
    return OSW_OK;
}

osw_status osw_document_read(const char *path, osw_document *document, osw_error *error) {
    *document = (osw_document){.path = path};
    char *text = malloc(MAX_DOCUMENT_BYTES + 1);
    if (text == NULL) {
        return OSW_NO_MEMORY(error);
    }
    size_t length = 0;
    osw_status status = read_text(path, text, &length, error);
    if (status == OSW_OK) {
        status = parse(text, length, document, error);
    }
    free(text);
    return status;
}

void osw_document_free(osw_document *document) {
    json_decref(document->json);
    free(document->text);
    document->json = NULL;
    document->text = NULL;
}

void osw_fields_explain(const osw_fields *fields, const char *key, const char *wanted) {
    if (json_object_get(fields->object, key) == NULL) {
        osw_set_message(fields->error, "%s: \"%s\" is missing; add it as %s", fields->place, key,
                        wanted);
    } else {
        osw_set_message(fields->error, "%s: \"%s\" must be %s", fields->place, key, wanted);
    }
}

osw_status osw_fields_number(const osw_fields *fields, const char *key, double *number) {
    const json_t *value = json_object_get(fields->object, key);
    if (!json_is_number(value)) {
        return OSW_BAD_FIELD(fields, key, "a number, without quotes");
    }
    *number = json_number_value(value);
    return OSW_OK;
}

osw_status osw_fields_numbers(const osw_fields *fields, const char *const *keys, double *numbers,
                              int32_t *count) {
    for (; *keys != NULL; keys++) {
        OSW_TRY(osw_fields_number(fields, *keys, &numbers[(*count)++]));
    }
    return OSW_OK;
}

osw_status osw_fields_integer(const osw_fields *fields, const char *key, int32_t *integer) {
    return osw_json_integer(json_object_get(fields->object, key), integer)
               ? OSW_OK
               : OSW_BAD_FIELD(fields, key, "a whole number, without quotes");
}

osw_status osw_fields_text(const osw_fields *fields, const char *key, const char **text) {
    *text = json_string_value(json_object_get(fields->object, key));
    return *text != NULL ? OSW_OK : OSW_BAD_FIELD(fields, key, "text in quotes");
}

bool osw_json_integer(const json_t *value, int32_t *integer) {
    const double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number) || fabs(number) > INT32_MAX) {
        return false;
    }
    *integer = (int32_t)number;
    return true;
}

bool osw_json_numbers(const json_t *list, size_t count, double *numbers) {
    if (!json_is_array(list) || json_array_size(list) != count) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_array_get(list, i);
        if (!json_is_number(value)) {
            return false;
        }
        numbers[i] = json_number_value(value);
    }
    return true;
}
