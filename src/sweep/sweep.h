/* Solves each camera's distance. */
#ifndef OSW_SWEEP_SWEEP_H
#define OSW_SWEEP_SWEEP_H

#include "sweep/level.h"

#define OSW_MAX_LEVELS 3

typedef struct osw_sweep {
    int32_t level_count;
    osw_level levels[OSW_MAX_LEVELS]; /* finest first */
    osw_penalties penalties;
    osw_grade_args grade;
    int32_t *surfels; /* the result: a plane of the finest level */
} osw_sweep;

/* A frame, and what is needed to read it. The pointers are the device's. */
typedef struct osw_exposed_pictures {
    const osw_pictures *frame;
    const osw_optics *optics;
    const osw_exposure *exposure;
} osw_exposed_pictures;

osw_status osw_sweep_create(osw_arena *arena, const osw_array *array,
                            const osw_sweep_settings *settings, osw_sweep *sweep);
void osw_sweep_run(const osw_sweep *sweep, osw_queue *queue, const osw_exposed_pictures *input);

#endif
