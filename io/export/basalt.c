/* Basalt's JSON. Its reader needs every field, so those of the IMU have Basalt's defaults. */
#include "io/export/export.h"

static bool is_unified(const osw_camera *lens) { return lens->parameters[5] == 1; }

/* Basalt has a FOV lens too, but does not read it from a calibration. */
static const osw_lens_form forms[] = {{"pinhole", OSW_LENS_PINHOLE, 4, NULL},
                                      {"pinhole-radtan8", OSW_LENS_PINHOLE, 12, NULL},
                                      {"kb4", OSW_LENS_KANNALA_BRANDT, 8, NULL},
                                      {"ds", OSW_LENS_DOUBLE_SPHERE, 6, NULL},
                                      {"ucm", OSW_LENS_EXTENDED_UNIFIED, 6, is_unified},
                                      {"eucm", OSW_LENS_EXTENDED_UNIFIED, 6, NULL},
                                      {0}};

/* For each form, the names of the parameters after fx, fy, cx and cy. */
static const char *const keys[][9] = {{NULL},
                                      {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"},
                                      {"k1", "k2", "k3", "k4"},
                                      {"xi", "alpha"},
                                      {"alpha"},
                                      {"alpha", "beta"}};

static json_t *lens_of(const osw_exported *exported) {
    const double *p = exported->camera.parameters;
    const osw_lens_form *form = exported->form;
    json_t *values =
        json_pack("{s:f, s:f, s:f, s:f}", "fx", p[0], "fy", p[1], "cx", p[2], "cy", p[3]);
    int failed = 0;
    for (size_t i = 0; keys[form - forms][i] != NULL; i++) {
        failed |= json_object_set_new(values, keys[form - forms][i], json_real(p[4 + i]));
    }
    if (form->model == OSW_LENS_PINHOLE && form->parameter_count > 4) {
        /* The radius of the lens's domain. With -1, Basalt works it out. */
        failed |= json_object_set_new(values, "rpmax", json_real(-1));
    }
    json_t *lens =
        json_pack("{s:s, s:O}", "camera_type", form->name, "intrinsics", failed ? NULL : values);
    json_decref(values);
    return lens;
}

static json_t *pose_of(const osw_camera *camera) {
    const osw_pose pose = osw_export_between(&camera->pose, NULL);
    double q[4];
    osw_export_quaternion(&pose, q);
    return json_pack("{s:f, s:f, s:f, s:f, s:f, s:f, s:f}",                                  //
                     "px", pose.position[0], "py", pose.position[1], "pz", pose.position[2], //
                     "qx", q[1], "qy", q[2], "qz", q[3], "qw", q[0]);
}

static json_t *each_axis(double value) { return json_pack("[fff]", value, value, value); }

static bool print_calibration(FILE *text, const osw_export *export) {
    json_t *poses = json_array();
    json_t *lenses = json_array();
    json_t *sizes = json_array();
    int failed = 0;
    for (int32_t i = 0; i < export->count; i++) {
        const osw_camera *camera = &export->cameras[i].camera;
        failed |= json_array_append_new(poses, pose_of(camera));
        failed |= json_array_append_new(lenses, lens_of(&export->cameras[i]));
        failed |= json_array_append_new(sizes, json_pack("[ii]", camera->width, camera->height));
    }
    static const double zeros[12] = {0};
    /* Basalt takes "value0" by its place, so that must be first. */
    json_t *document = json_pack(
        "{s:{s:o, s:o, s:o, s:o, s:o, s:f, s:o, s:o, s:o, s:o, s:i, s:[]}, s:s*}", "value0", //
        "T_imu_cam", poses,                                                                  //
        "intrinsics", lenses,                                                                //
        "resolution", sizes,                                                                 //
        "calib_accel_bias", osw_export_numbers(zeros, 9),                                    //
        "calib_gyro_bias", osw_export_numbers(zeros, 12),                                    //
        "imu_update_rate", 200.0,                                                            //
        "accel_noise_std", each_axis(0.016),                                                 //
        "gyro_noise_std", each_axis(0.000282),                                               //
        "accel_bias_std", each_axis(0.001),                                                  //
        "gyro_bias_std", each_axis(0.0001),                                                  //
        "cam_time_offset_ns", 0,                                                             //
        "vignette",                                                                          //
        "comment", export->remark);
    return osw_export_json(text, document) && !failed;
}

const osw_export_format osw_basalt_export = {
    .name = "basalt",
    .lenses =
        "pinhole up to k6, Kannala-Brandt, double sphere, EUCM, and unified without distortion",
    .forms = forms,
    .files = {{NULL, print_calibration}}};
