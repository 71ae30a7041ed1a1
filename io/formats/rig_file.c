/* Reading and writing rigs, in whichever format. */
#include "io/formats/calibration.h"
#include "io/formats/formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const osw_rig_format *const formats[] = {&osw_native_format, &osw_basalt_format,
                                                &osw_middlebury_format, NULL};

const osw_rig_format *osw_recognise_format(const osw_document *document) {
    for (const osw_rig_format *const *format = formats; *format != NULL; format++) {
        if ((*format)->recognise(document)) {
            return *format;
        }
    }
    return NULL;
}

osw_status osw_import_camera(const osw_import *import, const osw_camera *camera) {
    osw_camera in_metres = *camera;
    in_metres.size = sizeof in_metres;
    for (int i = 0; i < 3 && import->options->metres_per_unit > 0; i++) {
        in_metres.pose.position[i] *= import->options->metres_per_unit;
    }
    osw_error cause;
    const osw_status status = osw_rig_add_camera(import->rig, &in_metres, &cause);
    return status == OSW_OK ? OSW_OK
                            : OSW_BLAME(import->error, import->document->path, status, cause);
}

static osw_status import_document(const osw_import *import) {
    const char *path = import->document->path;
    const osw_rig_format *format = osw_recognise_format(import->document);
    if (format == NULL) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR,
                        "%s: this is not a calibration in a known format; give Basalt's JSON, "
                        "Middlebury's calib.txt, or a native rig file with \"version\" and "
                        "\"cameras\" (see docs/files.md)",
                        path);
    }
    const int32_t count_before = osw_rig_camera_count(import->rig);
    OSW_TRY(format->read(import));
    if (osw_rig_camera_count(import->rig) == count_before) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR,
                        "%s: the calibration has no cameras; check that it is the right file",
                        path);
    }
    return OSW_OK;
}

static osw_status import_path(const char *path, const osw_read_options *options, osw_rig *rig,
                              char file[OSW_PATH_SIZE], osw_error *error) {
    if (path == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "a calibration's path is NULL");
    }
    OSW_TRY(osw_is_folder(path) ? osw_find_calibration(path, options, file, error)
                                : osw_path_join("", path, file, error));
    osw_document document;
    OSW_TRY(osw_document_read(file, &document, error));
    const osw_status status = import_document(&(osw_import){&document, options, rig, error});
    osw_document_free(&document);
    return status;
}

osw_status osw_calibration_read(const char *const *paths, int32_t path_count,
                                const osw_read_options *options, osw_calibration *calibration,
                                osw_error *error) {
    *calibration = (osw_calibration){0};
    if (!isfinite(options->metres_per_unit) || options->metres_per_unit < 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "metres_per_unit must be a positive number");
    }
    OSW_TRY(osw_rig_create(&calibration->rig, error));
    char file[OSW_PATH_SIZE];
    for (int32_t i = 0; i < path_count; i++) {
        OSW_TRY(import_path(paths[i], options, calibration->rig, file, error));
        OSW_TRY(osw_paths_add(&calibration->files, file, error));
    }
    calibration->hints =
        calloc((size_t)osw_rig_camera_count(calibration->rig), sizeof *calibration->hints);
    if (calibration->hints == NULL) {
        return OSW_NO_MEMORY(error);
    }
    return osw_check_units(calibration->rig, file, options, error);
}

void osw_calibration_free(osw_calibration *calibration) {
    osw_rig_destroy(calibration->rig);
    free(calibration->hints);
    osw_paths_free(&calibration->files);
    *calibration = (osw_calibration){0};
}

osw_status osw_rig_read(const char *const *paths, int32_t path_count,
                        const osw_read_options *options, osw_rig **rig, osw_error *error) {
    if (paths == NULL || path_count < 1 || rig == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_rig_read needs a path and a place for the rig");
    }
    *rig = NULL;
    osw_read_options ours;
    OSW_TRY(osw_read_struct(options, &ours, sizeof ours, "osw_read_options", error));
    osw_calibration calibration;
    const osw_status status = osw_calibration_read(paths, path_count, &ours, &calibration, error);
    if (status == OSW_OK) {
        *rig = calibration.rig;
        calibration.rig = NULL;
    }
    osw_calibration_free(&calibration);
    return status;
}
