/* Basalt's JSON: parallel lists of poses (camera to rig, in metres), lenses and image sizes. */
#include "io/formats/formats.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *type;
    osw_lens_model model;
    const char *keys[13];
} lenses[] = {
    {"ds", OSW_LENS_DOUBLE_SPHERE, {"fx", "fy", "cx", "cy", "xi", "alpha"}},
    {"kb4", OSW_LENS_KANNALA_BRANDT, {"fx", "fy", "cx", "cy", "k1", "k2", "k3", "k4"}},
    {"pinhole", OSW_LENS_PINHOLE, {"fx", "fy", "cx", "cy"}},
    {"pinhole-radtan8",
     OSW_LENS_PINHOLE,
     {"fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"}},
};

static const json_t *calibration_of(const osw_document *document) {
    const json_t *inner = json_object_get(document->json, "value0");
    return inner != NULL ? inner : document->json;
}

static bool recognise(const osw_document *document) {
    const json_t *calibration = calibration_of(document);
    return json_object_get(calibration, "T_imu_cam") != NULL ||
           (calibration != document->json && json_object_get(calibration, "intrinsics") != NULL);
}

static osw_status read_lens(const osw_fields *lens, osw_camera *camera) {
    const char *type = NULL;
    OSW_TRY(osw_fields_text(lens, "camera_type", &type));
    for (size_t i = 0; i < sizeof lenses / sizeof *lenses; i++) {
        if (strcmp(type, lenses[i].type) == 0) {
            const osw_fields values = {json_object_get(lens->object, "intrinsics"), lens->place,
                                       lens->error};
            camera->model = lenses[i].model;
            return osw_fields_numbers(&values, lenses[i].keys, camera->parameters,
                                      &camera->parameter_count);
        }
    }
    return OSW_FAIL(lens->error, OSW_FILE_ERROR,
                    "%s: the lens type \"%.100s\" is not supported; calibrate as ds, kb4, pinhole "
                    "or pinhole-radtan8",
                    lens->place, type);
}

static osw_status read_pose(const osw_fields *fields, osw_pose *pose) {
    static const char *const keys[] = {"px", "py", "pz", "qx", "qy", "qz", "qw", NULL};
    double values[7] = {0};
    int32_t count = 0;
    OSW_TRY(osw_fields_numbers(fields, keys, values, &count));
    const double x = values[3];
    const double y = values[4];
    const double z = values[5];
    const double w = values[6];
    const double square = x * x + y * y + z * z + w * w;
    /* Loose enough for a quaternion typed to two decimals. */
    if (fabs(square - 1) > 0.05) {
        return OSW_FAIL(fields->error, OSW_FILE_ERROR,
                        "%s: the rotation's quaternion has length %.3g, not 1; check qx, qy, qz "
                        "and qw",
                        fields->place, sqrt(square));
    }
    const double s = 2 / square;
    *pose = (osw_pose){{values[0], values[1], values[2]},
                       {1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w),
                        s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w),
                        s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}};
    return OSW_OK;
}

static osw_status read_camera(const osw_import *import, size_t index, const json_t *pose,
                              const json_t *lens, const json_t *size) {
    osw_error place;
    osw_set_message(&place, "%s: camera %zu", import->document->path, index);
    osw_camera camera = {0};
    OSW_TRY(read_pose(&(osw_fields){pose, place.message, import->error}, &camera.pose));
    OSW_TRY(read_lens(&(osw_fields){lens, place.message, import->error}, &camera));
    if (json_array_size(size) != 2 || !osw_json_integer(json_array_get(size, 0), &camera.width) ||
        !osw_json_integer(json_array_get(size, 1), &camera.height)) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR,
                        "%s: its \"resolution\" must be [width, height], in whole pixels",
                        place.message);
    }
    return osw_import_camera(import, &camera);
}

static osw_status read_rig(const osw_import *import) {
    static const char *const keys[3] = {"T_imu_cam", "intrinsics", "resolution"};
    const osw_fields top = {calibration_of(import->document), import->document->path,
                            import->error};
    const json_t *lists[3];
    size_t counts[3];
    for (int i = 0; i < 3; i++) {
        lists[i] = json_object_get(top.object, keys[i]);
        if (!json_is_array(lists[i])) {
            return OSW_BAD_FIELD(&top, keys[i], "a list with an entry for each camera");
        }
        counts[i] = json_array_size(lists[i]);
    }
    if (counts[1] != counts[0] || counts[2] != counts[0]) {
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

const osw_rig_format osw_basalt_format = {"basalt", recognise, read_rig, NULL};
