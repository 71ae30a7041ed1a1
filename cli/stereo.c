/* omnisweep stereo */
#include "cli/stereo_report.h"

#include <sys/stat.h>

/* The runner's inputs and results. */
enum { LEFT, RIGHT, LEFT_MASK, RIGHT_MASK, INPUT_COUNT };
enum { DISPARITY, CONFIDENCE, DEPTH };

typedef struct stereo_job {
    cli_job common;
    osw_image inputs[INPUT_COUNT]; /* a capture owns its two pictures */
    const char *frame_name;        /* in a sequence */
    osw_stereo *stereo;
    stereo_findings findings;
} stereo_job;

static osw_status read_frame(stereo_job *job, int64_t index) {
    osw_frame frame;
    TRY(job_read_frame(&job->common, index, &frame));
    if (frame.image_count != 2) {
        return job_blame_input(&job->common,
                               FAIL(job->common.console, OSW_FILE_ERROR,
                                    "stereo needs two cameras, but the calibration has %d; pass "
                                    "a --rig with two, or use `omnisweep stitch`",
                                    frame.image_count));
    }
    job->inputs[LEFT] = frame.images[0];
    job->inputs[RIGHT] = frame.images[1];
    job->frame_name = job->common.format.frame_count > 1 ? frame.name : NULL;
    return OSW_OK;
}

static osw_status read_pair(stereo_job *job) {
    cli_job *common = &job->common;
    const char *const *paths = common->settings->operands.items;
    const osw_read_options options = read_options_for(common->settings, common->console);
    const double start = milliseconds_now();
    TRY(osw_pair_read(paths[0], paths[1], &options, job->inputs, &common->console->error));
    common->load_ms += milliseconds_now() - start;
    common->format = (osw_capture_info){
        .channels = job->inputs[LEFT].channels, .type = job->inputs[LEFT].type, .frame_count = 1};
    return OSW_OK;
}

static bool is_calibrated(const cli_settings *settings) {
    return settings->rigs.count > 0 || settings->operands.count == 1;
}

static osw_status load(stereo_job *job) {
    const cli_settings *settings = job->common.settings;
    if (is_calibrated(settings)) {
        TRY(job_open_capture(&job->common));
        TRY(read_frame(job, 0));
    } else {
        TRY(read_pair(job));
    }
    for (int side = LEFT; side <= RIGHT; side++) {
        if (settings->masks[side] != NULL) {
            TRY(osw_mask_read(settings->masks[side], job->inputs[side].width,
                              job->inputs[side].height, &job->inputs[LEFT_MASK + side],
                              &job->common.console->error));
        }
    }
    return OSW_OK;
}

static void ignore_unless(bool applies, int32_t *value, const char *option, const char *reason,
                          cli_console *console) {
    if (!applies && *value > 0) {
        notef(console, "%s is ignored %s", option, reason);
    }
    *value = applies ? *value : 0;
}

