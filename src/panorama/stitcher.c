/* Creating and changing a stitcher. */
#include "panorama/stitcher.h"

#include "base/memory.h"
#include "base/range.h"
#include "device/staging.h"

#include <stdio.h>
#include <string.h>

/* About one in sixty of the distances above it is over a quarter off, on real rigs. */
static const double DEFAULT_MIN_CONFIDENCE = 0.45;

static osw_status check_options(const osw_stitch_options *options, osw_error *error) {
    OSW_TRY(osw_check_panorama(options->width, options->channels, options->type, error));
    if (!(options->depth_scale >= 0 && options->depth_scale <= 1)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the depth scale is %g, but must lie between 0 and 1",
                        options->depth_scale);
    }
    OSW_TRY(osw_check_range("the method", (int32_t)options->method, 0, OSW_SWEEP_PYRAMID, error));
    OSW_TRY(osw_check_range("the quality", (int32_t)options->quality, 0, OSW_QUALITY_BEST, error));
    OSW_TRY(osw_check_range("the number of steps", options->steps, 0, OSW_MAX_STEPS, error));
    OSW_TRY(osw_check_range("the number of cameras per direction", options->cameras_per_direction,
                            0, OSW_CAMERAS, error));
    OSW_TRY(osw_check_metres("the near limit", options->near_distance, false, error));
    OSW_TRY(osw_check_metres("the far limit", options->far_distance, true, error));
    OSW_TRY(osw_check_metres("the radius", options->radius, true, error));
    OSW_TRY(osw_check_range("the fill switch", options->fill, -1, 1, error));
    OSW_TRY(osw_check_confidence(options->min_confidence, error));
    if (options->reserved != 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stitch_options.reserved must be zero");
    }
    if (options->far_distance > 0 && options->near_distance >= options->far_distance) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the near limit (%g m) must be less than the far limit (%g m)",
                        options->near_distance, options->far_distance);
    }
    return options->viewpoint ? osw_pose_check(options->viewpoint, "the viewpoint", error) : OSW_OK;
}

static void destroy_plan(osw_stitch_plan *plan) {
    if (plan != NULL) {
        osw_arena_release(&plan->arena);
        osw_free(plan);
    }
}

static osw_status plan_sweep(const osw_stitcher *stitcher, const osw_survey *survey,
                             osw_stitch_plan *plan) {
    const osw_sweep_settings settings = osw_choose_sweep_settings(&stitcher->options, survey);
    OSW_TRY(osw_sweep_create(&plan->arena, &plan->array, &settings, NULL, &plan->sweep));
    OSW_TRY(osw_near_search_create(&plan->arena, &plan->array, &plan->sweep, &plan->near_search));
    plan->surfels = plan->near_search.adopt.surfels;
    const osw_extent cells = plan->sweep.levels[0].extent;
    size_t largest = (size_t)cells.width * cells.height;
    for (int32_t i = 0; i < plan->array.count; i++) {
        const size_t pixels =
            (size_t)stitcher->feed.inputs[i].width * stitcher->feed.inputs[i].height;
        largest = pixels > largest ? pixels : largest;
    }
    plan->map_staging[0] = osw_staging_create(&plan->arena, largest * sizeof(float));
    plan->map_staging[1] = osw_staging_create(&plan->arena, largest);
    return plan->arena.status;
}

static osw_status fill_plan(const osw_stitcher *stitcher, osw_stitch_plan *plan) {
    double radius = stitcher->options.radius;
    osw_survey survey;
    OSW_TRY(osw_survey_rig(&plan->array, &survey, plan->arena.error));
    plan->monitor_work = osw_arena_branch(&plan->arena);
    OSW_TRY(osw_monitor_create(&plan->arena, &plan->array, &plan->monitor));
    plan->sweeps = radius == 0 && survey.baseline > 0;
    if (plan->sweeps) {
        OSW_TRY(plan_sweep(stitcher, &survey, plan));
    } else if (radius == 0) {
        radius = NAN;
        plan->note = survey.overlapping
                         ? "no distance: the cameras that overlap share one position, so there is "
                           "no baseline; give each camera its position in metres, or pass "
                           "--lens-spacing M for back-to-back lenses"
                         : "no distance: no two cameras' views overlap; check their rotations";
    }
    const osw_sweep *sweep = plan->sweeps ? &plan->sweep : NULL;
    osw_fusion *fusion = &plan->fusion;
    OSW_TRY(osw_fusion_create(&plan->arena, &plan->array, sweep, plan->surfels, &stitcher->options,
                              radius, fusion));
    if (stitcher->near_given) {
        fusion->render.too_near = OSW_NEAR;
    }
    osw_fusion_look_from(fusion, &plan->array, &stitcher->viewpoint);
    return osw_meter_create(&plan->arena, &plan->array, &survey, sweep ? &sweep->levels[0] : NULL,
                            fusion->near, sweep ? fusion->far : OSW_NEAR, &plan->meter);
}

