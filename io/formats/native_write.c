/* Writing the native rig file. */
#include "io/files/plain_locale.h"
#include "io/formats/native.h"

#include <stdio.h>
#include <stdlib.h>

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

static void put_side(FILE *file, const char *key, int32_t side) {
    put_key(file, key);
    if (side > 0) {
        put_number(file, side);
    } else {
        fputs("null", file);
    }
}

static void put_numbers(FILE *file, const double *numbers, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        fputs(i > 0 ? ", " : "[", file);
        put_number(file, numbers[i]);
    }
    fputs("]", file);
}

static void put_list(FILE *file, const char *key, const double *numbers, int32_t count) {
    put_key(file, key);
    put_numbers(file, numbers, count);
}

static void put_optional_fields(FILE *file, const osw_camera *camera) {
    if (camera->skew[0] != 0 || camera->skew[1] != 0) {
        put_list(file, "skew", camera->skew, 2);
    }
    if (camera->fov != 0) {
        put_key(file, "fov");
        put_number(file, camera->fov);
    }
    if (camera->crop_shape != OSW_CROP_NONE) {
        put_key(file, "crop");
        fprintf(file, "{\"%s\": ", osw_crop_names[camera->crop_shape]);
        put_numbers(file, camera->crop, 4);
        fputs("}", file);
    }
    if (camera->rectified[0] > 0) {
        put_list(file, "rectified", camera->rectified, 4);
    }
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
    const osw_lens_facts *lens = osw_lens_facts_of(camera->model);
    fputs("    {\n      \"name\": ", file);
    OSW_TRY(put_name(file, camera->name, error));
    put_key(file, "model");
    OSW_TRY(put_name(file, lens->name, error));
    put_side(file, "width", camera->width);
    put_side(file, "height", camera->height);
    int32_t named = 0;
    for (; named < camera->parameter_count && osw_native_key(lens, named) != NULL; named++) {
        put_key(file, osw_native_key(lens, named));
        put_number(file, camera->parameters[named]);
    }
    if (named < camera->parameter_count) {
        put_list(file, "distortion", camera->parameters + named, camera->parameter_count - named);
    }
    put_optional_fields(file, camera);
    put_list(file, "position", camera->pose.position, 3);
    put_list(file, "rotation", camera->pose.rotation, 9);
    fputs("\n    }", file);
    return OSW_OK;
}

static osw_status put_rig(FILE *file, const osw_rig *rig, osw_error *error) {
    fputs("{\n  \"version\": ", file);
    put_number(file, OSW_NATIVE_VERSION);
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
    locale_t theirs = (locale_t)0;
    OSW_TRY(osw_enter_plain_locale(&theirs, error));
    size_t length = 0;
    FILE *file = open_memstream(text, &length);
    osw_status status = file != NULL ? put_rig(file, rig, error) : OSW_OK;
    osw_leave_plain_locale(theirs);
    if (file == NULL) {
        return OSW_NO_MEMORY(error);
    }
    const bool failed = ferror(file) != 0;
    if ((fclose(file) != 0 || failed) && status == OSW_OK) {
        status = OSW_NO_MEMORY(error);
    }
    if (status != OSW_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}

osw_status osw_native_write(osw_staged *file, const void *rig, osw_error *error) {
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
