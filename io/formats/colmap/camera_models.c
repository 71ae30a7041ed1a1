/* COLMAP's lens models. Its images have their corner at (0, 0). */
#include "io/formats/colmap/model.h"

#include "io/formats/lenses.h"

/* In the order of their numbers. Each digit or letter of `sources` is the place, in base 36, of one
 * of our parameters among theirs, and a dot is zero. */
static const struct {
    const char *name;
    int count;
    osw_lens_model model;
    const char *sources;
} models[] = {{"SIMPLE_PINHOLE", 3, OSW_LENS_PINHOLE, "0012"},
              {"PINHOLE", 4, OSW_LENS_PINHOLE, "0123"},
              {"SIMPLE_RADIAL", 4, OSW_LENS_PINHOLE, "00123..."},
              {"RADIAL", 5, OSW_LENS_PINHOLE, "001234.."},
              {"OPENCV", 8, OSW_LENS_PINHOLE, "01234567"},
              {"OPENCV_FISHEYE", 8, OSW_LENS_KANNALA_BRANDT, "01234567"},
              {"FULL_OPENCV", 12, OSW_LENS_PINHOLE, "0123456789ab"},
              {"FOV", 5, OSW_LENS_FOV, "01234"},
              {"SIMPLE_RADIAL_FISHEYE", 4, OSW_LENS_KANNALA_BRANDT, "00123..."},
              {"RADIAL_FISHEYE", 5, OSW_LENS_KANNALA_BRANDT, "001234.."},
              {"THIN_PRISM_FISHEYE", 12, OSW_LENS_THIN_PRISM_FISHEYE, "0123456789ab"},
              {"RAD_TAN_THIN_PRISM_FISHEYE", 16, OSW_LENS_PINHOLE, NULL},
              {"SIMPLE_DIVISION", 4, OSW_LENS_OCAM, "0012.3"},
              {"DIVISION", 5, OSW_LENS_OCAM, "0123.4"},
              {"SIMPLE_FISHEYE", 3, OSW_LENS_KANNALA_BRANDT, "0012...."},
              {"FISHEYE", 4, OSW_LENS_KANNALA_BRANDT, "0123...."},
              {"EUCM", 6, OSW_LENS_EXTENDED_UNIFIED, "012345"},
              {"EQUIRECTANGULAR", 2, OSW_LENS_EQUIRECTANGULAR, ""}};
enum { MODEL_COUNT = sizeof models / sizeof *models };

int32_t osw_colmap_lens_id(const char *name) {
    for (int32_t id = 0; id < MODEL_COUNT; id++) {
        if (osw_same_word(name, models[id].name)) {
            return id;
        }
    }
    return -1;
}

int osw_colmap_parameter_count(int32_t id) {
    return id >= 0 && id < MODEL_COUNT ? models[id].count : 0;
}

osw_status osw_colmap_lens(int32_t id, const char *name, const double *parameters, int count,
                           const osw_fields *source, osw_camera *camera) {
    const bool known = osw_colmap_parameter_count(id) > 0;
    if (!known || models[id].sources == NULL) {
        return OSW_REFUSE(source,
                          "the camera model %.100s is not supported; use another, such as OPENCV, "
                          "OPENCV_FISHEYE or THIN_PRISM_FISHEYE",
                          known          ? models[id].name
                          : name != NULL ? name
                                         : "of this number");
    }
    if (count != models[id].count) {
        return OSW_REFUSE(source, "the camera model %s takes %d numbers; check its parameters",
                          models[id].name, models[id].count);
    }
    if (models[id].model == OSW_LENS_EQUIRECTANGULAR) {
        osw_lens_make_panoramic(parameters[0], parameters[1], camera);
        return OSW_OK;
    }
    camera->model = models[id].model;
    for (const char *place = models[id].sources; *place != '\0'; place++) {
        camera->parameters[camera->parameter_count++] =
            *place == '.' ? 0 : parameters[osw_is_digit(*place) ? *place - '0' : *place - 'a' + 10];
    }
    camera->parameters[2] -= 0.5;
    camera->parameters[3] -= 0.5;
    return OSW_OK;
}
