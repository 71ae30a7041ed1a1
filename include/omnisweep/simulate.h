/* A ray-traced scene with exact distances, to try a rig before building it. */
#ifndef OMNISWEEP_SIMULATE_H
#define OMNISWEEP_SIMULATE_H

#include <omnisweep/context.h>
#include <omnisweep/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum osw_scene_kind {
    OSW_SCENE_ROOM = 0,   /* walls, floor and ceiling, with boxes, balls and thin posts */
    OSW_SCENE_YARD = 1,   /* the same objects on open ground, under a sky at infinity */
    OSW_SCENE_SPHERE = 2, /* the inside of a textured sphere of radius 2 */
    OSW_SCENE_POST = 3    /* a sphere of radius 4, and a plain red upright post of diameter 0.04
                             whose axis passes through (sin 45°, 0, cos 45°) */
} osw_scene_kind;

#define OSW_MAX_MOVING_OBJECTS 8

typedef struct osw_scene_options {
    uint32_t size;
    osw_scene_kind kind;
    uint64_t seed;
    double scale;           /* metres per scene unit. Default 1 */
    double noise;           /* the sensor noise's standard deviation, of full scale. Default none */
    const osw_pose *origin; /* the scene's centre and axes (y down) in the rig. Default identity */
    /* An upright figure, then balls, which circle the centre 1.05 to 1.6 units away at 2 to 4
     * degrees a frame. Their places depend on the seed and the frame's number alone. Default none
     */
    int32_t moving_objects;
    int32_t first_moving_frame; /* earlier frames show the still scene without them */
} osw_scene_options;

/* Read-only once created. Always rendered on the context's CPU threads, into host images. */
typedef struct osw_scene osw_scene;

OSW_API osw_status osw_scene_create(osw_context *context, const osw_scene_options *options,
                                    osw_scene **scene, osw_error *error);
OSW_API void osw_scene_destroy(osw_scene *scene);

/* What a camera sees. `image` has 1 or 3 channels of OSW_U8 or OSW_U16, and is black outside the
 * lens's domain or the camera's mask; `distance` (OSW_F32) is NaN there, and `mask` (OSW_U8) is 0.
 * All have the camera's size and may be left out. Each `frame` has fresh noise. */
OSW_API osw_status osw_scene_render_camera(const osw_scene *scene, const osw_rig *rig,
                                           int32_t camera, int64_t frame, const osw_image *image,
                                           const osw_image *distance, const osw_image *mask,
                                           osw_error *error);

/* The true panorama and distance from a viewpoint, without noise. Either may be left out. */
OSW_API osw_status osw_scene_render_panorama(const osw_scene *scene, const osw_pose *viewpoint,
                                             int64_t frame, const osw_image *panorama,
                                             const osw_image *distance, osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
