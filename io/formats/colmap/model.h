/* A COLMAP model as its files list it. Poses here lead from a camera to the rig or the world. */
#ifndef OSW_IO_FORMATS_COLMAP_MODEL_H
#define OSW_IO_FORMATS_COLMAP_MODEL_H

#include "io/formats/formats.h"

typedef enum osw_colmap_file {
    OSW_COLMAP_CAMERAS,
    OSW_COLMAP_IMAGES,
    OSW_COLMAP_RIGS,
    OSW_COLMAP_FRAMES,
    OSW_COLMAP_RIG_CONFIG,
    OSW_COLMAP_POINTS,
    OSW_COLMAP_UNKNOWN
} osw_colmap_file;

/* A rig over a long sequence has many more images than cameras. */
enum { OSW_COLMAP_MAX_IMAGES = 50000, OSW_COLMAP_MAX_MEMBERS = 256, OSW_COLMAP_NAME_SIZE = 256 };

typedef struct osw_colmap_camera {
    int32_t id;
    osw_camera lens;
} osw_colmap_camera;

typedef struct osw_colmap_image {
    int32_t camera_id;
    osw_pose pose;
    char *name;
} osw_colmap_image;

/* One camera of a rig. */
typedef struct osw_colmap_member {
    int32_t camera_id; /* -1 where only the prefix tells its images */
    char prefix[OSW_COLMAP_NAME_SIZE];
    osw_camera camera; /* with no parameters if its lens is not known yet */
    bool has_pose;
    bool is_reference;
} osw_colmap_member;

typedef struct osw_colmap_model {
    const osw_document *files[OSW_COLMAP_UNKNOWN];
    osw_colmap_camera cameras[OSW_MAX_CALIBRATED_CAMERAS];
    int32_t camera_count;
    osw_colmap_image images[OSW_COLMAP_MAX_IMAGES];
    int32_t image_count;
    osw_colmap_member members[OSW_COLMAP_MAX_MEMBERS]; /* of the first rig with several */
    int32_t member_count;
    int32_t rig_id;
    int32_t rig_count; /* of those with several cameras */
    osw_pose frame;    /* the rig's, in its last frame */
    int32_t frame_count;
} osw_colmap_model;

osw_colmap_file osw_colmap_kind(const osw_document *document);

/* Reads the cameras, images, rigs or frames, as text or binary. Frames come after the rigs. */
osw_status osw_colmap_read_list(const osw_document *document, osw_colmap_file kind,
                                osw_colmap_model *model, osw_error *error);
osw_status osw_colmap_read_rig_config(const osw_document *document, osw_colmap_model *model,
                                      osw_error *error);

/* Adds the cameras of the rig, or else one for each view. */
osw_status osw_colmap_assemble(osw_colmap_model *model, osw_import *import);

/* A lens model's number, or -1; and how many parameters a number has, or 0. */
int32_t osw_colmap_lens_id(const char *name);
int osw_colmap_parameter_count(int32_t id);

enum { OSW_COLMAP_MAX_PARAMETERS = 16 };

/* `name` may be NULL for a model that has only a number. */
osw_status osw_colmap_lens(int32_t id, const char *name, const double *parameters, int count,
                           const osw_fields *source, osw_camera *camera);

/* The images of one camera, in natural order of their names. */
typedef struct osw_colmap_track {
    const osw_colmap_image *images;
    int32_t count;
} osw_colmap_track;

/* Where a camera stands in the frame of a reference, from the images that they took together.
 * `rigid` is whether most of several agree, and `pairs` is 0 if they share no instant. */
osw_status osw_colmap_relate(osw_colmap_track reference, osw_colmap_track track, osw_pose *pose,
                             int32_t *pairs, bool *rigid, osw_error *error);

/* What all the names begin with, short of any frame number. */
size_t osw_colmap_prefix_length(osw_colmap_track track);

#endif
