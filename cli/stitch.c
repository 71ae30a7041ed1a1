/* omnisweep stitch */
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/timed_stitcher.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct stitch_job {
    const cli_settings *settings;
    cli_console *console;
    osw_context *context;
    osw_capture *capture;
    osw_capture_info format;
    osw_output *output;
    timed_stitcher timed;
    double start;
    double load_ms;
    double plan_ms;
    double write_ms;
} stitch_job;

static osw_status load(stitch_job *job) {
    const cli_settings *settings = job->settings;
    const osw_read_options options = read_options_for(settings, job->console);
    const double start = milliseconds_now();
    TRY(osw_capture_open(settings->operands.items, settings->operands.count, settings->rigs.items,
                         settings->rigs.count, &options, &job->capture, &job->console->error));
    job->load_ms = milliseconds_now() - start;
    job->format.size = sizeof job->format;
    return osw_capture_describe(job->capture, &job->format, &job->console->error);
}

static osw_status create_stitcher(stitch_job *job) {
    const cli_settings *settings = job->settings;
    const osw_rig *rig = osw_capture_rig(job->capture);
    osw_pose viewpoint;
    TRY(osw_rig_viewpoint(rig, (osw_axes)settings->axes, &viewpoint, &job->console->error));
    for (int i = 0; i < 3 && settings->center.given; i++) {
        viewpoint.position[i] = settings->center.value[i];
    }
    const double scale = settings->depth_scale;
    const osw_stitch_options options = {.size = sizeof options,
                                        .width = settings->width,
                                        .channels = job->format.channels,
                                        .type = job->format.type,
                                        .method = (osw_sweep_method)settings->method,
                                        .quality = (osw_quality)settings->quality,
                                        .steps = settings->steps,
                                        .cameras_per_direction = settings->cameras_per_direction,
                                        .near_distance = settings->near_distance,
                                        .far_distance = settings->far_distance,
                                        .depth_scale = scale > 1 ? 1 / scale : scale,
                                        .radius = settings->radius,
                                        .viewpoint = &viewpoint};
    return timed_stitcher_create(&job->timed, job->context, rig, &options, settings->repeat,
                                 job->console);
}

static osw_status plan(stitch_job *job) {
    const cli_settings *settings = job->settings;
    const double start = milliseconds_now();
    const osw_status status = create_stitcher(job);
    if (status != OSW_OK) {
        const osw_error cause = job->console->error;
        const text_list *source = settings->rigs.count > 0 ? &settings->rigs : &settings->operands;
        return FAIL(job->console, status, "%s: %s", source->items[0], cause.message);
    }
    job->plan_ms = milliseconds_now() - start;
    if (job->timed.device.note[0] != '\0') {
        osw_error line;
        explain(&line, "using the CPU: %s", job->timed.device.note);
        note(job->console, line.message);
    }
    note(job->console, job->timed.info.note);
    return OSW_OK;
}

/* JSON has no infinity. */
static json_t *json_distance(double metres) {
    return isinf(metres) ? json_string("inf") : json_real(metres);
}

static json_t *json_milliseconds(double time) { return json_real(round(time * 1000) / 1000); }

static json_t *json_numbers(const double *numbers, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(list, json_real(numbers[i]));
    }
    return list;
}

static json_t *report_settings(const stitch_job *job) {
    const cli_settings *settings = job->settings;
    const osw_stitch_info *info = &job->timed.info;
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
                     "cameras_per_direction",
                     settings->cameras_per_direction > 0
                         ? json_integer(settings->cameras_per_direction)
                         : json_null(),
                     "radius", settings->radius > 0 ? json_distance(settings->radius) : json_null(),
                     "repeat", settings->repeat);
}

static json_t *report_timings(const stitch_job *job) {
    const double frames = (double)job->format.frame_count;
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}",                             //
                     "load_ms", json_milliseconds(job->load_ms / frames),               //
                     "plan_ms", json_milliseconds(job->plan_ms),                        //
                     "upload_ms", json_milliseconds(job->timed.upload_ms / frames),     //
                     "compute_ms", json_milliseconds(job->timed.compute_ms / frames),   //
                     "download_ms", json_milliseconds(job->timed.download_ms / frames), //
                     "write_ms", json_milliseconds(job->write_ms / frames),             //
                     "total_ms", json_milliseconds(milliseconds_now() - job->start));
}

static json_t *report_cameras(const osw_rig *rig) {
    json_t *names = json_array();
    osw_camera camera = {.size = sizeof camera};
    for (int32_t i = 0; osw_rig_get_camera(rig, i, &camera, NULL) == OSW_OK; i++) {
        json_array_append_new(names, json_text(camera.name));
    }
    return names;
}

