/* The public calls that fit a plan's options to a pair of images. */
#include "base/range.h"
#include "stereo/canvas.h"
#include "stereo/greys.h"
#include "stereo/offset.h"
#include "stereo/range.h"

/* Settles the search's options for the default range, and brings the frame to the device. */
static osw_status take_frame(osw_range_search *s, osw_arena *arena, const osw_image *images,
                             const osw_image *masks) {
    s->options.min_disparity = s->options.disparities = 0;
    s->options.near_distance = 0;
    osw_canvas canvas;
    OSW_TRY(osw_pair_survey(&s->options, &s->pair, s->error));
    OSW_TRY(osw_canvas_settle(&s->pair, 1, &s->options, &canvas, s->error));
    const osw_intake intake = osw_intake_create(arena, &s->pair, &s->options);
    OSW_TRY(arena->status);
    OSW_TRY(osw_intake_check(&intake, images, masks, s->error));
    osw_queue queue = osw_queue_begin(s->context, NULL, s->error);
    s->raw = osw_intake_stage(&intake, &queue, images, masks);
    osw_queue_wait(&queue);
    return osw_queue_end(&queue);
}

static osw_picture fetch(osw_arena *arena, osw_queue *queue, osw_picture picture) {
    if (picture.data == NULL || !osw_context_is_gpu(arena->context)) {
        return picture;
    }
    const osw_image resident = {.data = picture.data,
                                .stride = picture.stride,
                                .width = picture.width,
                                .height = picture.height,
                                .channels = 1,
                                .memory = OSW_DEVICE};
    osw_image copy = resident;
    copy.data = osw_arena_host(arena, picture.height, picture.width);
    copy.stride = picture.width;
    copy.memory = OSW_HOST;
    if (copy.data != NULL) {
        osw_queue_copy(queue, &resident, &copy);
    }
    return (osw_picture){copy.data, picture.width, picture.width, picture.height};
}

/* The search goes on with the greys, which are quicker to reduce, and with the offset found. */
static osw_status find_offset(osw_range_search *s, osw_arena *arena, bool *measured) {
    const osw_greys greys = osw_greys_create(arena, &s->options);
    OSW_TRY(arena->status);
    osw_queue queue = osw_queue_begin(s->context, NULL, s->error);
    const osw_pair_frame frame = osw_greys_run(&greys, &queue, &s->raw);
    osw_pair_frame on_host;
    for (int32_t i = 0; i < 2; i++) {
        on_host.images[i] = fetch(arena, &queue, frame.images[i]);
        on_host.masks[i] = fetch(arena, &queue, frame.masks[i]);
    }
    osw_queue_wait(&queue);
    OSW_TRY(osw_queue_end(&queue));
    OSW_TRY(arena->status);
    s->raw = frame;
    s->options.channels = 1;
    s->options.type = OSW_U8;
    return osw_measure_offset(arena, &on_host, s->pair.vertical_offset, measured);
}

/* Sets the range if that is left open, to the default if none is found. */
static osw_status fit(osw_arena *arena, osw_stereo_options *options, bool align,
                      const osw_image *images, const osw_image *masks, bool *fitted) {
    osw_range_search s = {.context = arena->context, .options = *options, .error = arena->error};
    OSW_TRY(take_frame(&s, arena, images, masks));
    *fitted = true;
    if (align && options->rig == NULL) {
        OSW_TRY(find_offset(&s, arena, fitted));
        for (int32_t k = 0; k < 3; k++) {
            options->vertical_offset[k] = s.pair.vertical_offset[k];
        }
    }
    if (options->disparities == 0 && options->near_distance == 0) {
        osw_interval range = {s.options.min_disparity,
                              s.options.min_disparity + s.options.disparities - 1.0};
        OSW_TRY(osw_find_range(&s, &range, fitted));
        options->min_disparity = (int32_t)range.low;
        options->disparities = (int32_t)osw_interval_length(range) + 1;
        options->extend_range = options->extend_range != 0 ? options->extend_range : 1;
    }
    return OSW_OK;
}

osw_status osw_stereo_find_range(osw_context *context, const osw_stereo_options *options,
                                 const osw_image *images, const osw_image *masks,
                                 int32_t *min_disparity, int32_t *disparities, osw_error *error) {
    if (context == NULL || options == NULL || min_disparity == NULL || disparities == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stereo_find_range needs a context, options and places for the range");
    }
    osw_stereo_options chosen;
    OSW_TRY(osw_read_struct(options, &chosen, sizeof chosen, "osw_stereo_options", error));
    chosen.disparities = 0;
    chosen.near_distance = 0;
    osw_arena arena = {.context = context, .error = error};
    bool found = false;
    const osw_status status = fit(&arena, &chosen, false, images, masks, &found);
    osw_arena_release(&arena);
    if (status == OSW_OK) {
        *min_disparity = chosen.min_disparity;
        *disparities = chosen.disparities;
    }
    return status;
}

osw_status osw_stereo_fit(osw_context *context, osw_stereo_options *options, int32_t align,
                          const osw_image *images, const osw_image *masks, int32_t *fitted,
                          osw_error *error) {
    if (context == NULL || options == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_stereo_fit needs a context and options");
    }
    OSW_TRY(osw_check_range("the alignment switch", align, OSW_OFF, 1, error));
    osw_stereo_options chosen;
    OSW_TRY(osw_read_struct(options, &chosen, sizeof chosen, "osw_stereo_options", error));
    osw_arena arena = {.context = context, .error = error};
    bool found = false;
    const osw_status status = fit(&arena, &chosen, align > 0, images, masks, &found);
    osw_arena_release(&arena);
    OSW_TRY(status);
    if (fitted != NULL) {
        *fitted = found;
    }
    return found ? osw_write_struct(options, &chosen, sizeof chosen, "osw_stereo_options", error)
                 : OSW_OK;
}
