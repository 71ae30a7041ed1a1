/* The cameras that a format's reader gathers. */
#include "io/formats/formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool copy_hint(const char *text, char **hint) {
    if (text == NULL || *text == '\0' || strnlen(text, OSW_PATH_SIZE) == OSW_PATH_SIZE) {
        return true;
    }
    *hint = strdup(text);
    for (char *letter = *hint; letter != NULL && *letter != '\0'; letter++) {
        if (*letter == '\\') {
            *letter = '/';
        }
    }
    return *hint != NULL;
}

osw_status osw_import_hinted(osw_import *import, const char *path, const osw_camera *camera,
                             const char *picture, const char *folder, const char *mask) {
    if (import->count == OSW_MAX_CALIBRATED_CAMERAS) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR,
                        "%s: there are too many cameras or views (the limit is %d); keep those of "
                        "one rig",
                        path, OSW_MAX_CALIBRATED_CAMERAS);
    }
    if (import->count == import->capacity) {
        const int32_t capacity = 2 * import->capacity + 4;
        osw_draft_camera *cameras = realloc(import->cameras, (size_t)capacity * sizeof *cameras);
        if (cameras == NULL) {
            return OSW_NO_MEMORY(import->error);
        }
        import->cameras = cameras;
        import->capacity = capacity;
    }
    osw_draft_camera *draft = &import->cameras[import->count++];
    *draft = (osw_draft_camera){.camera = *camera, .path = path};
    draft->camera.size = sizeof draft->camera;
    return copy_hint(picture, &draft->hints.picture) && copy_hint(folder, &draft->hints.folder) &&
                   copy_hint(mask, &draft->hints.mask)
               ? OSW_OK
               : OSW_NO_MEMORY(import->error);
}

osw_status osw_import_camera(osw_import *import, const char *path, const osw_camera *camera) {
    return osw_import_hinted(import, path, camera, NULL, NULL, NULL);
}

void osw_picture_hints_free(osw_picture_hints *hints) {
    free(hints->picture);
    free(hints->folder);
    free(hints->mask);
    *hints = (osw_picture_hints){0};
}

/* Which of `count` equal parts of the image the lens is in the middle of, or -1. */
static int32_t part_of(const osw_camera *camera, int32_t count) {
    const double place = (camera->parameters[2] + 0.5) * count / camera->width;
    return place >= 0 && place < count && fabs(place - floor(place) - 0.5) < 0.25 ? (int32_t)place
                                                                                  : -1;
}

/* Templates name their images at will, so the lenses' places decide. */
void osw_split_side_by_side(osw_import *import) {
    const int32_t count = import->count;
    osw_draft_camera *drafts = import->cameras;
    if (count < 2 || count > 32) {
        return;
    }
    uint64_t taken = 0;
    for (int32_t i = 0; i < count; i++) {
        const osw_camera *camera = &drafts[i].camera;
        const int32_t part = camera->width > 0 ? part_of(camera, count) : -1;
        if (part < 0 || (taken >> part & 1) != 0 || camera->width % count != 0 ||
            camera->width != drafts[0].camera.width || camera->height != drafts[0].camera.height) {
            return;
        }
        taken |= (uint64_t)1 << part;
    }
    for (int32_t i = 0; i < count; i++) {
        for (int32_t part = 0; (part = part_of(&drafts[i].camera, count)) > i;) {
            const osw_draft_camera displaced = drafts[part];
            drafts[part] = drafts[i];
            drafts[i] = displaced;
        }
        osw_camera *camera = &drafts[i].camera;
        camera->width /= count;
        const double left = (double)i * camera->width;
        camera->parameters[2] -= left;
        if (camera->crop_shape != OSW_CROP_NONE) {
            camera->crop[0] -= left;
            camera->crop[2] -= left;
        }
        drafts[i].hints.side_by_side = true;
    }
}
