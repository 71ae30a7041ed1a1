/* The records of COLMAP's cameras, images, rigs and frames, and its rig_config.json. */
#include "io/formats/colmap/records.h"

#include "io/formats/poses.h"

#include <stdlib.h>
#include <string.h>

/* Their quaternion and translation lead the other way. */
static osw_status invert(const double numbers[7], const osw_fields *source, osw_pose *pose) {
    OSW_TRY(osw_pose_from_quaternion(numbers, numbers + 4, source->place, pose, source->error));
    *pose = osw_pose_inverse(pose);
    return OSW_OK;
}

static osw_status take_pose(osw_records *records, const osw_fields *source, osw_pose *pose) {
    double numbers[7];
    for (int i = 0; i < 7; i++) {
        numbers[i] = osw_take_number(records);
    }
    return invert(numbers, source, pose);
}

static osw_status refuse_count(const osw_fields *source, const char *things, int limit) {
    return OSW_REFUSE(source, "there are too many %s (the limit is %d); keep those of one rig",
                      things, limit);
}

static osw_status read_camera(osw_records *records, const osw_fields *source,
                              osw_colmap_model *model) {
    if (model->camera_count == OSW_MAX_CALIBRATED_CAMERAS) {
        return refuse_count(source, "cameras", OSW_MAX_CALIBRATED_CAMERAS);
    }
    const bool binary = records->document->binary;
    osw_colmap_camera *camera = &model->cameras[model->camera_count++];
    camera->id = osw_take_integer(records, 4);
    char name[64] = "";
    if (!binary) {
        osw_take_word(records, name, sizeof name);
    }
    const int32_t id = binary ? osw_take_integer(records, 4) : osw_colmap_lens_id(name);
    camera->lens.width = osw_take_integer(records, 8);
    camera->lens.height = osw_take_integer(records, 8);
    double parameters[OSW_COLMAP_MAX_PARAMETERS + 1];
    int count = 0;
    while (binary ? count < osw_colmap_parameter_count(id)
                  : count <= OSW_COLMAP_MAX_PARAMETERS && osw_records_have_more(records)) {
        parameters[count++] = osw_take_number(records);
    }
    return osw_colmap_lens(id, binary ? NULL : name, parameters, count, source, &camera->lens);
}

static osw_status read_image(osw_records *records, const osw_fields *source,
                             osw_colmap_model *model) {
    if (model->image_count == OSW_COLMAP_MAX_IMAGES) {
        return refuse_count(source, "images", OSW_COLMAP_MAX_IMAGES);
    }
    osw_colmap_image *image = &model->images[model->image_count++];
    (void)osw_take_integer(records, 4);
    OSW_TRY(take_pose(records, source, &image->pose));
    image->camera_id = osw_take_integer(records, 4);
    char name[OSW_COLMAP_NAME_SIZE];
    osw_take_name(records, name);
    osw_skip_points(records);
    image->name = strdup(name);
    return image->name != NULL ? OSW_OK : OSW_NO_MEMORY(source->error);
}

/* A sensor may be an IMU. */
static bool take_is_camera(osw_records *records) {
    if (records->document->binary) {
        return osw_take_integer(records, 4) == 0;
    }
    char type[16];
    osw_take_word(records, type, sizeof type);
    return strcmp(type, "CAMERA") == 0;
}

/* Every camera that is in no rig has one to itself, and those are passed over. */
static osw_status read_rig(osw_records *records, const osw_fields *source,
                           osw_colmap_model *model) {
    const int32_t id = osw_take_integer(records, 4);
    const int32_t sensors = osw_take_integer(records, 4);
    if (sensors > OSW_COLMAP_MAX_MEMBERS) {
        return refuse_count(source, "sensors", OSW_COLMAP_MAX_MEMBERS);
    }
    int32_t count = 0;
    for (int32_t i = 0; i < sensors && !records->faulty; i++) {
        const bool is_camera = take_is_camera(records);
        const int32_t camera_id = osw_take_integer(records, 4);
        const bool has_pose = i == 0 || osw_take_integer(records, 1) != 0;
        osw_pose pose = OSW_IDENTITY_POSE;
        if (i > 0 && has_pose) {
            OSW_TRY(take_pose(records, source, &pose));
        }
        if (is_camera && model->rig_count == 0) {
            model->members[count] = (osw_colmap_member){.camera_id = camera_id,
                                                        .camera.pose = pose,
                                                        .has_pose = has_pose,
                                                        .is_reference = i == 0};
        }
        count += is_camera;
    }
    if (count > 1 && model->rig_count++ == 0) {
        model->member_count = count;
        model->rig_id = id;
    }
    return OSW_OK;
}

static osw_status read_frame(osw_records *records, const osw_fields *source,
                             osw_colmap_model *model) {
    (void)osw_take_integer(records, 4);
    const bool is_ours = osw_take_integer(records, 4) == model->rig_id;
    osw_pose pose;
    OSW_TRY(take_pose(records, source, &pose));
    if (is_ours) {
        model->frame = pose;
        model->frame_count++;
    }
    for (int32_t left = osw_take_integer(records, 4); left > 0 && !records->faulty; left--) {
        (void)take_is_camera(records);
        (void)osw_take_integer(records, 4);
        (void)osw_take_integer(records, 8);
    }
    return OSW_OK;
}

