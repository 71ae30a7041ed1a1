#include "cli/frames/job_file.h"

#include <errno.h>
#include <math.h>
#include <omnisweep/video.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMED = 3 };

/* Machines' mathematical libraries may differ in a calibration's last digit. */
static const double tolerance = 1e-12;

typedef struct comparison {
    osw_error *text;
    int count;
} comparison;

static void show_value(const json_t *value, char *text, size_t size) {
    char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(13));
    snprintf(text, size, "%s", shown != NULL && !json_is_null(value) ? shown : "unset");
    free(shown);
}

static void record(comparison *found, const char *name, const json_t *stored, const json_t *ours) {
    char *message = found->text->message;
    const size_t used = strlen(message);
    char values[2][48];
    show_value(stored, values[0], sizeof values[0]);
    show_value(ours, values[1], sizeof values[1]);
    if (found->count++ < MOST_NAMED) {
        snprintf(message + used, sizeof found->text->message - used, "%s%s was %s and is now %s",
                 used > 0 ? ", " : "", name, values[0], values[1]);
    }
}

/* It goes no deeper than our own job does. */
// NOLINTNEXTLINE(misc-no-recursion)
static void compare(comparison *found, const char *name, const json_t *stored, const json_t *ours) {
    char inner[128];
    if (json_is_object(stored) && json_is_object(ours)) {
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach((json_t *)ours, key, value) {
            snprintf(inner, sizeof inner, "%s%s%s", name, name[0] != '\0' ? "." : "", key);
            compare(found, inner, json_object_get(stored, key), value);
        }
    } else if (json_array_size(ours) > 0 && json_array_size(stored) == json_array_size(ours)) {
        for (size_t i = 0; i < json_array_size(ours); i++) {
            snprintf(inner, sizeof inner, "%s[%zu]", name, i);
            compare(found, inner, json_array_get(stored, i), json_array_get(ours, i));
        }
    } else if (json_is_real(stored) && json_is_real(ours)) {
        const double value = json_real_value(ours);
        if (fabs(json_real_value(stored) - value) > tolerance * fmax(1, fabs(value))) {
            record(found, name, stored, ours);
        }
    } else if (!json_equal(stored, ours)) {
        record(found, name, stored, ours);
    }
}

job_match job_compare(const json_t *stored, const json_t *job, osw_error *difference) {
    comparison found = {difference, 0};
    difference->message[0] = '\0';
    const char *key = NULL;
    const json_t *value = NULL;
    /* Later parts follow from earlier ones, so only the first that differs is told of. */
    json_object_foreach((json_t *)job, key, value) {
        const bool is_settings = strcmp(key, "settings") == 0;
        compare(&found, is_settings ? "" : key, json_object_get(stored, key), value);
        if (found.count > 0) {
            return JOB_OTHER;
        }
    }
    return JOB_SAME;
}

json_t *job_file_find(const char *output) {
    cli_path folder = path_of("%s", output);
    const bool is_video = osw_is_video_name(output);
    if (is_video && osw_video_folder(output, folder.text, sizeof folder.text, NULL) != OSW_OK) {
        return NULL;
    }
    json_t *job = load_json(path_of("%s/%s", folder.text, JOB_FILE_NAME).text);
    if (job == NULL && is_video && has_file(output)) {
        json_t *report = load_json(path_of("%s.json", output).text);
        job = json_incref(json_object_get(json_object_get(report, "video"), "job"));
        json_decref(report);
    }
    return job;
}

/* A link never replaces, on NFS too. Not every file system has links. */
static bool publish(const char *temporary, const char *path, bool replaces) {
    if (!replaces && (link(temporary, path) == 0 || errno == EEXIST || has_file(path))) {
        return true;
    }
    return rename(temporary, path) == 0;
}

osw_status job_file_write(const cli_claim *claim, const json_t *job, bool replaces,
                          osw_error *error) {
    const cli_path path = path_of("%s/%s", claim->folder, JOB_FILE_NAME);
    const cli_path temporary = claim_temporary(claim, JOB_FILE_NAME);
    const bool written = json_dump_file(job, temporary.text, JSON_INDENT(2)) == 0 &&
                         publish(temporary.text, path.text, replaces);
    const osw_status status = written ? OSW_OK : refuse_writing(path.text, error);
    unlink(temporary.text);
    return status;
}