static osw_status create_history(osw_stitch_plan *plan) {
    if (plan->sweeps && plan->history.memory == NULL) {
        const osw_level *cells = &plan->sweep.levels[0];
        plan->history = osw_history_create(&plan->arena, cells->extent.width,
                                           cells->extent.layers * cells->layout.rows,
                                           OSW_STEADY_SURFELS, plan->fusion.render.jump);
    }
    if (plan->exposures == NULL) {
        plan->exposures =
            osw_arena_device(&plan->arena, OSW_REMEMBERED_FRAMES, sizeof(osw_exposure));
    }
    return plan->arena.status;
}

/* Replaces the stitcher's plan only if the new one is whole. */
static osw_status plan_for(osw_stitcher *stitcher, const osw_pose *poses, int32_t count,
                           osw_error *error) {
    osw_stitch_plan *plan = osw_allocate(1, sizeof *plan);
    if (plan == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "out of memory for a stitcher");
    }
    plan->arena = (osw_arena){.context = stitcher->arena.context, .error = error};
    plan->array.count = count;
    plan->array.cameras = stitcher->feed.cameras;
    memcpy(plan->array.poses, poses, count * sizeof *poses);
    osw_status status = fill_plan(stitcher, plan);
    if (status == OSW_OK && stitcher->temporal) {
        status = create_history(plan);
    }
    plan->arena.error = NULL;
    if (status != OSW_OK) {
        destroy_plan(plan);
        return status;
    }
    destroy_plan(stitcher->plan);
    stitcher->plan = plan;
    if (plan->sweeps) {
        stitcher->options.near_distance = plan->sweep.levels[0].settings.near;
        stitcher->options.steps = plan->sweep.levels[0].settings.steps;
    }
    return OSW_OK;
}

static osw_status prepare_outputs(osw_stitcher *stitcher) {
    osw_arena *arena = &stitcher->arena;
    const size_t pixel_bytes = osw_pixel_bytes(stitcher->feed.format);
    const size_t pixels = (size_t)stitcher->options.width * stitcher->options.width / 2;
    stitcher->output_staging[0] = osw_staging_create(arena, pixels * pixel_bytes);
    stitcher->output_staging[1] = osw_staging_create(arena, pixels * sizeof(float));
    stitcher->output_staging[2] = osw_staging_create(arena, pixels);
    return arena->status;
}

static osw_status set_up(osw_stitcher *stitcher, const osw_rig *rig, osw_error *error) {
    osw_stitch_options *options = &stitcher->options;
    if (options->viewpoint != NULL) {
        stitcher->viewpoint = *options->viewpoint;
        options->viewpoint = NULL;
    } else {
        OSW_TRY(osw_rig_viewpoint(rig, OSW_AXES_LEVEL, &stitcher->viewpoint, error));
    }
    OSW_TRY(osw_feed_create(&stitcher->arena, rig, options->width, options->channels, options->type,
                            &stitcher->feed));
    OSW_TRY(prepare_outputs(stitcher));
    osw_pose poses[OSW_CAMERAS];
    for (int32_t i = 0; i < rig->count; i++) {
        poses[i] = rig->cameras[i].camera.pose;
    }
    return plan_for(stitcher, poses, rig->count, error);
}

osw_status osw_stitcher_create(osw_context *context, const osw_rig *rig,
                               const osw_stitch_options *options, osw_stitcher **stitcher,
                               osw_error *error) {
    if (stitcher != NULL) {
        *stitcher = NULL;
    }
    if (context == NULL || rig == NULL || stitcher == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stitcher_create needs a context, a rig and a place for the result");
    }
    osw_stitch_options chosen;
    OSW_TRY(osw_read_struct(options, &chosen, sizeof chosen, "osw_stitch_options", error));
    chosen.width = chosen.width != 0 ? chosen.width : OSW_DEFAULT_PANORAMA_WIDTH;
    chosen.channels = chosen.channels != 0 ? chosen.channels : 3;
    OSW_TRY(check_options(&chosen, error));
    chosen.min_confidence =
        chosen.min_confidence != 0 ? fmax(chosen.min_confidence, 0) : DEFAULT_MIN_CONFIDENCE;
    OSW_TRY(osw_check_fed_rig(rig, 2, "stitching", error));

    osw_stitcher *created = osw_allocate(1, sizeof *created);
    if (created == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "out of memory for a stitcher");
    }
    created->arena = (osw_arena){.context = context, .error = error};
    created->options = chosen;
    created->near_given = chosen.near_distance > 0;
    const osw_status status = set_up(created, rig, error);
    created->arena.error = NULL;
    if (status != OSW_OK) {
        osw_stitcher_destroy(created);
        return status;
    }
    *stitcher = created;
    return OSW_OK;
}

