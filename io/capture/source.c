/* A capture's calibration, and the rig for those who want no frames. */
#include "io/capture/capture.h"

#include "io/files/notes.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

osw_status osw_check_inputs(const char *const *inputs, int32_t input_count, osw_error *error) {
    for (int32_t i = 0; i < input_count; i++) {
        if (inputs[i] == NULL) {
            return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "input %d is NULL", i);
        }
        if (!osw_is_raw_input(inputs, input_count) && access(inputs[i], F_OK) != 0) {
            return OSW_FAIL(error, OSW_FILE_ERROR, "%s: cannot open: %s; check the path", inputs[i],
                            strerror(errno));
        }
    }
    return OSW_OK;
}

static void hold_note(void *notes, const char *message) { osw_paths_add(notes, message, NULL); }

static void release_notes(osw_capture_source *source) {
    for (int32_t i = 0; i < source->held_notes.count; i++) {
        osw_note(&source->options, "%s", source->held_notes.items[i]);
    }
    osw_paths_free(&source->held_notes);
}

osw_status osw_source_read(osw_capture_source *source, const char *const *inputs,
                           int32_t input_count, const char *const *rig_paths,
                           int32_t rig_path_count, const osw_read_options *options,
                           osw_error *error) {
    const bool apart = rig_path_count > 0;
    *source = (osw_capture_source){.inputs = inputs,
                                   .input_count = input_count,
                                   .rig_apart = apart,
                                   .rig_paths = apart ? rig_paths : inputs,
                                   .rig_path_count = apart ? rig_path_count : input_count};
    OSW_TRY(osw_read_struct(options, &source->options, sizeof source->options, "osw_read_options",
                            error));
    source->options.size = sizeof source->options;
    osw_read_options holding = source->options;
    holding.note = hold_note;
    holding.user = &source->held_notes;
    const osw_status status = osw_calibration_read(source->rig_paths, source->rig_path_count,
                                                   &holding, &source->calibration, error);
    if (status != OSW_OK || !source->calibration.size_assumed) {
        release_notes(source);
    }
    return status;
}

osw_status osw_source_settle(osw_capture_source *source, int32_t width, int32_t height,
                             osw_error *error) {
    if (!source->calibration.size_assumed) {
        return OSW_OK;
    }
    osw_paths_free(&source->held_notes);
    osw_calibration_free(&source->calibration);
    osw_read_options sized = source->options;
    sized.width = width;
    sized.height = height;
    return osw_calibration_read(source->rig_paths, source->rig_path_count, &sized,
                                &source->calibration, error);
}

void osw_source_free(osw_capture_source *source) {
    release_notes(source);
    osw_calibration_free(&source->calibration);
}

static bool same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Only COLMAP's files are written into a folder. */
static bool would_replace(const char *output, const char *file) {
    static const char *const stems[] = {"cameras", "images", "rigs", "frames", "points3D"};
    char stem[OSW_STEM_SIZE];
    char inside[OSW_PATH_SIZE];
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++) {
        if (strcmp(osw_stem_of(file, stem), stems[i]) == 0 &&
            osw_path_join(output, osw_path_name(file), inside, NULL) == OSW_OK &&
            same_file(inside, file)) {
            return true;
        }
    }
    return same_file(output, file);
}

static osw_status spare(const osw_paths *files, const char *const *outputs, osw_error *error) {
    for (; outputs != NULL && *outputs != NULL; outputs++) {
        for (int32_t i = 0; i < files->count; i++) {
            if (would_replace(*outputs, files->items[i])) {
                return OSW_FAIL(error, OSW_FILE_ERROR,
                                "%s: writing there would replace the input %s; choose another name",
                                *outputs, files->items[i]);
            }
        }
    }
    return OSW_OK;
}

static osw_status spare_pictures(const osw_capture *capture, const char *const *outputs,
                                 osw_error *error) {
    for (int32_t i = 0; i < capture->layout.track_count; i++) {
        const osw_packed *frames = &capture->layout.tracks[i].frames;
        for (int32_t j = 0; j < frames->count; j++) {
            char text[OSW_PATH_SIZE];
            char *path = text;
            osw_packed_path(frames, j, text);
            OSW_TRY(spare(&(osw_paths){&path, 1, 1}, outputs, error));
        }
    }
    return spare(&capture->masks, outputs, error);
}

osw_status osw_capture_spare(const osw_capture *capture, const char *path, osw_error *error) {
    if (capture == NULL || path == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the capture or the path is NULL");
    }
    const char *const outputs[] = {path, NULL};
    OSW_TRY(spare(&capture->calibration.files, outputs, error));
    return spare_pictures(capture, outputs, error);
}

static bool offers_pictures(const char *path) {
    return !osw_is_by_product(path) &&
           (osw_is_picture(path, NULL) || osw_is_footage(path, NULL) || osw_holds_pictures(path));
}

static osw_status take_rig(osw_capture_source *source, const char *const *outputs,
                           osw_capture **capture, osw_rig **rig, osw_error *error) {
    OSW_TRY(spare(&source->calibration.files, outputs, error));
    const bool images_given = source->rig_apart;
    const bool may_be_capture =
        source->input_count == 1 && osw_is_folder(source->inputs[0]) &&
        osw_rig_camera_count(source->calibration.rig) <= OSW_MAX_STITCH_CAMERAS;
    osw_rig **chosen = &source->calibration.rig;
    if (images_given || may_be_capture) {
        osw_error cause;
        const osw_status status = osw_capture_load(source, capture, &cause);
        if (status == OSW_OK) {
            chosen = &(*capture)->rig;
        } else if (images_given || status == OSW_OUT_OF_MEMORY || *chosen == NULL) {
            return OSW_FAIL(error, status, "%s", cause.message);
        } else if (osw_folder_has(source->inputs[0], offers_pictures)) {
            osw_note(&source->options, "the images are not used: %s", cause.message);
        }
        OSW_TRY(spare_pictures(*capture, outputs, error));
    }
    *rig = *chosen;
    *chosen = NULL;
    return OSW_OK;
}

osw_status osw_capture_read_rig(const char *const *inputs, int32_t input_count,
                                const char *const *rig_paths, int32_t rig_path_count,
                                const char *const *outputs, const osw_read_options *options,
                                osw_rig **rig, osw_error *error) {
    if (inputs == NULL || input_count < 1 || rig == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_capture_read_rig needs an input and a place for the rig");
    }
    *rig = NULL;
    OSW_TRY(osw_check_inputs(inputs, input_count, error));
    osw_capture_source source;
    osw_capture *capture = NULL;
    osw_status status =
        osw_source_read(&source, inputs, input_count, rig_paths, rig_path_count, options, error);
    if (status == OSW_OK) {
        status = take_rig(&source, outputs, &capture, rig, error);
    }
    osw_capture_destroy(capture);
    osw_source_free(&source);
    return status;
}
