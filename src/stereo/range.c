/* Finding a pair's range: a very coarse look over all that is plausible, then a finer one round
 * what that found, for the thin and the small. */
#include "base/range.h"
#include "stereo/matcher.h"
#include "stereo/planes.h"
#include "stereo/rectifier.h"

enum {
    FIRST_LOOK_PIXELS = 12000,
    MIN_SIDE = 24, /* of a reduced image */
    MAX_COARSENESS = 128,
    MIN_CONFIDENCE = 64,
    SPECKLE_SIZE = 20,
    RANGE_STEP = 16
};

/* Shares of the pixels: fewer confident matches say nothing, and of those that there are, so many
 * at either end may be wrong. */
#define LEAST_MATCHED 0.01
#define OUTLIERS 0.002

/* Shares of the extent found that are added at either end: to look again, and to the result. */
#define SEARCH_MARGIN 0.5
#define RESULT_MARGIN 0.08

/* The second look reaches this share of the width nearer, for what the first was too coarse for. */
#define NEAR_REACH 0.125

typedef struct search {
    osw_context *context;
    osw_pair pair;
    osw_stereo_options options; /* settled for the default range */
    osw_pair_frame raw;
    osw_error *error;
} search;

/* One look's results, on the host. */
typedef struct sample {
    osw_image disparity;
    osw_image confidence;
} sample;

static osw_image as_image(const osw_arena *arena, osw_picture plane, osw_type type) {
    return (osw_image){.data = plane.data,
                       .stride = plane.stride,
                       .width = plane.width,
                       .height = plane.height,
                       .channels = 1,
                       .type = type,
                       .memory = osw_context_is_gpu(arena->context) ? OSW_DEVICE : OSW_HOST};
}

static osw_image host_twin(osw_arena *arena, osw_image image) {
    image.data = osw_arena_host(arena, image.height, image.stride);
    image.memory = OSW_HOST;
    return image;
}

static osw_status match_reduced(const search *s, osw_arena *arena, const osw_canvas *canvas,
                                const osw_stereo_options *options, sample *found) {
    osw_rectifier rectifier;
    osw_matcher *matcher;
    OSW_TRY(osw_rectifier_create(arena, &s->pair, canvas, options, &rectifier));
    OSW_TRY(osw_matcher_create(arena, options, &matcher));
    const osw_picture disparity =
        osw_plane_create(arena, canvas->width, canvas->height, sizeof(float));
    const osw_picture confidence = osw_plane_create(arena, canvas->width, canvas->height, 1);
    const sample resident = {as_image(arena, disparity, OSW_F32),
                             as_image(arena, confidence, OSW_U8)};
    found->disparity = host_twin(arena, resident.disparity);
    found->confidence = host_twin(arena, resident.confidence);
    OSW_TRY(arena->status);

    osw_queue queue = osw_queue_begin(s->context, NULL, s->error);
    const osw_pair_frame frame = osw_rectifier_run(&rectifier, &queue, &s->raw);
    osw_matcher_run(matcher, &queue, frame.images, frame.masks, disparity, confidence);
    osw_queue_copy(&queue, &resident.disparity, &found->disparity);
    osw_queue_copy(&queue, &resident.confidence, &found->confidence);
    osw_queue_wait(&queue);
    return osw_queue_end(&queue);
}

/* In the sample's own pixels. False if too little was matched. */
static bool robust_extent(const sample *found, const osw_stereo_options *options,
                          osw_interval *extent) {
    const float *disparities = found->disparity.data;
    const uint8_t *confidences = found->confidence.data;
    const int32_t pixels = options->width * options->height;
    const int32_t last = options->disparities - 1;
    int32_t counts[OSW_MAX_DISPARITIES] = {0};
    int32_t total = 0;
    for (int32_t i = 0; i < pixels; i++) {
        if (confidences[i] >= MIN_CONFIDENCE) {
            counts[osw_clamp((int32_t)lroundf(disparities[i]) - options->min_disparity, 0, last)]++;
            total++;
        }
    }
    if (total <= LEAST_MATCHED * pixels) {
        return false;
    }
    int32_t low = 0;
    int32_t high = last;
    for (int32_t passed = counts[low]; passed <= OUTLIERS * total;) {
        passed += counts[++low];
    }
    for (int32_t passed = counts[high]; passed <= OUTLIERS * total;) {
        passed += counts[--high];
    }
    *extent = (osw_interval){options->min_disparity + low, options->min_disparity + high};
    return true;
}

/* Both intervals are in full-sized pixels. `extent` stays as it is if nothing is found. */
static osw_status look(const search *s, int32_t coarseness, osw_interval range,
                       osw_interval *extent) {
    const double low = floor(range.low / coarseness);
    const double count = ceil(range.high / coarseness) - low + 1;
    const double excess = fmax(count - OSW_MAX_DISPARITIES, 0);
    osw_stereo_options options = {
        .size = sizeof options,
        .channels = s->options.channels,
        .type = s->options.type,
        .quality = OSW_QUALITY_FAST,
        .paths = 4,
        .min_disparity = (int32_t)fmin(low + excess, fmax(low, -OSW_MAX_DISPARITIES / 2.0)),
        .disparities = (int32_t)(count - excess),
        .left_right = 1,
        .speckle_size = SPECKLE_SIZE};
    osw_canvas canvas;
    if (osw_canvas_settle(&s->pair, coarseness, &options, &canvas, NULL) != OSW_OK) {
        return OSW_OK; /* too small to be matched in this way */
    }
    osw_arena arena = {.context = s->context, .error = s->error};
    options = osw_canvas_options(&canvas, options);
    sample found;
    osw_interval coarse;
    const osw_status status = match_reduced(s, &arena, &canvas, &options, &found);
    if (status == OSW_OK && robust_extent(&found, &options, &coarse)) {
        *extent = (osw_interval){(coarse.low + canvas.shift) * coarseness,
                                 (coarse.high + canvas.shift) * coarseness};
    }
    osw_arena_release(&arena);
    return status;
}

