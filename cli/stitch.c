/* omnisweep stitch */
#include "cli/job.h"

#include <math.h>
#include <stdio.h>

/* The runner's results. */
enum { PANORAMA, DISTANCE, CONFIDENCE };

typedef struct stitch_job {
    cli_job common;
    osw_stitcher *stitcher;
    osw_stitch_info info;
} stitch_job;

static osw_status create_stitcher(stitch_job *job) {
    const cli_job *common = &job->common;
    const cli_settings *settings = common->settings;
    const osw_rig *rig = osw_capture_rig(common->capture);
    osw_error *error = &common->console->error;
    osw_pose viewpoint;
    TRY(osw_rig_viewpoint(rig, (osw_axes)settings->axes, &viewpoint, error));
    for (int i = 0; i < 3 && settings->center.given; i++) {
        viewpoint.position[i] = settings->center.value[i];
    }
    const double scale = settings->depth_scale;
    const osw_stitch_options options = {.size = sizeof options,
                                        .width = settings->width,
                                        .channels = common->format.channels,
                                        .type = common->format.type,
                                        .method = (osw_sweep_method)settings->method,
                                        .quality = (osw_quality)settings->quality,
                                        .steps = settings->steps,
                                        .cameras_per_direction = settings->cameras_per_direction,
                                        .near_distance = settings->near_distance,
                                        .far_distance = settings->far_distance,
                                        .depth_scale = scale > 1 ? 1 / scale : scale,
                                        .radius = settings->radius,
                                        .viewpoint = &viewpoint};
    TRY(osw_stitcher_create(common->context, rig, &options, &job->stitcher, error));
    job->info.size = sizeof job->info;
    return osw_stitcher_describe(job->stitcher, &job->info, error);
}

static osw_status plan(stitch_job *job) {
    cli_job *common = &job->common;
    const double start = milliseconds_now();
    TRY(create_stitcher(job));
    const int32_t channels[MOST_RESULTS] = {common->format.channels, 1, 1};
    const osw_type types[MOST_RESULTS] = {common->format.type, OSW_F32, OSW_U8};
    for (int i = PANORAMA; i <= CONFIDENCE; i++) {
        TRY(runner_add_result(&common->runner, job->info.width, job->info.height, channels[i],
                              types[i], &common->console->error));
    }
    common->plan_ms = milliseconds_now() - start;
    return OSW_OK;
}

static json_t *json_numbers(const double *numbers, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(list, json_real(numbers[i]));
    }
    return list;
}

static json_t *report_settings(const cli_job *job, const osw_stitch_info *info) {
    const cli_settings *settings = job->settings;
    return json_pack("{s:i, s:i, s:i, s:i, s:s, s:s, s:s, s:i, s:o, s:o, s:f, s:o, s:o, s:i}", //
                     "width", info->width,                                                     //
                     "height", info->height,                                                   //
                     "channels", job->format.channels,                                         //
                     "bits", job->format.type == OSW_U16 ? 16 : 8,                             //
                     "axes", axes_names[settings->axes],                                       //
                     "method", method_names[settings->method],                                 //
                     "quality", quality_names[settings->quality],                              //
                     "steps", info->steps,                                                     //
                     "near", json_distance(info->near_distance),                               //
                     "far", json_distance(info->far_distance),                                 //
                     "depth_scale", info->depth_scale,                                         //
                     "cameras_per_direction", json_integer(info->cameras_per_direction), "radius",
                     settings->radius > 0 ? json_distance(settings->radius) : json_null(), "repeat",
                     settings->repeat);
}

static osw_status add_report(const stitch_job *job) {
    const osw_pose *viewpoint = &job->info.viewpoint;
    return job_add_report(&job->common,
                          json_pack("{s:{s:o, s:o}, s:o}", "viewpoint",               //
                                    "position", json_numbers(viewpoint->position, 3), //
                                    "rotation", json_numbers(viewpoint->rotation, 9), //
                                    "settings", report_settings(&job->common, &job->info)));
}

static osw_stitch_outputs as_outputs(const osw_image *results) {
    return (osw_stitch_outputs){.size = sizeof(osw_stitch_outputs),
                                .panorama = results[PANORAMA],
                                .distance = results[DISTANCE],
                                .confidence = results[CONFIDENCE]};
}

static osw_status stitch(void *stitcher, const osw_image *inputs, const osw_image *results,
                         osw_error *error) {
    const osw_stitch_outputs outputs = as_outputs(results);
    return osw_stitcher_run(stitcher, inputs, &outputs, NULL, error);
}

/* Each frame appears whole, and result.json with the last. */
static osw_status stitch_frame(stitch_job *job, int64_t index) {
    cli_job *common = &job->common;
    osw_frame frame;
    TRY(job_read_frame(common, index, &frame));
    TRY(runner_run(&common->runner, stitch, job->stitcher, frame.images, frame.image_count,
                   common->console));

    const osw_stitch_outputs outputs = as_outputs(common->runner.results);
    const double start = milliseconds_now();
    TRY(osw_output_add_stitch(common->output, common->format.frame_count > 1 ? frame.name : NULL,
                              &outputs, &job->info.viewpoint, &common->console->error));
    common->write_ms += milliseconds_now() - start;
    if (index + 1 == common->format.frame_count) {
        TRY(add_report(job));
    }
    return job_commit(common);
}

static void summarise(const cli_job *job, const osw_stitch_info *info) {
    char done[64];
    snprintf(done, sizeof done, "Stitched %d cameras into %dx%d",
             osw_rig_camera_count(osw_capture_rig(job->capture)), info->width, info->height);
    job_say_times(job, done);
    if (info->steps > 0) {
        char far[32] = "infinity";
        if (isfinite(info->far_distance)) {
            snprintf(far, sizeof far, "%.3g m", info->far_distance);
        }
        say(job->console, "  Distance was tried in %d steps from %.3g m to %s", info->steps,
            info->near_distance, far);
    }
    job_say_output(job);
}

static osw_status stitch_capture(stitch_job *job) {
    cli_job *common = &job->common;
    TRY(job_open_capture(common));
    TRY(job_create_output(common));
    TRY(job_blame_input(common, plan(job)));
    job_note_device(common);
    note(common->console, job->info.note);
    for (int64_t index = 0; index < common->format.frame_count; index++) {
        TRY(stitch_frame(job, index));
    }
    summarise(common, &job->info);
    return OSW_OK;
}

osw_status run_stitch(const cli_settings *settings, cli_console *console) {
    if (settings->operands.count == 0) {
        return MISUSE(console, "stitch needs a capture folder, or images and --rig FILE");
    }
    if (settings->output == NULL) {
        return MISUSE(console, "stitch needs -o DIR, the folder for the results");
    }
    stitch_job job = {0};
    osw_status status = job_start(&job.common, settings, console);
    if (status == OSW_OK) {
        status = stitch_capture(&job);
    }
    osw_stitcher_destroy(job.stitcher);
    job_release(&job.common);
    return status;
}
