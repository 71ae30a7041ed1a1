/* The public plan: intake, rectifier, matcher, and the way back. */
#include "base/error.h"
#include "base/image.h"
#include "base/memory.h"
#include "device/staging.h"
#include "stereo/matcher.h"
#include "stereo/rectifier.h"
#include "stereo/way_back.h"

enum { DISPARITY, CONFIDENCE, DEPTH, DISTANCE, OUTPUTS };

static const struct {
    const char *name;
    osw_type type;
} output_kinds[OUTPUTS] = {{"the disparity", OSW_F32},
                           {"the confidence", OSW_U8},
                           {"the depth", OSW_F32},
                           {"the distance", OSW_F32}};

struct osw_stereo {
    osw_arena arena;
    osw_stereo_options options; /* settled, with the size of the results */
    osw_stereo_info info;
    osw_intake intake;
    osw_rectifier rectifier;
    osw_matcher *matcher;
    osw_way_back way_back;
    void *output_staging[OUTPUTS];
    uint32_t late;
    osw_image states; /* on the device */
};

static osw_stereo_info summarise(const osw_pair *pair, const osw_canvas *canvas,
                                 const osw_stereo_options *options) {
    osw_stereo_info info = {.rectification = pair->form,
                            .rectified_width = canvas->width,
                            .rectified_height = canvas->height,
                            .options = options};
    if (pair->rig != NULL) {
        info.focal_length = pair->focal;
        info.baseline = pair->baseline;
        info.near_depth = osw_pair_depth(pair, options->min_disparity + options->disparities - 1.0);
        info.far_depth = osw_pair_depth(pair, options->min_disparity);
    }
    return info;
}

static osw_status set_up(osw_stereo *stereo, osw_stereo_options options, osw_error *error) {
    osw_arena *arena = &stereo->arena;
    osw_pair pair;
    osw_canvas canvas;
    OSW_TRY(osw_pair_survey(&options, &pair, error));
    OSW_TRY(osw_canvas_settle(&pair, 1, &options, &canvas, error));
    stereo->options = options;
    stereo->info = summarise(&pair, &canvas, &stereo->options);

    stereo->intake = osw_intake_create(arena, &pair, &options);
    const size_t pixels = (size_t)stereo->options.width * stereo->options.height;
    for (int32_t k = 0; k < (pair.rig != NULL ? OUTPUTS : DEPTH); k++) {
        stereo->output_staging[k] =
            osw_staging_create(arena, pixels * osw_type_size(output_kinds[k].type));
    }
    stereo->states =
        (osw_image){.data = osw_arena_device(arena, 2, 1),
                    .stride = 2,
                    .width = 2,
                    .height = 1,
                    .channels = 1,
                    .memory = osw_context_is_gpu(arena->context) ? OSW_DEVICE : OSW_HOST};
    OSW_TRY(osw_rectifier_create(arena, &pair, &canvas, &options, &stereo->rectifier));
    OSW_TRY(osw_way_back_create(arena, &pair, &canvas, &options, &stereo->way_back));
    /* Last, since it takes what is left of the memory limit. */
    const osw_stereo_options matching = osw_canvas_options(&canvas, options);
    return osw_matcher_create(arena, &matching, &stereo->matcher);
}

osw_status osw_stereo_create(osw_context *context, const osw_stereo_options *options,
                             osw_stereo **stereo, osw_error *error) {
    if (stereo != NULL) {
        *stereo = NULL;
    }
    if (context == NULL || options == NULL || stereo == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stereo_create needs a context, options and a place for the result");
    }
    osw_stereo_options chosen;
    OSW_TRY(osw_read_struct(options, &chosen, sizeof chosen, "osw_stereo_options", error));
    osw_stereo *created = osw_allocate(1, sizeof *created);
    if (created == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "out of memory for a stereo plan");
    }
    created->arena = (osw_arena){.context = context, .error = error};
    const osw_status status = set_up(created, chosen, error);
    created->arena.error = NULL;
    if (status != OSW_OK) {
        osw_stereo_destroy(created);
        return status;
    }
    *stereo = created;
    return OSW_OK;
}

void osw_stereo_destroy(osw_stereo *stereo) {
    if (stereo != NULL) {
        osw_arena_release(&stereo->arena);
        osw_free(stereo);
    }
}

const osw_intake *osw_stereo_intake(const osw_stereo *stereo) { return &stereo->intake; }

