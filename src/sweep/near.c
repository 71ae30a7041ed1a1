#include "sweep/near.h"

#include "base/error.h"

/* Cells per radian, below which a window spans whole objects. */
static const double LEAST_DENSITY = 16;

/* The cameras see a near thing from very different sides, so its pictures agree less. The check
 * from the other camera and the full sweep's rivalry keep chance matches out. */
static const osw_evidence_rule COARSE_EVIDENCE = {
    .stride = 1, .floor = 24, .least_texture = 1.5F, .least_ratio = 0.5F, .gain = 2, .most = 2};

/* Coarser by as much as it reaches nearer, so that a step is still about a cell of parallax. */
static osw_sweep_settings coarse_settings(const osw_sweep_settings *full) {
    osw_sweep_settings coarse = *full;
    coarse.method = OSW_SWEEP_SGM;
    coarse.cameras_per_direction = 2;
    coarse.near = full->near / OSW_NEAR_FACTOR;
    coarse.far = INFINITY;
    coarse.needs_background = true;
    coarse.density = fmax(full->density / OSW_NEAR_FACTOR, fmin(full->density, LEAST_DENSITY));
    const double cells = coarse.baseline * coarse.density / coarse.near;
    coarse.steps = osw_round_up((int32_t)fmin(cells + 1, OSW_MAX_STEPS), OSW_GROUP);
    return coarse;
}

osw_status osw_near_search_create(osw_arena *arena, const osw_array *array, const osw_sweep *full,
                                  osw_near_search *search) {
    const osw_level *cells = &full->levels[0];
    const osw_sweep_settings settings = coarse_settings(&cells->settings);
    OSW_TRY(osw_sweep_create(arena, array, &settings, cells, &search->coarse));
    search->coarse.grade.rule = COARSE_EVIDENCE;
    const osw_level *coarse = &search->coarse.levels[0];
    search->verify = osw_sweep_verifier(arena, array, &search->coarse, search->coarse.surfels);
    search->verify.strict = true;
    const double far = osw_far_nearness(&cells->settings);
    search->isolate = (osw_isolate_args){
        .extent = coarse->extent,
        .layout = coarse->layout,
        .jump = search->verify.jump,
        .beyond = (int32_t)((far - osw_resolvable_nearness(&cells->settings)) / OSW_NEAR_FACTOR),
        .far = (int32_t)far,
        .coarse = search->verify.surfels,
        .near = osw_level_plane(arena, coarse, sizeof(int32_t))};
    search->adopt = (osw_adopt_args){.extent = cells->extent,
                                     .layout = cells->layout,
                                     .grids = cells->device_grids,
                                     .coarse_layout = coarse->layout,
                                     .coarse_grids = coarse->device_grids,
                                     .near = search->isolate.near,
                                     .graded = full->surfels,
                                     .surfels = osw_level_plane(arena, cells, sizeof(int32_t))};
    search->branch = osw_arena_branch(arena);
    return arena->status;
}

void osw_near_search_run(const osw_near_search *search, const osw_sweep *full, osw_queue *queue,
                         const osw_exposed_pictures *input) {
    osw_sweep_expose(full, queue, input);

    void *const callers = osw_queue_fork(queue, search->branch);
    osw_sweep_solve(&search->coarse, queue, input);
    osw_verify_args verify = search->verify;
    verify.optics = input->optics;
    OSW_LAUNCH(queue, verify, &verify);
    OSW_LAUNCH(queue, isolate, &search->isolate);
    osw_queue_resume(queue, search->branch, callers);

    osw_sweep_solve(full, queue, input);
    osw_queue_join(queue, search->branch);
    OSW_LAUNCH(queue, adopt, &search->adopt);
}
