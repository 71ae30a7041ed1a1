#include "cli/job.h"

#include "cli/signals.h"

#include <math.h>
#include <stdlib.h>

osw_status job_start(cli_job *job, const cli_settings *settings, cli_console *console) {
    *job = (cli_job){
        .settings = settings, .console = console, .start = milliseconds_now(), .frames_timed = 1};
    TRY(create_context(settings, "auto", &job->context, console));
    return runner_create(&job->runner, job->context, settings->repeat, console);
}

void job_release(cli_job *job) {
    osw_output_destroy(job->output);
    runner_release(&job->runner);
    osw_capture_destroy(job->capture);
    osw_context_destroy(job->context);
}

osw_status job_open_capture(cli_job *job) {
    const cli_settings *settings = job->settings;
    osw_read_options options = read_options_for(settings, job->console);
    options.stretch = job->describes;
    options.any_size = job->describes;
    const double start = milliseconds_now();
    const text_list *inputs = &settings->operands;
    osw_error *error = &job->console->error;
    TRY(job->lacks_rig
            ? osw_capture_open_pair(inputs->items, inputs->count, &options, &job->capture, error)
            : osw_capture_open(inputs->items, inputs->count, settings->rigs.items,
                               settings->rigs.count, &options, &job->capture, error));
    job->load_ms += milliseconds_now() - start;
    job->format.size = sizeof job->format;
    return osw_capture_describe(job->capture, &job->format, error);
}

osw_status job_read_frame(cli_job *job, int64_t index, osw_frame *frame) {
    *frame = (osw_frame){.size = sizeof *frame};
    const double start = milliseconds_now();
    TRY(osw_capture_read(job->capture, index, frame, &job->console->error));
    job->load_ms += milliseconds_now() - start;
    return OSW_OK;
}

osw_output_options job_output_options(const cli_job *job) {
    const cli_settings *settings = job->settings;
    return (osw_output_options){.size = sizeof(osw_output_options),
                                .threads = settings->threads,
                                .point_cloud = settings->ply,
                                .formats = settings->formats,
                                .note = note,
                                .user = job->console};
}

osw_status job_create_output(cli_job *job) {
    const osw_output_options options = job_output_options(job);
    return osw_output_create(job->settings->output, &options, &job->output, &job->console->error);
}

osw_status job_blame_input(const cli_job *job, osw_status status) {
    if (status == OSW_OK) {
        return OSW_OK;
    }
    const cli_settings *settings = job->settings;
    const osw_error cause = job->console->error;
    const text_list *source = settings->rigs.count > 0 ? &settings->rigs : &settings->operands;
    return FAIL(job->console, status, "%s: %s", source->items[0], cause.message);
}

void job_note_device(const cli_job *job) {
    if (job->runner.device.note[0] != '\0' && !job->console->noted_device) {
        job->console->noted_device = true;
        notef(job->console, "using the CPU: %s", job->runner.device.note);
    }
}

json_t *json_distance(double metres) {
    return isinf(metres) ? json_string("inf") : json_real(metres);
}

json_t *json_milliseconds(double time) { return json_real(round(time * 1000) / 1000); }

json_t *json_numbers(const double *numbers, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(list, json_real(numbers[i]));
    }
    return list;
}

static json_t *report_timings(const cli_job *job) {
    const double frames = (double)job->frames_timed;
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}",                              //
                     "load_ms", json_milliseconds(job->load_ms / frames),                //
                     "plan_ms", json_milliseconds(job->plan_ms),                         //
                     "upload_ms", json_milliseconds(job->runner.upload_ms / frames),     //
                     "compute_ms", json_milliseconds(job->runner.compute_ms / frames),   //
                     "download_ms", json_milliseconds(job->runner.download_ms / frames), //
                     "write_ms", json_milliseconds(job->write_ms / frames),              //
                     "total_ms", json_milliseconds(milliseconds_now() - job->start));
}

static json_t *report_cameras(const osw_rig *rig) {
    json_t *names = json_array();
    osw_camera camera = {.size = sizeof camera};
    for (int32_t i = 0; rig != NULL && osw_rig_get_camera(rig, i, &camera, NULL) == OSW_OK; i++) {
        json_array_append_new(names, json_text(camera.name));
    }
    return names;
}

osw_status job_set_report(const cli_job *job, json_t *details) {
    cli_console *console = job->console;
    console->report = json_pack("{s:i, s:s, s:s, s:i, s:o, s:I}",                              //
                                "version", 1,                                                  //
                                "omnisweep", osw_version(),                                    //
                                "device", job->runner.device.name,                             //
                                "threads", job->runner.device.threads,                         //
                                "camera_names", report_cameras(osw_capture_rig(job->capture)), //
                                "frames", (json_int_t)job->format.frame_count);
    const bool whole = json_object_update(console->report, details) == 0 &&
                       json_object_set_new(console->report, "timings", report_timings(job)) == 0 &&
                       json_object_set(console->report, "notes", console->notes) == 0;
    json_decref(details);
    return whole ? OSW_OK : FAIL(console, OSW_OUT_OF_MEMORY, "out of memory for the report");
}

static osw_status add_report(cli_console *console, osw_output *output) {
    char *text = format_report(console->report);
    if (text == NULL) {
        return FAIL(console, OSW_OUT_OF_MEMORY, "out of memory for result.json");
    }
    const osw_status status = osw_output_add_text(output, "result.json", text, &console->error);
    free(text);
    return status;
}

osw_status job_add_report(const cli_job *job, json_t *details) {
    TRY(job_set_report(job, details));
    return add_report(job->console, job->output);
}

osw_status job_write_report(const cli_job *job, const char *folder, const char *tag) {
    const osw_output_options options = {.size = sizeof options, .threads = 1, .tag = tag};
    osw_output *output = NULL;
    TRY(osw_output_create(folder, &options, &output, &job->console->error));
    osw_status status = add_report(job->console, output);
    if (status == OSW_OK) {
        status = osw_output_commit(output, &job->console->error);
    }
    osw_output_destroy(output);
    return status;
}

osw_status job_commit(const cli_job *job) {
    TRY(check_stop(job->console));
    return osw_output_commit(job->output, &job->console->error);
}

void job_say_computing(const cli_job *job, const char *done) {
    cli_console *console = job->console;
    const cli_runner *runner = &job->runner;
    const double frames = (double)job->frames_timed;
    const double compute_ms = runner->compute_ms / frames;
    say(console, "%s on %s in %.*f ms%s", done, runner->device.name, compute_ms < 1 ? 2 : 1,
        compute_ms, frames > 1 ? " a frame" : "");
    if (runner->repeat > 1) {
        say(console, "  That is the median of %d runs%s", runner->repeat,
            frames > 1 ? " on the first frame" : "");
    }
}

void job_say_times(const cli_job *job, const char *done) {
    cli_console *console = job->console;
    const cli_runner *runner = &job->runner;
    const double frames = (double)job->frames_timed;
    job_say_computing(job, done);
    if (runner->device.is_gpu) {
        say(console, "  Transfers took %.1f ms to the GPU and %.1f ms back",
            runner->upload_ms / frames, runner->download_ms / frames);
    }
    if (frames > 1) {
        say(console,
            "  Meanwhile loading took %.1f ms a frame and writing %.1f ms; planning took %.0f ms",
            job->load_ms / frames, job->write_ms / frames, job->plan_ms);
    } else {
        say(console, "  Loading took %.0f ms, planning %.0f ms and writing %.0f ms", job->load_ms,
            job->plan_ms, job->write_ms);
    }
}
