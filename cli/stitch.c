/* omnisweep stitch */
#include "cli/frames/task.h"

#include <math.h>
#include <stdio.h>

/* The runner's results. */
enum { PANORAMA, DISTANCE, CONFIDENCE, STATES };

typedef struct stitch_job {
    cli_task task;
    osw_stitch_info info;
} stitch_job;

static osw_status load(cli_task *task) {
    TRY(job_open_capture(&task->job));
    return task_read_first(task);
}

static osw_status create_stitcher(stitch_job *job) {
    const cli_job *common = &job->task.job;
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
                                        .viewpoint = &viewpoint,
                                        .min_confidence = zero_as_none(settings->min_confidence),
                                        .fill = settings->fill};
    TRY(osw_stitcher_create(common->context, aligned_rig(common, &job->task.alignment), &options,
                            &job->task.stitcher, error));
    job->info.size = sizeof job->info;
    return osw_stitcher_describe(job->task.stitcher, &job->info, error);
}

static void note_ignored_options(const cli_settings *settings, cli_console *console) {
    const struct {
        const char *name;
        bool given;
    } sweep_options[] = {{"--method", settings->method != 0},
                         {"--near", settings->near_distance != 0},
                         {"--far", settings->far_distance != 0},
                         {"--steps", settings->steps != 0},
                         {"--min-confidence", settings->min_confidence.given},
                         {"--depth-scale", settings->depth_scale != 0},
                         {"--cameras-per-direction", settings->cameras_per_direction != 0}};
    for (size_t i = 0; i < sizeof sweep_options / sizeof *sweep_options; i++) {
        if (settings->radius > 0 && sweep_options[i].given) {
            notef(console, "%s is ignored with --radius", sweep_options[i].name);
        }
    }
}

static osw_status plan(cli_task *task) {
    const osw_stitch_info *info = &((stitch_job *)task)->info;
    TRY(align_job(&task->job, task->first, task->late, &task->alignment));
    TRY(create_stitcher((stitch_job *)task));
    task->width = info->width;
    task->height = info->height;
    task->files = OSW_FILE_PANORAMA | OSW_FILE_DISTANCE | OSW_FILE_CONFIDENCE | OSW_FILE_PREVIEW;
    task->nearest = info->steps > 0 ? info->near_distance : 1;
    task->solves_nothing = info->steps == 0;
    task->meanings.kind = OSW_MAP_PANORAMA;
    task->meanings.has_guesses = task->settings.fill;
    job_note_device(&task->job);
    note(task->job.console, info->note);
    note_ignored_options(task->job.settings, task->job.console);
    return OSW_OK;
}

static json_t *report_settings(const cli_task *task) {
    const cli_job *job = &task->job;
    const osw_stitch_info *info = &((const stitch_job *)task)->info;
    const cli_settings *settings = job->settings;
    return json_pack(
        "{s:i, s:i, s:i, s:i, s:s, s:s, s:s, s:i, s:o, s:o, s:f, s:o, s:o, s:f, s:b, s:i}", //
        "width", info->width,                                                               //
        "height", info->height,                                                             //
        "channels", job->format.channels,                                                   //
        "bits", job->format.type == OSW_U16 ? 16 : 8,                                       //
        "axes", axes_names[settings->axes],                                                 //
        "method", method_names[settings->method],                                           //
        "quality", quality_names[settings->quality],                                        //
        "steps", info->steps,                                                               //
        "near", json_distance(info->near_distance),                                         //
        "far", json_distance(info->far_distance),                                           //
        "depth_scale", info->depth_scale,                                                   //
        "cameras_per_direction", json_integer(info->cameras_per_direction),                 //
        "radius", settings->radius > 0 ? json_distance(settings->radius) : json_null(),     //
        "min_confidence", fmax(info->min_confidence, 0),                                    //
        "fill", settings->fill,                                                             //
        "repeat", settings->repeat);
}