static osw_status add_report(const stitch_job *job) {
    cli_console *console = job->console;
    const osw_pose *viewpoint = &job->timed.info.viewpoint;
    console->report = json_pack("{s:i, s:s, s:s, s:i, s:o, s:I, s:{s:o, s:o}, s:o, s:o, s:O}", //
                                "version", 1,                                                  //
                                "omnisweep", osw_version(),                                    //
                                "device", job->timed.device.name,                              //
                                "threads", job->timed.device.threads,                          //
                                "camera_names", report_cameras(osw_capture_rig(job->capture)), //
                                "frames", (json_int_t)job->format.frame_count,                 //
                                "viewpoint", "position", json_numbers(viewpoint->position, 3), //
                                "rotation", json_numbers(viewpoint->rotation, 9),              //
                                "settings", report_settings(job),                              //
                                "timings", report_timings(job),                                //
                                "notes", console->notes);
    char *text = format_report(console->report);
    if (text == NULL) {
        return FAIL(console, OSW_OUT_OF_MEMORY, "out of memory for result.json");
    }
    const osw_status status =
        osw_output_add_text(job->output, "result.json", text, &console->error);
    free(text);
    return status;
}

/* Each frame appears whole, and result.json with the last. */
static osw_status stitch_frame(stitch_job *job, int64_t index) {
    osw_error *error = &job->console->error;
    osw_frame frame = {.size = sizeof frame};
    const double read_start = milliseconds_now();
    TRY(osw_capture_read(job->capture, index, &frame, error));
    job->load_ms += milliseconds_now() - read_start;

    TRY(timed_stitcher_run(&job->timed, &frame, job->console));

    const double write_start = milliseconds_now();
    TRY(osw_output_add_stitch(job->output, job->format.frame_count > 1 ? frame.name : NULL,
                              &job->timed.results, &job->timed.info.viewpoint, error));
    job->write_ms += milliseconds_now() - write_start;
    if (index + 1 == job->format.frame_count) {
        TRY(add_report(job));
    }
    TRY(check_stop(job->console));
    return osw_output_commit(job->output, error);
}

static void summarise(const stitch_job *job) {
    cli_console *console = job->console;
    const timed_stitcher *timed = &job->timed;
    const double frames = (double)job->format.frame_count;
    const bool sequence = job->format.frame_count > 1;
    say(console, "Stitched %d cameras into %dx%d on %s in %.1f ms%s",
        osw_rig_camera_count(osw_capture_rig(job->capture)), timed->info.width, timed->info.height,
        timed->device.name, timed->compute_ms / frames, sequence ? " a frame" : "");
    if (job->settings->repeat > 1) {
        say(console, "  That is the median of %d runs", job->settings->repeat);
    }
    if (timed->device.is_gpu) {
        say(console, "  Transfers took %.1f ms to the GPU and %.1f ms back",
            timed->upload_ms / frames, timed->download_ms / frames);
    }
    say(console, "  Loading took %.0f ms, planning %.0f ms and writing %.0f ms", job->load_ms,
        job->plan_ms, job->write_ms);
    if (timed->info.steps > 0) {
        char far[32] = "infinity";
        if (isfinite(timed->info.far_distance)) {
            snprintf(far, sizeof far, "%.3g m", timed->info.far_distance);
        }
        say(console, "  Distance was tried in %d steps from %.3g m to %s", timed->info.steps,
            timed->info.near_distance, far);
    }
    if (sequence) {
        say(console, "Wrote %.0f frames to %s", frames, job->settings->output);
    } else {
        say(console, "Wrote %s: see preview.png there", job->settings->output);
    }
}

static osw_status stitch_capture(stitch_job *job) {
    const cli_settings *settings = job->settings;
    const osw_output_options options = {
        .size = sizeof options, .threads = settings->threads, .point_cloud = settings->ply};
    TRY(create_context(settings, "auto", &job->context, job->console));
    TRY(load(job));
    TRY(osw_output_create(settings->output, &options, &job->output, &job->console->error));
    TRY(plan(job));
    for (int64_t index = 0; index < job->format.frame_count; index++) {
        TRY(stitch_frame(job, index));
    }
    summarise(job);
    return OSW_OK;
}

osw_status run_stitch(const cli_settings *settings, cli_console *console) {
    if (settings->operands.count == 0) {
        return MISUSE(console, "stitch needs a capture folder, or images and --rig FILE");
    }
    if (settings->output == NULL) {
        return MISUSE(console, "stitch needs -o DIR, the folder for the results");
    }
    stitch_job job = {.settings = settings, .console = console, .start = milliseconds_now()};
    const osw_status status = stitch_capture(&job);
    osw_output_destroy(job.output);
    timed_stitcher_release(&job.timed);
    osw_capture_destroy(job.capture);
    osw_context_destroy(job.context);
    return status;
}