static const struct {
    osw_status (*read)(osw_records *records, const osw_fields *source, osw_colmap_model *model);
    const char *form;
} lists[] = {
    [OSW_COLMAP_CAMERAS] = {read_camera, "CAMERA_ID MODEL WIDTH HEIGHT PARAMS..."},
    [OSW_COLMAP_IMAGES] = {read_image, "IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME"},
    [OSW_COLMAP_RIGS] = {read_rig, "RIG_ID NUM_SENSORS REF_TYPE REF_ID SENSORS..."},
    [OSW_COLMAP_FRAMES] = {read_frame, "FRAME_ID RIG_ID QW QX QY QZ TX TY TZ NUM_DATA DATA..."}};

static osw_status read_records(osw_records *records, osw_colmap_file kind, osw_colmap_model *model,
                               osw_error *error) {
    const char *unit = records->document->binary ? "record" : "line";
    osw_status status = OSW_OK;
    while (status == OSW_OK && osw_records_next(records)) {
        osw_error place;
        osw_set_message(&place, "%s: %s %lld", records->document->path, unit,
                        (long long)records->number);
        status = lists[kind].read(records, &(osw_fields){NULL, place.message, error}, model);
    }
    if (records->faulty) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: %s %lld is not of the form %s, or the file is cut short or too long; "
                        "export the model again",
                        records->document->path, unit, (long long)records->number,
                        lists[kind].form);
    }
    return status;
}

osw_status osw_colmap_read_list(const osw_document *document, osw_colmap_file kind,
                                osw_colmap_model *model, osw_error *error) {
    if (kind != OSW_COLMAP_IMAGES) {
        OSW_TRY(osw_document_check_size(document, OSW_MAX_DOCUMENT_BYTES, error));
    }
    osw_records *records = malloc(sizeof *records);
    osw_status status =
        records != NULL ? osw_records_open(document, records, error) : OSW_NO_MEMORY(error);
    if (status == OSW_OK) {
        status = read_records(records, kind, model, error);
        osw_records_close(records);
    }
    free(records);
    return status;
}

static osw_status read_member_pose(const osw_fields *fields, osw_colmap_member *member) {
    /* Older versions have other keys. */
    const bool is_old = osw_json_has(fields->object, "rel_qvec");
    const char *rotation = is_old ? "rel_qvec" : "cam_from_rig_rotation";
    member->camera.pose = OSW_IDENTITY_POSE;
    member->has_pose = member->is_reference || osw_json_has(fields->object, rotation);
    if (!osw_json_has(fields->object, rotation)) {
        return OSW_OK;
    }
    double numbers[7] = {0};
    OSW_TRY(osw_fields_list(fields, rotation, 4, numbers));
    OSW_TRY(
        osw_fields_list(fields, is_old ? "rel_tvec" : "cam_from_rig_translation", 3, numbers + 4));
    return invert(numbers, fields, &member->camera.pose);
}

static osw_status read_member(const osw_fields *fields, const json_t *reference_id,
                              osw_colmap_member *member) {
    const char *prefix = NULL;
    OSW_TRY(osw_fields_text(fields, "image_prefix", &prefix));
    *member = (osw_colmap_member){
        .camera_id = -1,
        .is_reference = json_is_true(json_object_get(fields->object, "ref_sensor")) ||
                        json_equal(json_object_get(fields->object, "camera_id"), reference_id)};
    (void)snprintf(member->prefix, sizeof member->prefix, "%s", prefix);
    if (osw_json_has(fields->object, "camera_id")) {
        OSW_TRY(osw_fields_integer(fields, "camera_id", &member->camera_id));
    }
    OSW_TRY(read_member_pose(fields, member));
    const char *name = json_string_value(json_object_get(fields->object, "camera_model_name"));
    if (name == NULL || !osw_json_has(fields->object, "camera_params")) {
        return OSW_OK;
    }
    double parameters[OSW_COLMAP_MAX_PARAMETERS];
    const int count = osw_json_numbers(json_object_get(fields->object, "camera_params"), parameters,
                                       OSW_COLMAP_MAX_PARAMETERS);
    return osw_colmap_lens(osw_colmap_lens_id(name), name, parameters, count, fields,
                           &member->camera);
}

osw_status osw_colmap_read_rig_config(const osw_document *document, osw_colmap_model *model,
                                      osw_error *error) {
    const json_t *rig = json_array_get(document->json, 0);
    const json_t *cameras = json_object_get(rig, "cameras");
    if (json_array_size(cameras) > OSW_COLMAP_MAX_MEMBERS) {
        return refuse_count(&(osw_fields){rig, document->path, error}, "cameras",
                            OSW_COLMAP_MAX_MEMBERS);
    }
    model->rig_count = (int32_t)json_array_size(document->json);
    for (size_t i = 0; i < json_array_size(cameras); i++) {
        osw_error place;
        osw_set_message(&place, "%s: camera %zu", document->path, i);
        OSW_TRY(read_member(&(osw_fields){json_array_get(cameras, i), place.message, error},
                            json_object_get(rig, "ref_camera_id"),
                            &model->members[model->member_count++]));
    }
    return OSW_OK;
}