osw_status osw_stereo_describe(const osw_stereo *stereo, osw_stereo_info *info, osw_error *error) {
    if (stereo == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stereo_describe needs a plan");
    }
    return osw_write_struct(info, &stereo->info, sizeof stereo->info, "osw_stereo_info", error);
}

osw_status osw_stereo_set_temporal(osw_stereo *stereo, int32_t on, void *stream, osw_error *error) {
    if (stereo == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stereo_set_temporal needs a plan");
    }
    osw_arena_reopen(&stereo->arena, error);
    const osw_status status =
        osw_matcher_set_temporal(stereo->matcher, &stereo->arena, on > 0, stream);
    stereo->arena.error = NULL;
    return status;
}

osw_status osw_stereo_set_late(osw_stereo *stereo, uint32_t cameras, osw_error *error) {
    if (stereo == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stereo_set_late needs a plan");
    }
    if (cameras > 3) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the late cameras are 0x%x, but a pair has only bits 0 and 1", cameras);
    }
    stereo->late = cameras;
    return OSW_OK;
}

static osw_status read_outputs(const osw_stereo *stereo, const osw_stereo_outputs *theirs,
                               osw_image outputs[OUTPUTS], osw_image *states, osw_error *error) {
    if (theirs == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the outputs are missing");
    }
    osw_stereo_outputs given;
    OSW_TRY(osw_read_struct(theirs, &given, sizeof given, "osw_stereo_outputs", error));
    if (given.reserved != 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stereo_outputs.reserved must be zero");
    }
    if ((osw_image_given(&given.depth) || osw_image_given(&given.distance)) &&
        !stereo->intake.has_rig) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s needs a rig in the options; without one, ask for disparity",
                        osw_image_given(&given.depth) ? "depth" : "distance");
    }
    outputs[DISPARITY] = given.disparity;
    outputs[CONFIDENCE] = given.confidence;
    outputs[DEPTH] = given.depth;
    outputs[DISTANCE] = given.distance;
    *states = given.states;
    if (osw_image_given(states)) {
        OSW_TRY(osw_staging_check(stereo->arena.context, states, "the cameras' states", 2, 1, 1,
                                  OSW_U8, error));
    }
    for (int32_t k = 0; k < OUTPUTS; k++) {
        if (osw_image_given(&outputs[k])) {
            OSW_TRY(osw_staging_check(stereo->arena.context, &outputs[k], output_kinds[k].name,
                                      stereo->options.width, stereo->options.height, 1,
                                      output_kinds[k].type, error));
        }
    }
    return OSW_OK;
}

osw_status osw_stereo_run(osw_stereo *stereo, const osw_image *images, const osw_image *masks,
                          const osw_stereo_outputs *outputs, void *stream, osw_error *error) {
    if (stereo == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stereo_run needs a plan");
    }
    osw_image given[OUTPUTS];
    osw_image states;
    OSW_TRY(osw_intake_check(&stereo->intake, images, masks, error));
    OSW_TRY(read_outputs(stereo, outputs, given, &states, error));
    void *const *staging = stereo->output_staging;
    const osw_pair_results wanted = {osw_stage_output(&given[DISPARITY], staging[DISPARITY]),
                                     osw_stage_output(&given[CONFIDENCE], staging[CONFIDENCE]),
                                     osw_stage_output(&given[DEPTH], staging[DEPTH]),
                                     osw_stage_output(&given[DISTANCE], staging[DISTANCE])};
    const osw_pair_results matched = osw_way_back_start(&stereo->way_back, &wanted);

    osw_queue queue = osw_queue_begin(stereo->arena.context, stream, error);
    const osw_pair_frame raw = osw_intake_stage(&stereo->intake, &queue, images, masks);
    const osw_pair_frame frame = osw_rectifier_run(&stereo->rectifier, &queue, &raw);
    osw_matcher_run(stereo->matcher, &queue, frame.images, frame.masks, matched.disparity,
                    matched.confidence);
    osw_way_back_run(&stereo->way_back, &queue, raw.masks[0], &wanted);
    for (int32_t k = 0; k < OUTPUTS; k++) {
        osw_deliver_output(&queue, &given[k], staging[k]);
    }
    for (int32_t i = 0; i < 2 && osw_image_given(&states); i++) {
        osw_queue_fill(&queue, (uint8_t *)stereo->states.data + i,
                       stereo->late >> i & 1 ? OSW_CAMERA_LATE : OSW_CAMERA_OK, 1);
    }
    if (osw_image_given(&states)) {
        osw_queue_copy(&queue, &stereo->states, &states);
    }
    return osw_queue_end(&queue);
}
