/* Simulated captures. Everything here uses the public API alone. */
#ifndef OSW_TESTS_STITCH_CAPTURE_H
#define OSW_TESTS_STITCH_CAPTURE_H

#include <omnisweep/simulate.h>
#include <omnisweep/sweep.h>

/* A rig and what its cameras saw. */
typedef struct capture {
    osw_context *context;
    osw_scene *scene;
    osw_rig *rig;
    int32_t count;
    osw_camera cameras[OSW_MAX_STITCH_CAMERAS];
    osw_image images[OSW_MAX_STITCH_CAMERAS];
    osw_image distances[OSW_MAX_STITCH_CAMERAS];
    osw_image masks[OSW_MAX_STITCH_CAMERAS];
} capture;

/* Zero fields give the room at scale 1, in three 8-bit channels, with a little noise. */
typedef struct shooting {
    osw_scene_kind scene;
    uint64_t seed;
    double scale;
    const osw_pose *origin;
    int32_t channels;
    osw_type type;
    double circle;   /* a fisheye's masked circle, as a share of its width. Default 1 */
    int32_t threads; /* of the context. Default 2 */
} shooting;

osw_context *context_on(const char *device, int32_t threads);

capture *shoot(const osw_camera *cameras, int32_t count, shooting how);
capture *shoot_ring(int32_t count, osw_camera camera, double radius, shooting how);

/* Four 220° fisheyes on a ring of radius 0.14 m: at least two see every direction. */
capture *shoot_four_fisheyes(int32_t side, shooting how);
void free_capture(capture *taken);

/* cmocka group fixtures that keep four fisheyes' capture of the room in the state. */
int set_up_room(void **state);
int tear_down_capture(void **state);

/* Gives the rig the camera's entry of `masks` again, after a test has drawn on it. */
void apply_mask(capture *taken, int32_t camera);

#endif