static osw_interval widened(osw_interval extent, double share, double pixels, osw_interval limits) {
    const double margin = share * osw_interval_length(extent) + pixels;
    const osw_interval wide = {floor(extent.low - margin), ceil(extent.high + margin)};
    return (osw_interval){fmin(fmax(wide.low, limits.low), limits.high),
                          fmax(fmin(wide.high, limits.high), limits.low)};
}

/* `range` stays as it is if nothing is found. */
static osw_status find(const search *s, osw_interval *range, bool *found) {
    const int32_t width = s->options.width;
    const int32_t height = s->options.height;
    const int32_t wanted = (int32_t)ceil(sqrt((double)width * height / FIRST_LOOK_PIXELS));
    const int32_t coarse =
        osw_clamp(osw_min(wanted, osw_min(width, height) / MIN_SIDE), 1, MAX_COARSENESS);
    const int32_t fine = (coarse + 1) / 2;
    const osw_interval plausible = osw_plausible_disparities(&s->pair);

    osw_interval extent = {NAN, NAN};
    OSW_TRY(look(s, coarse, plausible, &extent));
    if (fine < coarse) {
        /* Texture that is too fine for the first look may show in the second. */
        osw_interval around = plausible;
        if (!isnan(extent.low)) {
            around = widened(extent, SEARCH_MARGIN, 4 * coarse, plausible);
            around.high = fmin(fmax(around.high, extent.high + NEAR_REACH * width), plausible.high);
        }
        OSW_TRY(look(s, fine, around, &extent));
    }
    *found = !isnan(extent.low);
    if (*found) {
        *range = widened(extent, RESULT_MARGIN, fine + 2, plausible);
        /* The matcher works in whole steps anyway, so the rest is more margin for near things. */
        const double count = ceil((osw_interval_length(*range) + 1) / RANGE_STEP) * RANGE_STEP;
        range->high = fmin(range->low + fmin(count, OSW_MAX_DISPARITIES) - 1, plausible.high);
    }
    return OSW_OK;
}

static osw_status take_frame(search *s, osw_arena *arena, const osw_image *images,
                             const osw_image *masks) {
    const osw_intake intake = osw_intake_create(arena, &s->pair, &s->options);
    OSW_TRY(arena->status);
    OSW_TRY(osw_intake_check(&intake, images, masks, s->error));
    osw_queue queue = osw_queue_begin(s->context, NULL, s->error);
    s->raw = osw_intake_stage(&intake, &queue, images, masks);
    osw_queue_wait(&queue);
    return osw_queue_end(&queue);
}

/* Gives the default range if nothing is found. */
static osw_status find_range(search *s, const osw_image *images, const osw_image *masks,
                             int32_t *min_disparity, int32_t *disparities, bool *found) {
    s->options.min_disparity = s->options.disparities = 0;
    s->options.near_distance = 0;
    osw_canvas canvas;
    OSW_TRY(osw_pair_survey(&s->options, &s->pair, s->error));
    OSW_TRY(osw_canvas_settle(&s->pair, 1, &s->options, &canvas, s->error));

    osw_interval range = {s->options.min_disparity,
                          s->options.min_disparity + s->options.disparities - 1.0};
    osw_arena arena = {.context = s->context, .error = s->error};
    osw_status status = take_frame(s, &arena, images, masks);
    if (status == OSW_OK) {
        status = find(s, &range, found);
    }
    osw_arena_release(&arena);
    if (status == OSW_OK) {
        *min_disparity = (int32_t)range.low;
        *disparities = (int32_t)osw_interval_length(range) + 1;
    }
    return status;
}

osw_status osw_stereo_find_range(osw_context *context, const osw_stereo_options *options,
                                 const osw_image *images, const osw_image *masks,
                                 int32_t *min_disparity, int32_t *disparities, osw_error *error) {
    if (context == NULL || options == NULL || min_disparity == NULL || disparities == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stereo_find_range needs a context, options and places for the range");
    }
    search s = {.context = context, .error = error};
    OSW_TRY(osw_read_struct(options, &s.options, sizeof s.options, "osw_stereo_options", error));
    bool found = false;
    return find_range(&s, images, masks, min_disparity, disparities, &found);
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
    search s = {.context = context, .options = chosen, .error = error};
    bool found = true;
    if (chosen.disparities == 0 && chosen.near_distance == 0) {
        OSW_TRY(find_range(&s, images, masks, &chosen.min_disparity, &chosen.disparities, &found));
        chosen.extend_range = chosen.extend_range != 0 ? chosen.extend_range : 1;
    }
    if (fitted != NULL) {
        *fitted = found;
    }
    return found ? osw_write_struct(options, &chosen, sizeof chosen, "osw_stereo_options", error)
                 : OSW_OK;
}
