#include "stitch/result.h"

#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

osw_stitcher *plan_on(osw_context *context, const capture *taken, osw_stitch_options options) {
    options.size = sizeof options;
    options.width = options.width != 0 ? options.width : PANORAMA_WIDTH;
    options.fill = options.fill != 0 ? options.fill : 1;
    options.channels = taken->images[0].channels;
    options.type = taken->images[0].type;
    osw_stitcher *stitcher = NULL;
    expect_ok(osw_stitcher_create(context, taken->rig, &options, &stitcher, &call_error));
    return stitcher;
}

osw_stitcher *plan(const capture *taken, osw_stitch_options options) {
    return plan_on(taken->context, taken, options);
}

osw_stitch_info info_of(const osw_stitcher *stitcher) {
    osw_stitch_info info = {.size = sizeof info};
    expect_ok(osw_stitcher_describe(stitcher, &info, &call_error));
    return info;
}

static result blank_result(osw_stitch_info info, const capture *taken) {
    const osw_image *like = &taken->images[0];
    return (result){info,
                    {.size = sizeof(osw_stitch_outputs),
                     .panorama = blank_image(info.width, info.height, like->channels, like->type),
                     .distance = blank_image(info.width, info.height, 1, OSW_F32),
                     .confidence = blank_image(info.width, info.height, 1, OSW_U8)}};
}

result unwritten_result(const osw_stitcher *stitcher, const capture *taken) {
    /* Each result starts differently, so that two cannot agree on a pixel that neither wrote. */
    static int serial;
    const double filler = 1 + serial++ % 200;
    const result made = blank_result(info_of(stitcher), taken);
    fill_samples(&made.out.panorama, filler);
    fill_samples(&made.out.distance, -0.001 * filler);
    fill_samples(&made.out.confidence, filler);
    return made;
}

result run_plan(osw_stitcher *stitcher, const capture *taken) {
    const result made = unwritten_result(stitcher, taken);
    expect_ok(osw_stitcher_run(stitcher, taken->images, &made.out, NULL, &call_error));
    return made;
}

result fuse_plan(osw_stitcher *stitcher, const capture *taken) {
    const result made = unwritten_result(stitcher, taken);
    expect_ok(osw_stitcher_fuse(stitcher, taken->images, &made.out, NULL, &call_error));
    return made;
}

result stitch(const capture *taken, osw_stitch_options options) {
    osw_stitcher *stitcher = plan(taken, options);
    const result made = run_plan(stitcher, taken);
    osw_stitcher_destroy(stitcher);
    return made;
}

result truth_for(const result *stitched, const capture *taken) {
    const result truth = blank_result(stitched->info, taken);
    expect_ok(osw_scene_render_panorama(taken->scene, &truth.info.viewpoint, 0, &truth.out.panorama,
                                        &truth.out.distance, &call_error));
    return truth;
}

void free_result(result *stitched) {
    osw_image_free(&stitched->out.panorama);
    osw_image_free(&stitched->out.distance);
    osw_image_free(&stitched->out.confidence);
}

double inverse_at(const osw_image *distance, int32_t x, int32_t y) {
    const double value = sample_at(distance, x, y, 0);
    return isnan(value) ? 0 : 1 / value;
}

/* Weighted sums, from which the squared difference follows for any gain. */
typedef struct colour_sums {
    double weight;
    double got;
    double wanted;
    double got_squared;
    double wanted_squared;
    double product;
} colour_sums;

static double psnr_of(const colour_sums *sums, osw_type type) {
    const double gain = sums->got > 0 ? sums->wanted / sums->got : 1;
    const double squared =
        gain * gain * sums->got_squared - 2 * gain * sums->product + sums->wanted_squared;
    const double full_scale = type == OSW_U8 ? UINT8_MAX : UINT16_MAX;
    return 10 * log10(full_scale * full_scale * sums->weight / fmax(squared, 1e-9));
}

score compare(const result *stitched, const result *wanted, region *within) {
    const osw_stitch_outputs *out = &stitched->out;
    const int32_t width = stitched->info.width;
    score sum = {0};
    colour_sums colour = {0};
    double area = 0;
    for (int32_t at = 0; at < width * width / 2; at++) {
        const int32_t x = at % width;
        const int32_t y = at / width;
        double direction[3];
        panorama_direction(x, y, width, direction);
        if (within != NULL && !within(direction)) {
            continue;
        }
        const double weight = hypot(direction[0], direction[2]);
        const double error =
            fabs(inverse_at(&out->distance, x, y) - inverse_at(&wanted->out.distance, x, y));
        bool lit = false;
        for (int32_t channel = 0; channel < out->panorama.channels; channel++) {
            const double got = sample_at(&out->panorama, x, y, channel);
            const double right = sample_at(&wanted->out.panorama, x, y, channel);
            colour.weight += weight;
            colour.got += weight * got;
            colour.wanted += weight * right;
            colour.got_squared += weight * got * got;
            colour.wanted_squared += weight * right * right;
            colour.product += weight * got * right;
            lit |= got > 0;
        }
        area += weight;
        sum.error += weight * error;
        sum.wrong += weight * (error > 0.1);
        sum.known += weight * !isnan(sample_at(&out->distance, x, y, 0));
        sum.confident += weight * (sample_at(&out->confidence, x, y, 0) > 0);
        sum.lit += weight * lit;
    }
    assert_true(area > 0);
    return (score){sum.error / area, sum.wrong / area,     psnr_of(&colour, out->panorama.type),
                   sum.known / area, sum.confident / area, sum.lit / area};
}

score score_of(const result *stitched, const capture *taken, region *within) {
    result truth = truth_for(stitched, taken);
    const score scored = compare(stitched, &truth, within);
    free_result(&truth);
    return scored;
}

score stitch_and_score(const capture *taken, osw_stitch_options options, region *within) {
    result stitched = stitch(taken, options);
    const score scored = score_of(&stitched, taken, within);
    free_result(&stitched);
    return scored;
}
