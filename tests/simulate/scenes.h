/* Rendering for the simulator's tests. */
#ifndef OSW_TESTS_SIMULATE_SCENES_H
#define OSW_TESTS_SIMULATE_SCENES_H

#include <omnisweep/simulate.h>

typedef struct view {
    osw_image image;
    osw_image distance;
    osw_image mask; /* cameras only */
} view;

/* Zero fields take their defaults: two threads and three 8-bit channels. */
typedef struct sitting {
    osw_scene_options scene; /* its size is filled in */
    int32_t threads;
    int32_t channels;
    osw_type type;
    int64_t frame;
} sitting;

view camera_view(sitting with, const osw_rig *rig, int32_t camera);
view panorama_view(sitting with, osw_pose viewpoint, int32_t width);
void free_view(view *seen);

#endif
