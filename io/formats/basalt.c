/* Basalt's JSON: parallel lists of poses (camera to rig, in metres), lenses and image sizes. */
#include "io/formats/formats.h"

#include "io/formats/lenses.h"
#include "io/formats/poses.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *type;
    osw_lens_model model;
    const char *keys[13];
} lenses[] = {
    {"ds", OSW_LENS_DOUBLE_SPHERE, {"fx", "fy", "cx", "cy", "xi", "alpha"}},
    {"kb4", OSW_LENS_KANNALA_BRANDT, {"fx", "fy", "cx", "cy", "k1", "k2", "k3", "k4"}},
    {"eucm", OSW_LENS_EXTENDED_UNIFIED, {"fx", "fy", "cx", "cy", "alpha", "beta"}},
    {"ucm", OSW_LENS_EXTENDED_UNIFIED, {"fx", "fy", "cx", "cy", "alpha"}},
    {"fov", OSW_LENS_FOV, {"fx", "fy", "cx", "cy", "w"}},
    {"pinhole", OSW_LENS_PINHOLE, {"fx", "fy", "cx", "cy"}},
    {"pinhole-radtan8",
     OSW_LENS_PINHOLE,
     {"fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"}},
};

static const json_t *calibration_of(const osw_document *document) {
    const json_t *inner = json_object_get(document->json, "value0");
    return inner != NULL ? inner : document->json;
}

static osw_match recognise(const osw_document *document) {
    const json_t *calibration = calibration_of(document);
    const json_t *poses = json_object_get(calibration, "T_imu_cam");
    const bool is_basalt = calibration != document->json
                               ? poses != NULL || osw_json_has(calibration, "intrinsics")
                               : json_is_object(json_array_get(poses, 0));
    return is_basalt ? OSW_MATCH : OSW_NO_MATCH;
}

static osw_status read_lens(const osw_fields *lens, osw_camera *camera) {
    const char *type = NULL;
    OSW_TRY(osw_fields_text(lens, "camera_type", &type));
    size_t i = 0;
    while (strcmp(type, lenses[i].type) != 0) {
        if (++i == sizeof lenses / sizeof *lenses) {
            return OSW_REFUSE(lens,
                              "the lens type \"%.100s\" is not supported; calibrate as ds, kb4, "
                              "eucm, ucm, fov, pinhole or pinhole-radtan8",
                              type);
        }
    }
    const osw_fields values = {json_object_get(lens->object, "intrinsics"), lens->place,
                               lens->error};
    camera->model = lenses[i].model;
    OSW_TRY(
        osw_fields_numbers(&values, lenses[i].keys, camera->parameters, &camera->parameter_count));
    /* Basalt's form of the unified model is the extended one with a beta of 1. */
    if (strcmp(type, "ucm") == 0) {
        osw_lens_append(camera, (double[]){1}, 1);
    }
    /* The greatest tangent for which the distortion holds. */
    const double reach = json_number_value(json_object_get(values.object, "rpmax"));
    camera->fov = reach > 0 ? atan(reach) * 360 / M_PI : 0;
    return OSW_OK;
}

static osw_status read_pose(const osw_fields *fields, osw_pose *pose) {
    static const char *const keys[] = {"px", "py", "pz", "qw", "qx", "qy", "qz", NULL};
    double values[7] = {0};
    int32_t count = 0;
    OSW_TRY(osw_fields_numbers(fields, keys, values, &count));
    return osw_pose_from_quaternion(values + 3, values, fields->place, pose, fields->error);
}

static osw_status read_camera(osw_import *import, size_t index, const json_t *pose,
                              const json_t *lens, const json_t *size) {
    osw_error place;
    osw_set_message(&place, "%s: camera %zu", import->documents->path, index);
    osw_camera camera = {0};
    OSW_TRY(read_pose(&(osw_fields){pose, place.message, import->error}, &camera.pose));
    OSW_TRY(read_lens(&(osw_fields){lens, place.message, import->error}, &camera));
    if (size != NULL &&
        (json_array_size(size) != 2 || !osw_json_integer(json_array_get(size, 0), &camera.width) ||
         !osw_json_integer(json_array_get(size, 1), &camera.height))) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR,
                        "%s: its \"resolution\" must be [width, height], in whole pixels",
                        place.message);
    }
    return osw_import_camera(import, import->documents->path, &camera);
}

static osw_status read_rig(osw_import *import) {
    static const char *const keys[3] = {"T_imu_cam", "intrinsics", "resolution"};
    const osw_fields top = {calibration_of(import->documents), import->documents->path,
                            import->error};
    const json_t *lists[3];
    size_t counts[3];
    for (int i = 0; i < 3; i++) {
        lists[i] = json_object_get(top.object, keys[i]);
        if (!json_is_array(lists[i]) && (i < 2 || lists[i] != NULL)) {
            return OSW_BAD_FIELD(&top, keys[i], "a list with an entry for each camera");
        }
        counts[i] = json_array_size(lists[i]);
    }
    if (counts[1] != counts[0] || (counts[2] != counts[0] && counts[2] > 0)) {
        return OSW_FAIL(
            import->error, OSW_FILE_ERROR,
            "%s: \"%s\", \"%s\" and \"%s\" have %zu, %zu and %zu entries; give each one "
            "for every camera",
            top.place, keys[0], keys[1], keys[2], counts[0], counts[1], counts[2]);
    }
    for (size_t i = 0; i < counts[0]; i++) {
        OSW_TRY(read_camera(import, i, json_array_get(lists[0], i), json_array_get(lists[1], i),
                            json_array_get(lists[2], i)));
    }
    return OSW_OK;
}

const osw_rig_format osw_basalt_format = {.recognise = recognise, .read = read_rig};
