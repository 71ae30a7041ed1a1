/* Giving cameras names that tell them apart, and that can name folders. */
#include "io/formats/formats.h"

#include <stdio.h>
#include <string.h>

typedef enum name_source { OWN_NAME, FOLDER_NAME, FILE_STEM, NO_NAME } name_source;

/* The last part of the path's first `length` letters, less any separators after it. */
static void copy_last_part(const char *path, size_t length, char name[OSW_MAX_NAME]) {
    while (length > 0 && strchr("/_-. ", path[length - 1]) != NULL) {
        length--;
    }
    size_t start = length;
    while (start > 0 && path[start - 1] != '/') {
        start--;
    }
    (void)snprintf(name, OSW_MAX_NAME, "%.*s", (int)(length - start), path + start);
    osw_mend_text(name);
}

void osw_name_camera(osw_camera *camera, const char *name) {
    if (name != NULL) {
        copy_last_part(name, strlen(name), camera->name);
    }
}

static void propose(const osw_draft_camera *draft, name_source source, bool by_file,
                    char name[OSW_MAX_NAME]) {
    const char *path = draft->hints.picture != NULL ? draft->hints.picture
                       : by_file                    ? draft->path
                                                    : "";
    if (source == OWN_NAME) {
        memmove(name, draft->camera.name, OSW_MAX_NAME);
    } else if (source == NO_NAME || draft->hints.side_by_side) {
        memset(name, 0, OSW_MAX_NAME);
    } else if (draft->hints.folder != NULL) {
        copy_last_part(draft->hints.folder, strlen(draft->hints.folder), name);
    } else {
        const char *end = source == FILE_STEM ? osw_path_extension(path) : osw_path_name(path);
        copy_last_part(path, (size_t)(end - path), name);
    }
}

static osw_status are_distinct(const osw_import *import, name_source source, bool by_file,
                               bool *distinct) {
    json_t *seen = json_object();
    bool stored = seen != NULL;
    /* A lone file's folder is not about its camera. */
    *distinct = source != FOLDER_NAME || import->count > 1;
    for (int32_t i = 0; i < import->count && *distinct && stored; i++) {
        char name[OSW_MAX_NAME];
        propose(&import->cameras[i], source, by_file, name);
        *distinct = name[0] != '\0' && json_object_get(seen, name) == NULL;
        stored = json_object_set_nocheck(seen, name, json_null()) == 0;
    }
    json_decref(seen);
    return stored ? OSW_OK : OSW_NO_MEMORY(import->error);
}

osw_status osw_settle_names(osw_import *import, bool by_file) {
    name_source source = OWN_NAME;
    for (; source < NO_NAME; source++) {
        bool distinct = false;
        OSW_TRY(are_distinct(import, source, by_file, &distinct));
        if (distinct) {
            break;
        }
    }
    for (int32_t i = 0; i < import->count; i++) {
        char name[OSW_MAX_NAME] = "";
        propose(&import->cameras[i], source, by_file, name);
        /* The default counts on where a rig is joined from several. */
        char usual[16];
        (void)snprintf(usual, sizeof usual, "cam%d", i);
        if (strcmp(name, usual) == 0) {
            memset(name, 0, sizeof name);
        }
        memcpy(import->cameras[i].camera.name, name, sizeof name);
    }
    return OSW_OK;
}
