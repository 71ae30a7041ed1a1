/* The native rig file, described in docs/files.md. */
#include "io/formats/formats.h"

#include "io/files/notes.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1 };

/* A lens's first parameters have keys of their own, and any others are the list "distortion". */
typedef struct lens_spelling {
    const char *name;
    osw_lens_model model;
    const char *keys[7];
} lens_spelling;

static const lens_spelling lenses[] = {
    {"pinhole", OSW_LENS_PINHOLE, {"fx", "fy", "cx", "cy"}},
    {"kannala_brandt", OSW_LENS_KANNALA_BRANDT, {"fx", "fy", "cx", "cy"}},
    {"double_sphere", OSW_LENS_DOUBLE_SPHERE, {"fx", "fy", "cx", "cy", "xi", "alpha"}},
};
enum { LENS_COUNT = sizeof lenses / sizeof *lenses };

static bool recognise(const osw_document *document) {
    const json_t *cameras = json_object_get(document->json, "cameras");
    const json_t *first = json_array_get(cameras, 0);
    if (first == NULL) {
        return json_is_array(cameras) && json_object_get(document->json, "version") != NULL;
    }
    /* Other programs' rig files have a version and cameras too. */
    return json_object_get(first, "fx") != NULL ||
           (json_object_get(first, "model") != NULL && json_object_get(first, "position") != NULL);
}

static bool is_among(const char *key, const char *const *keys) {
    while (*keys != NULL && strcmp(*keys, key) != 0) {
        keys++;
    }
    return *keys != NULL;
}

/* A misspelt "distortion" would otherwise pass for a lens without any. */
static void note_unknown_keys(const osw_import *import, const osw_fields *fields,
                              const lens_spelling *lens) {
    static const char *const common[] = {"name",       "model",    "width",    "height",
                                         "distortion", "position", "rotation", NULL};
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)fields->object, key, value) {
        if (!is_among(key, common) && !is_among(key, lens->keys)) {
            osw_note(import->options, "%s: \"%s\" is ignored: a %s camera has no such field",
                     fields->place, key, lens->name);
        }
    }
}

static osw_status find_lens(const osw_fields *fields, const lens_spelling **lens) {
    const char *model = NULL;
    OSW_TRY(osw_fields_text(fields, "model", &model));
    char choices[256] = "";
    for (size_t i = 0, used = 0; i < LENS_COUNT; i++, used = strlen(choices)) {
        if (osw_same_word(model, lenses[i].name)) {
            *lens = &lenses[i];
            return OSW_OK;
        }
        (void)snprintf(choices + used, sizeof choices - used, i > 0 ? ", %s" : "%s",
                       lenses[i].name);
    }
    return OSW_FAIL(fields->error, OSW_FILE_ERROR,
                    "%s: the lens model \"%.100s\" is not supported; use one of %s", fields->place,
                    model, choices);
}

static osw_status read_lens(const osw_fields *fields, const lens_spelling *lens,
                            osw_camera *camera) {
    camera->model = lens->model;
    OSW_TRY(osw_fields_numbers(fields, lens->keys, camera->parameters, &camera->parameter_count));
    const json_t *distortion = json_object_get(fields->object, "distortion");
    if (distortion == NULL) {
        return OSW_OK;
    }
    const size_t count = json_array_size(distortion);
    if (count > (size_t)(OSW_MAX_LENS_PARAMETERS - camera->parameter_count) ||
        !osw_json_numbers(distortion, count, camera->parameters + camera->parameter_count)) {
        return OSW_BAD_FIELD(fields, "distortion", "a list of the lens's coefficients");
    }
    camera->parameter_count += (int32_t)count;
    return OSW_OK;
}

static osw_status read_pose(const osw_fields *fields, osw_pose *pose) {
    if (!osw_json_numbers(json_object_get(fields->object, "position"), 3, pose->position)) {
        return OSW_BAD_FIELD(fields, "position", "a list of 3 numbers");
    }
    const json_t *rotation = json_object_get(fields->object, "rotation");
    bool in_rows = json_array_size(rotation) == 3;
    for (size_t row = 0; row < 3 && in_rows; row++) {
        in_rows = osw_json_numbers(json_array_get(rotation, row), 3, pose->rotation + 3 * row);
    }
    return in_rows || osw_json_numbers(rotation, 9, pose->rotation)
               ? OSW_OK
               : OSW_BAD_FIELD(fields, "rotation", "a list of 9 numbers, row by row");
}

static osw_status read_name(const osw_fields *fields, osw_camera *camera) {
    if (json_object_get(fields->object, "name") == NULL) {
        return OSW_OK;
    }
    const char *name = NULL;
    OSW_TRY(osw_fields_text(fields, "name", &name));
    return snprintf(camera->name, sizeof camera->name, "%s", name) < OSW_MAX_NAME
               ? OSW_OK
               : OSW_BAD_FIELD(fields, "name", "shorter than 128 bytes");
}

static osw_status read_camera(const osw_import *import, size_t index, const json_t *object) {
    osw_error place;
    osw_set_message(&place, "%s: camera %zu", import->document->path, index);
    const osw_fields fields = {object, place.message, import->error};
    const lens_spelling *lens = NULL;
    osw_camera camera = {0};
    OSW_TRY(find_lens(&fields, &lens));
    OSW_TRY(read_name(&fields, &camera));
    OSW_TRY(osw_fields_integer(&fields, "width", &camera.width));
    OSW_TRY(osw_fields_integer(&fields, "height", &camera.height));
    OSW_TRY(read_lens(&fields, lens, &camera));
    OSW_TRY(read_pose(&fields, &camera.pose));
    note_unknown_keys(import, &fields, lens);
    return osw_import_camera(import, &camera);
}