void osw_stitcher_destroy(osw_stitcher *stitcher) {
    if (stitcher != NULL) {
        destroy_plan(stitcher->plan);
        osw_arena_release(&stitcher->arena);
        osw_free(stitcher);
    }
}

osw_status osw_stitcher_describe(const osw_stitcher *stitcher, osw_stitch_info *info,
                                 osw_error *error) {
    if (stitcher == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stitcher_describe needs a stitcher");
    }
    const osw_stitch_plan *plan = stitcher->plan;
    osw_stitch_info described = {.width = stitcher->options.width,
                                 .height = stitcher->options.width / 2,
                                 .near_distance = plan->fusion.near,
                                 .far_distance = plan->fusion.near,
                                 .viewpoint = stitcher->viewpoint,
                                 .min_confidence = stitcher->options.min_confidence};
    if (plan->sweeps) {
        const osw_sweep_settings *settings = &plan->sweep.levels[0].settings;
        described.steps = settings->steps;
        described.cameras_per_direction = settings->cameras_per_direction;
        described.far_distance = settings->far;
        described.depth_scale = 2 * OSW_PI * settings->density / described.width;
    }
    snprintf(described.note, sizeof described.note, "%s", plan->note ? plan->note : "");
    return osw_write_struct(info, &described, sizeof described, "osw_stitch_info", error);
}

osw_status osw_stitcher_set_viewpoint(osw_stitcher *stitcher, const osw_pose *viewpoint,
                                      osw_error *error) {
    if (stitcher == NULL || viewpoint == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stitcher_set_viewpoint needs a stitcher and a viewpoint");
    }
    OSW_TRY(osw_pose_check(viewpoint, "the viewpoint", error));
    stitcher->viewpoint = *viewpoint;
    osw_fusion_look_from(&stitcher->plan->fusion, &stitcher->plan->array, viewpoint);
    return OSW_OK;
}

osw_status osw_stitcher_set_poses(osw_stitcher *stitcher, const osw_pose *poses, void *stream,
                                  osw_error *error) {
    if (stitcher == NULL || poses == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stitcher_set_poses needs a stitcher and a pose for each camera");
    }
    for (int32_t i = 0; i < stitcher->plan->array.count; i++) {
        char name[32];
        snprintf(name, sizeof name, "camera %d", i);
        OSW_TRY(osw_pose_check(&poses[i], name, error));
    }
    OSW_TRY(osw_context_wait(stitcher->arena.context, stream, error));
    return plan_for(stitcher, poses, stitcher->plan->array.count, error);
}

osw_status osw_stitcher_set_temporal(osw_stitcher *stitcher, int32_t on, void *stream,
                                     osw_error *error) {
    if (stitcher == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stitcher_set_temporal needs a stitcher");
    }
    osw_stitch_plan *plan = stitcher->plan;
    stitcher->temporal = false;
    osw_arena_reopen(&plan->arena, error);
    const osw_status status = on > 0 ? create_history(plan) : OSW_OK;
    plan->arena.error = NULL;
    OSW_TRY(status);
    osw_queue queue = osw_queue_begin(stitcher->arena.context, stream, error);
    osw_monitor_forget(&plan->monitor, &queue);
    if (on > 0) {
        osw_history_forget(&plan->history, &queue);
        osw_queue_fill(&queue, plan->exposures, 0, OSW_REMEMBERED_FRAMES * sizeof(osw_exposure));
    }
    OSW_TRY(osw_queue_end(&queue));
    stitcher->temporal = on > 0;
    return OSW_OK;
}

osw_status osw_stitcher_set_late(osw_stitcher *stitcher, uint32_t cameras, osw_error *error) {
    if (stitcher == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stitcher_set_late needs a stitcher");
    }
    OSW_TRY(osw_check_late(cameras, stitcher->feed.count, error));
    stitcher->late = cameras;
    return OSW_OK;
}