static osw_stereo_options options_for(const stereo_job *job) {
    const cli_settings *settings = job->common.settings;
    cli_console *console = job->common.console;
    osw_stereo_options options = settings->stereo;
    options.size = sizeof options;
    options.rig = osw_capture_rig(job->common.capture);
    options.width = job->inputs[LEFT].width;
    options.height = job->inputs[LEFT].height;
    options.channels = job->common.format.channels;
    options.type = job->common.format.type;
    options.method = (osw_stereo_method)settings->method;
    options.quality = (osw_quality)settings->quality;
    options.min_disparity = settings->min_disparity.value;
    options.paths = 4 * settings->paths;
    options.subpixel = settings->no_subpixel ? OSW_OFF : 0;
    options.fill = settings->fill;
    options.raw = settings->raw;

    const bool blocks = options.method == OSW_STEREO_BM;
    ignore_unless(!blocks, &options.paths, "--paths", "by --method bm", console);
    const char *reason = "without --method bm";
    ignore_unless(blocks, &options.window, "--window", reason, console);
    ignore_unless(blocks, &options.prefilter_cap, "--prefilter-cap", reason, console);
    ignore_unless(blocks, &options.texture, "--texture", reason, console);
    reason = "with --raw";
    ignore_unless(!settings->raw, &options.prefilter_cap, "--prefilter-cap", reason, console);
    ignore_unless(!settings->raw, &options.texture, "--texture", reason, console);
    ignore_unless(!settings->raw, &options.uniqueness, "--uniqueness", reason, console);
    ignore_unless(!settings->raw, &options.left_right, "--left-right", reason, console);
    ignore_unless(!settings->raw, &options.speckle_size, "--speckle-size", reason, console);
    ignore_unless(!settings->raw, &options.fill, "--fill", reason, console);
    if (settings->raw && options.quality != OSW_QUALITY_BALANCED) {
        notef(console, "--quality is ignored with --raw");
    }
    if (settings->raw && settings->masks[RIGHT] != NULL) {
        notef(console, "--right-mask removes no matches with --raw");
    }
    const bool given[] = {settings->units != 0, settings->image_size.width != 0,
                          settings->lens != 0, settings->lens_spacing != 0};
    static const char *const names[] = {"--units", "--size", "--lens", "--lens-spacing"};
    for (size_t i = 0; i < sizeof given / sizeof *given && !is_calibrated(settings); i++) {
        if (given[i]) {
            notef(console, "%s is ignored without a calibration", names[i]);
        }
    }
    return options;
}

static const osw_image *masks_among(const osw_image *inputs) {
    const bool masked = inputs[LEFT_MASK].data != NULL || inputs[RIGHT_MASK].data != NULL;
    return masked ? &inputs[LEFT_MASK] : NULL;
}

/* A given --min-disparity stays, and then the images decide only where the range ends. */
static osw_status find_range(stereo_job *job, osw_stereo_options *options) {
    cli_console *console = job->common.console;
    int32_t least = 0;
    int32_t count = 0;
    TRY(osw_stereo_find_range(job->common.context, options, job->inputs, masks_among(job->inputs),
                              &least, &count, &console->error));
    job->findings.range_was_found = true;
    if (!job->common.settings->min_disparity.given) {
        options->min_disparity = least;
    }
    options->disparities = least + count - options->min_disparity;
    if (options->disparities < 1 || options->disparities > OSW_MAX_DISPARITIES) {
        notef(console,
              "the images seem to need disparities from %d to %d, which a range that starts at "
              "--min-disparity %d cannot cover",
              least, least + count - 1, options->min_disparity);
        options->disparities = options->disparities < 1 ? count : OSW_MAX_DISPARITIES;
    }
    return OSW_OK;
}

static osw_status plan(stereo_job *job) {
    cli_job *common = &job->common;
    osw_error *error = &common->console->error;
    const double start = milliseconds_now();
    osw_stereo_options options = options_for(job);
    if (options.disparities == 0) {
        TRY(find_range(job, &options));
    }
    TRY(osw_stereo_create(common->context, &options, &job->stereo, error));
    job->findings.plan.size = sizeof job->findings.plan;
    TRY(osw_stereo_describe(job->stereo, &job->findings.plan, error));
    static const osw_type types[] = {
        [DISPARITY] = OSW_F32, [CONFIDENCE] = OSW_U8, [DEPTH] = OSW_F32};
    for (int i = 0; i <= (options.rig != NULL ? DEPTH : CONFIDENCE); i++) {
        TRY(runner_add_result(&common->runner, options.width, options.height, 1, types[i], error));
    }
    common->plan_ms = milliseconds_now() - start;
    return OSW_OK;
}

static osw_stereo_outputs as_outputs(const osw_image *results) {
    return (osw_stereo_outputs){.size = sizeof(osw_stereo_outputs),
                                .disparity = results[DISPARITY],
                                .confidence = results[CONFIDENCE],
                                .depth = results[DEPTH]};
}