static osw_status read_rig(const osw_import *import) {
    const osw_fields top = {import->document->json, import->document->path, import->error};
    int32_t version = 0;
    if (!osw_json_integer(json_object_get(top.object, "version"), &version) || version < 1) {
        return OSW_BAD_FIELD(&top, "version", "the number 1");
    }
    if (version > VERSION) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR,
                        "%s: this rig file has version %d, but omnisweep %s reads only up to "
                        "version %d; upgrade omnisweep",
                        top.place, version, osw_version(), VERSION);
    }
    const json_t *cameras = json_object_get(top.object, "cameras");
    for (size_t i = 0; i < json_array_size(cameras); i++) {
        OSW_TRY(read_camera(import, i, json_array_get(cameras, i)));
    }
    return OSW_OK;
}

/* The fewest digits that read back as the same number: Jansson would write 0.1 with seventeen. */
static void put_number(FILE *file, double number) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) {
            break;
        }
    }
    fputs(text, file);
}

static void put_key(FILE *file, const char *key) {
    fputs(",\n      \"", file);
    fputs(key, file);
    fputs("\": ", file);
}

static void put_list(FILE *file, const char *key, const double *numbers, int32_t count) {
    put_key(file, key);
    for (int32_t i = 0; i < count; i++) {
        fputs(i > 0 ? ", " : "[", file);
        put_number(file, numbers[i]);
    }
    fputs("]", file);
}

static osw_status put_name(FILE *file, const char *name, osw_error *error) {
    json_t *string = json_string(name);
    char quoted[6 * OSW_MAX_NAME + 2];
    const size_t length = json_dumpb(string, quoted, sizeof quoted, JSON_ENCODE_ANY);
    json_decref(string);
    if (length == 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the camera name \"%s\" is not UTF-8", name);
    }
    fwrite(quoted, 1, length, file);
    return OSW_OK;
}

static osw_status put_camera(FILE *file, const osw_camera *camera, osw_error *error) {
    const lens_spelling *lens = NULL;
    for (size_t i = 0; i < LENS_COUNT; i++) {
        lens = lenses[i].model == camera->model ? &lenses[i] : lens;
    }
    if (lens == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "lens model %d has no name in this format",
                        (int)camera->model);
    }
    fputs("    {\n      \"name\": ", file);
    OSW_TRY(put_name(file, camera->name, error));
    put_key(file, "model");
    OSW_TRY(put_name(file, lens->name, error));
    put_key(file, "width");
    put_number(file, camera->width);
    put_key(file, "height");
    put_number(file, camera->height);
    int32_t named = 0;
    for (; lens->keys[named] != NULL; named++) {
        put_key(file, lens->keys[named]);
        put_number(file, camera->parameters[named]);
    }
    if (named < camera->parameter_count) {
        put_list(file, "distortion", camera->parameters + named, camera->parameter_count - named);
    }
    put_list(file, "position", camera->pose.position, 3);
    put_list(file, "rotation", camera->pose.rotation, 9);
    fputs("\n    }", file);
    return OSW_OK;
}

static osw_status put_rig(FILE *file, const osw_rig *rig, osw_error *error) {
    fputs("{\n  \"version\": ", file);
    put_number(file, VERSION);
    fputs(",\n  \"cameras\": [\n", file);
    for (int32_t i = 0; i < osw_rig_camera_count(rig); i++) {
        osw_camera camera = {.size = sizeof camera};
        OSW_TRY(osw_rig_get_camera(rig, i, &camera, error));
        fputs(i > 0 ? ",\n" : "", file);
        OSW_TRY(put_camera(file, &camera, error));
    }
    fputs("\n  ]\n}\n", file);
    return OSW_OK;
}

osw_status osw_rig_to_json(const osw_rig *rig, char **text, osw_error *error) {
    if (text == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_rig_to_json needs a place for the text");
    }
    *text = NULL;
    if (osw_rig_camera_count(rig) == 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the rig has no cameras");
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    size_t length = 0;
    FILE *file = plain != (locale_t)0 ? open_memstream(text, &length) : NULL;
    if (file == NULL) {
        return OSW_NO_MEMORY(error);
    }
    locale_t theirs = uselocale(plain);
    osw_status status = put_rig(file, rig, error);
    uselocale(theirs);
    freelocale(plain);
    if (fclose(file) != 0 && status == OSW_OK) {
        status = OSW_NO_MEMORY(error);
    }
    if (status != OSW_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}

static osw_status write_rig(osw_staged *file, const void *rig, osw_error *error) {
    char *text = NULL;
    osw_error cause;
    const osw_status status = osw_rig_to_json(rig, &text, &cause);
    if (status != OSW_OK) {
        return OSW_FAIL(error, status, "%s: %s", file->path, cause.message);
    }
    osw_staged_put_text(file, text);
    free(text);
    return OSW_OK;
}

const osw_rig_format osw_native_format = {"native", recognise, read_rig, write_rig};
