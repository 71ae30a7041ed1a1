/* The public face of the simulator: options, checks, and the change from metres to scene units. */
#include <omnisweep/simulate.h>

#include "base/error.h"
#include "base/image.h"
#include "base/memory.h"
#include "device/device.h"
#include "geometry/pose.h"
#include "rig/rig.h"
#include "simulate/random.h"
#include "simulate/render.h"
#include "simulate/trace.h"

#include <stdio.h>

struct osw_scene {
    osw_context *context;
    uint64_t seed;
    double scale;
    float noise;
    osw_pose origin;
    int32_t moving_objects;
    int32_t first_moving_frame;
    osw_world world; /* what stands still */
};

static osw_status check_options(const osw_scene_options *options, osw_error *error) {
    if ((uint32_t)options->kind > OSW_SCENE_POST) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "unknown kind of scene %d",
                        (int)options->kind);
    }
    if (options->scale != 0 && !(options->scale >= 1e-6 && options->scale <= 1e6)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the scene's scale is %g, but must be from 1e-6 to 1e6", options->scale);
    }
    if (!(options->noise >= 0 && options->noise <= 1)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the scene's noise is %g, but must be a share of full scale, from 0 to 1",
                        options->noise);
    }
    if (options->moving_objects < 0 || options->moving_objects > OSW_MAX_MOVING_OBJECTS) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the scene has %d moving objects, but must have from 0 to %d",
                        options->moving_objects, OSW_MAX_MOVING_OBJECTS);
    }
    if (options->first_moving_frame < 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the scene's first moving frame is %d, but must not be negative",
                        options->first_moving_frame);
    }
    return options->origin != NULL ? osw_pose_check(options->origin, "the scene's origin", error)
                                   : OSW_OK;
}

osw_status osw_scene_create(osw_context *context, const osw_scene_options *options,
                            osw_scene **scene, osw_error *error) {
    if (scene == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the place for the new scene is NULL");
    }
    *scene = NULL;
    if (context == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the context is NULL");
    }
    osw_scene_options ours;
    OSW_TRY(osw_read_struct(options, &ours, sizeof ours, "osw_scene_options", error));
    OSW_TRY(check_options(&ours, error));
    osw_scene *made = osw_allocate(1, sizeof *made);
    if (made == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "no memory for a scene");
    }
    made->context = context;
    made->seed = ours.seed;
    made->scale = ours.scale != 0 ? ours.scale : 1;
    made->noise = (float)ours.noise;
    made->moving_objects = ours.moving_objects;
    made->first_moving_frame = ours.first_moving_frame;
    made->origin =
        ours.origin != NULL ? *ours.origin : (osw_pose){.rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    osw_world_build(&made->world, ours.kind, ours.seed);
    *scene = made;
    return OSW_OK;
}

void osw_scene_destroy(osw_scene *scene) { osw_free(scene); }

static osw_status check_output(const osw_shot *shot, const osw_image *image, const char *name,
                               int32_t channels, osw_type type, osw_error *error) {
    if (!osw_image_given(image)) {
        return OSW_OK;
    }
    return osw_host_image_check(image, name, shot->width, shot->height, channels, type, error);
}

/* Completes a shot that has its lens, size and images, and renders it from a pose in the rig. */
static osw_status shoot(const osw_scene *scene, int64_t frame, osw_shot shot, const osw_pose *pose,
                        const char *title, osw_error *error) {
    if (osw_image_given(shot.image)) {
        OSW_TRY(check_output(&shot, shot.image, "the rendered image",
                             shot.image->channels == 1 ? 1 : 3,
                             shot.image->type == OSW_U16 ? OSW_U16 : OSW_U8, error));
    }
    OSW_TRY(check_output(&shot, shot.distance, "the rendered distance", 1, OSW_F32, error));
    OSW_TRY(check_output(&shot, shot.mask, "the rendered mask", 1, OSW_U8, error));
    osw_world world = scene->world;
    if (frame >= scene->first_moving_frame) {
        osw_world_add_movers(&world, scene->moving_objects, scene->seed,
                             frame - scene->first_moving_frame);
    }
    shot.world = &world;
    shot.scale = scene->scale;
    shot.pose = osw_pose_relative(pose, &scene->origin);
    for (int i = 0; i < 3; i++) {
        shot.pose.position[i] /= scene->scale;
    }
    if (!osw_world_holds(shot.world, shot.pose.position)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s is outside the scene, %g m from its centre; give the scene a larger "
                        "scale, or check that the rig is in metres",
                        title, osw_length(shot.pose.position) * scene->scale);
    }
    osw_render(osw_context_pool(scene->context), &shot);
    return OSW_OK;
}

osw_status osw_scene_render_camera(const osw_scene *scene, const osw_rig *rig, int32_t camera,
                                   int64_t frame, const osw_image *image, const osw_image *distance,
                                   const osw_image *mask, osw_error *error) {
    if (scene == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the scene is NULL");
    }
    OSW_TRY(osw_rig_check_index(rig, camera, error));
    const osw_rig_camera *own = &rig->cameras[camera];
    OSW_TRY(osw_check_camera_size(&own->camera, 1, "rendering", error));
    const uint64_t frame_key = osw_scramble(osw_scramble(scene->seed) + (uint64_t)frame);
    osw_shot shot = {.lens = &own->lens,
                     .masked = osw_is_masked(own) ? own : NULL,
                     .width = own->camera.width,
                     .height = own->camera.height,
                     .noise = scene->noise,
                     .noise_key = osw_scramble(frame_key + (uint64_t)camera),
                     .image = image,
                     .distance = distance,
                     .mask = mask};
    char title[OSW_MAX_NAME + 8];
    (void)snprintf(title, sizeof title, "camera %s", own->camera.name);
    return shoot(scene, frame, shot, &own->camera.pose, title, error);
}

osw_status osw_scene_render_panorama(const osw_scene *scene, const osw_pose *viewpoint,
                                     int64_t frame, const osw_image *panorama,
                                     const osw_image *distance, osw_error *error) {
    if (scene == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the scene is NULL");
    }
    OSW_TRY(osw_pose_check(viewpoint, "the viewpoint", error));
    const osw_image *sized = osw_image_given(panorama) ? panorama : distance;
    if (!osw_image_given(sized)) {
        return OSW_OK;
    }
    osw_shot shot = {
        .width = sized->width, .height = sized->height, .image = panorama, .distance = distance};
    return shoot(scene, frame, shot, viewpoint, "the viewpoint", error);
}
