/* Drawing a world through a lens or as a panorama. */
#ifndef OSW_SIMULATE_RENDER_H
#define OSW_SIMULATE_RENDER_H

#include "base/pool.h"
#include "rig/rig.h"
#include "simulate/world.h"

typedef struct osw_shot {
    const osw_world *world;
    osw_pose pose;                /* in the world, whose backdrop holds it */
    const osw_lens *lens;         /* NULL for a panorama */
    const osw_rig_camera *masked; /* whose mask and crop apply; may be NULL */
    int32_t width;
    int32_t height;
    double scale; /* metres per scene unit */
    float noise;
    uint64_t noise_key;
    /* Checked host images, each of which may be left out. */
    const osw_image *image;
    const osw_image *distance;
    const osw_image *mask;
} osw_shot;

void osw_render(osw_pool *pool, osw_shot *shot);

#endif