static json_t *report(cli_task *task) {
    const osw_pose *viewpoint = &((stitch_job *)task)->info.viewpoint;
    return json_pack("{s:{s:o, s:o}}", "viewpoint",                    //
                     "position", json_numbers(viewpoint->position, 3), //
                     "rotation", json_numbers(viewpoint->rotation, 9));
}

static osw_stitch_outputs as_outputs(const osw_image *results) {
    return (osw_stitch_outputs){.size = sizeof(osw_stitch_outputs),
                                .panorama = results[PANORAMA],
                                .distance = results[DISTANCE],
                                .confidence = results[CONFIDENCE],
                                .states = results[STATES]};
}

static osw_status stitch(void *stitcher, const osw_image *inputs, const osw_image *results,
                         osw_error *error) {
    const osw_stitch_outputs outputs = as_outputs(results);
    return osw_stitcher_run(stitcher, inputs, &outputs, NULL, error);
}

static osw_status run_first(cli_task *task, osw_sequence_frame *frame) {
    cli_job *job = &task->job;
    const int32_t channels[MOST_RESULTS] = {job->format.channels, 1, 1};
    const osw_type types[MOST_RESULTS] = {job->format.type, OSW_F32, OSW_U8};
    for (int i = PANORAMA; i <= CONFIDENCE; i++) {
        TRY(runner_add_result(&job->runner, task->width, task->height, channels[i], types[i],
                              &job->console->error));
    }
    TRY(runner_add_result(&job->runner, task->camera_count, 1, 1, OSW_U8, &job->console->error));
    frame->panorama = job->runner.results[PANORAMA];
    frame->distance = job->runner.results[DISTANCE];
    frame->confidence = job->runner.results[CONFIDENCE];
    frame->states = job->runner.results[STATES];
    TRY(osw_stitcher_set_late(task->stitcher, task->late, &job->console->error));
    return runner_run(&job->runner, stitch, task->stitcher, task->first, task->camera_count,
                      job->console);
}

static osw_status add_files(const cli_task *task, osw_output *output, const char *name,
                            const osw_sequence_frame *frame, osw_error *error) {
    const osw_stitch_outputs outputs =
        as_outputs((osw_image[MOST_RESULTS]){frame->panorama, frame->distance, frame->confidence});
    return osw_output_add_stitch(output, name, &outputs,
                                 &((const stitch_job *)task)->info.viewpoint, error);
}

static void summarise(const cli_task *task) {
    const cli_job *job = &task->job;
    const osw_stitch_info *info = &((const stitch_job *)task)->info;
    char done[64];
    snprintf(done, sizeof done, "Stitched %d cameras into %dx%d",
             osw_rig_camera_count(osw_capture_rig(job->capture)), info->width, info->height);
    job_say_times(job, done);
    summarise_alignment(job, &task->alignment);
    if (info->steps > 0) {
        char far[32] = "infinity";
        if (isfinite(info->far_distance)) {
            snprintf(far, sizeof far, "%.3g m", info->far_distance);
        }
        say(job->console, "  Distance was tried in %d steps from %.3g m to %s", info->steps,
            info->near_distance, far);
    } else if (job->settings->radius > 0) {
        say(job->console, "  No distance was measured, since --radius assumes one%s",
            job->settings->fill ? "" : "; --fill writes it as a guess");
    }
}

osw_status run_stitch(const cli_settings *settings, cli_console *console) {
    if (settings->operands.count == 0) {
        return MISUSE(console, "stitch needs a capture folder, or images and --rig FILE");
    }
    if (settings->output == NULL) {
        return MISUSE(console, "stitch needs -o DIR, the folder for the results");
    }
    static const task_steps steps = {.load = load,
                                     .plan = plan,
                                     .run_first = run_first,
                                     .add_files = add_files,
                                     .report_settings = report_settings,
                                     .report = report,
                                     .summarise = summarise};
    stitch_job job = {0};
    return run_task(&job.task, &steps, settings, console);
}
