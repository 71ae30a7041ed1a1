/* The inside of a rig. */
#ifndef OSW_RIG_RIG_H
#define OSW_RIG_RIG_H

#include "geometry/lens_host.h"

#include <omnisweep/rig.h>

typedef struct osw_rig_camera {
    osw_camera camera;
    osw_lens lens;
    uint8_t *mask; /* width × height, tightly packed; NULL when every pixel is usable */
} osw_rig_camera;

struct osw_rig {
    osw_rig_camera *cameras;
    int32_t count;
    int32_t capacity;
};

/* Refuses a NULL rig, and an index that is not one of its cameras. */
osw_status osw_rig_check_index(const osw_rig *rig, int32_t index, osw_error *error);

/* Refuses numbers that are not finite or absurd, and a matrix that is not a rotation. */
osw_status osw_pose_check(const osw_pose *pose, const char *name, osw_error *error);

#endif