static osw_status match(void *stereo, const osw_image *inputs, const osw_image *results,
                        osw_error *error) {
    const osw_stereo_outputs outputs = as_outputs(results);
    return osw_stereo_run(stereo, inputs, masks_among(inputs), &outputs, NULL, error);
}

static osw_status add_results(stereo_job *job) {
    cli_job *common = &job->common;
    osw_error *error = &common->console->error;
    const osw_stereo_options *options = job->findings.plan.options;
    const osw_stereo_outputs outputs = as_outputs(common->runner.results);
    const double start = milliseconds_now();
    osw_disparity_counts counts = {.size = sizeof counts};
    TRY(osw_disparity_count(&outputs.disparity, options->min_disparity, options->disparities,
                            &counts, error));
    job->findings.counts.known += counts.known;
    job->findings.counts.at_min += counts.at_min;
    job->findings.counts.at_max += counts.at_max;

    const osw_stereo_files files = {.size = sizeof files,
                                    .min_disparity = options->min_disparity,
                                    .images = &outputs,
                                    .picture = &job->inputs[LEFT],
                                    .rig = osw_capture_rig(common->capture)};
    TRY(osw_output_add_stereo(common->output, job->frame_name, &files, error));
    common->write_ms += milliseconds_now() - start;
    return OSW_OK;
}

/* Each frame appears whole, and result.json with the last. */
static osw_status match_frames(stereo_job *job) {
    cli_job *common = &job->common;
    TRY(load(job));
    TRY(job_create_output(common));
    TRY(job_blame_input(common, plan(job)));
    job_note_device(common);
    for (int64_t index = 0; index < common->format.frame_count; index++) {
        if (index > 0) {
            TRY(read_frame(job, index));
        }
        TRY(runner_run(&common->runner, match, job->stereo, job->inputs, INPUT_COUNT,
                       common->console));
        TRY(add_results(job));
        if (index + 1 == common->format.frame_count) {
            TRY(add_stereo_report(common, &job->findings));
        }
        TRY(job_commit(common));
    }
    summarise_stereo(common, &job->findings);
    return OSW_OK;
}

static bool is_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

static osw_status check_usage(const cli_settings *settings, cli_console *console) {
    const text_list *inputs = &settings->operands;
    if (inputs->count == 0 || inputs->count > 2 ||
        (inputs->count == 1 && settings->rigs.count == 0 && is_file(inputs->items[0]))) {
        return MISUSE(console, "stereo needs two images, LEFT and RIGHT; or a capture folder; or "
                               "both side by side in one image, with --rig FILE");
    }
    if (settings->output == NULL) {
        return MISUSE(console, "stereo needs -o DIR, the folder for the results");
    }
    if (settings->ply && !is_calibrated(settings)) {
        return MISUSE(console, "--ply needs a calibration, since points are in metres; pass "
                               "--rig FILE");
    }
    if ((settings->formats & (OSW_FORMAT_TIFF | OSW_FORMAT_EXR | OSW_FORMAT_MILLIMETRES)) != 0 &&
        !is_calibrated(settings)) {
        return MISUSE(console, "--format tiff, exr and mm hold depth, which needs a calibration; "
                               "pass --rig FILE");
    }
    if (settings->stereo.window != 0 && settings->stereo.window % 2 == 0) {
        return MISUSE(console, "--window must be odd, since it is centred on a pixel");
    }
    return OSW_OK;
}

osw_status run_stereo(const cli_settings *settings, cli_console *console) {
    TRY(check_usage(settings, console));
    stereo_job job = {0};
    osw_status status = job_start(&job.common, settings, console);
    if (status == OSW_OK) {
        status = match_frames(&job);
    }
    for (int i = job.common.capture != NULL ? LEFT_MASK : LEFT; i < INPUT_COUNT; i++) {
        osw_image_free(&job.inputs[i]);
    }
    osw_stereo_destroy(job.stereo);
    job_release(&job.common);
    return status;
}
