/* omnisweep refine */
#include "cli/diagnosis.h"
#include "cli/job.h"
#include "cli/signals.h"

#include <stdio.h>

enum { DEFAULT_FRAMES = 16 };

typedef struct refine_job {
    cli_job common;
    int64_t frames; /* that are used */
    osw_rig *refined;
    osw_diagnosis *diagnosis;
} refine_job;

/* From the first frame to the last. */
static osw_status add_frames(refine_job *job, osw_refiner *refiner) {
    cli_job *common = &job->common;
    const int64_t last = common->format.frame_count - 1;
    for (int64_t i = 0; i < job->frames; i++) {
        osw_frame frame;
        TRY(check_stop(common->console));
        TRY(job_read_frame(common, i > 0 ? i * last / (job->frames - 1) : 0, &frame));
        TRY(job_blame_input(common,
                            osw_refiner_add_frame(refiner, frame.images, &common->console->error)));
    }
    return OSW_OK;
}

static osw_status solve(void *argument, const osw_image *inputs, const osw_image *results,
                        osw_error *error) {
    (void)inputs;
    (void)results;
    refine_job *job = argument;
    const cli_job *common = &job->common;
    const osw_refine_options options = {.size = sizeof options,
                                        .positions = common->settings->positions,
                                        .lenses = common->settings->lenses,
                                        .max_turn = common->settings->max_turn};
    osw_rig_destroy(job->refined);
    osw_diagnosis_destroy(job->diagnosis);
    job->refined = NULL;
    job->diagnosis = NULL;
    osw_refiner *refiner = NULL;
    TRY(job_blame_input(common,
                        osw_refiner_create(common->context, osw_capture_rig(common->capture),
                                           &options, &refiner, error)));
    osw_status status = add_frames(job, refiner);
    if (status == OSW_OK) {
        status = osw_refiner_solve(refiner, &job->refined, &job->diagnosis, error);
    }
    osw_refiner_destroy(refiner);
    return status;
}

/* Each repetition decodes a sequence again, which is not computing. */
static osw_status solve_and_time(refine_job *job) {
    cli_job *common = &job->common;
    const double opening_ms = common->load_ms;
    TRY(runner_run_on_host(&common->runner, solve, job, NULL, common->console));
    const double decoding_ms = (common->load_ms - opening_ms) / common->runner.repeat;
    common->runner.compute_ms -= decoding_ms;
    common->load_ms = opening_ms + decoding_ms;
    common->format.frame_count = common->frames_timed = job->frames;
    return OSW_OK;
}

static osw_status set_report(const refine_job *job) {
    const cli_job *common = &job->common;
    json_t *details = report_diagnosis(job->diagnosis, osw_capture_rig(common->capture));
    json_object_set_new(details, "output",
                        job->refined != NULL ? json_text(common->settings->output) : json_null());
    return job_set_report(common, details);
}

/* The first piece of advice goes into the error too, where --quiet cannot hide it. */
static osw_status decline(const refine_job *job) {
    cli_console *console = job->common.console;
    say_findings(job->diagnosis, console);
    TRY(set_report(job));
    osw_finding first = {.size = sizeof first};
    const bool said = !console->quiet && !console->json;
    if (!said) {
        osw_diagnosis_finding(job->diagnosis, 0, &first, NULL);
    }
    console->keeps_report = true;
    return job_blame_input(
        &job->common,
        FAIL(console, OSW_INVALID_ARGUMENT, "the evidence is too weak, so %s was not written%s%s",
             job->common.settings->output, said ? "; see the advice above" : ". ", first.message));
}

static osw_status deliver(refine_job *job) {
    cli_job *common = &job->common;
    cli_console *console = common->console;
    const cli_settings *settings = common->settings;
    const char *format = rig_format_names[settings->rig_format];
    TRY(check_stop(console));
    const double start = milliseconds_now();
    TRY(osw_rig_write(settings->output, job->refined, format[0] != '\0' ? format : NULL,
                      &console->error));
    common->write_ms = milliseconds_now() - start;
    TRY(set_report(job));

    const osw_diagnosis_info info = describe_diagnosis(job->diagnosis);
    say_turns(job->diagnosis, job->refined, settings->positions, console);
    say_findings(job->diagnosis, console);
    say(console, "Median error on %d matches left out of the fit: %.3f degrees before, %.3f after",
        info.held_out, info.error_before, info.error_after);
    say(console, "Wrote %s: pass it as --rig", settings->output);
    return OSW_OK;
}

static osw_status refine_capture(refine_job *job) {
    cli_job *common = &job->common;
    const cli_settings *settings = common->settings;
    TRY(job_open_capture(common));
    TRY(osw_capture_spare(common->capture, settings->output, &common->console->error));
    job_note_device(common);
    const int64_t wanted = settings->use_frames > 0 ? settings->use_frames : DEFAULT_FRAMES;
    job->frames = wanted < common->format.frame_count ? wanted : common->format.frame_count;
    TRY(solve_and_time(job));

    char done[96];
    snprintf(done, sizeof done, "Found %d matches in %lld frame%s",
             describe_diagnosis(job->diagnosis).matches, (long long)job->frames,
             job->frames > 1 ? "s" : "");
    job_say_computing(common, done);
    say_pairs(job->diagnosis, osw_capture_rig(common->capture), common->console);
    return job->refined != NULL ? deliver(job) : decline(job);
}

osw_status run_refine(const cli_settings *settings, cli_console *console) {
    if (settings->operands.count == 0) {
        return MISUSE(console, "refine needs a capture folder, or images and --rig FILE");
    }
    if (settings->output == NULL) {
        return MISUSE(console, "refine needs -o RIG.json, the file for the refined rig");
    }
    refine_job job = {0};
    osw_status status = job_start(&job.common, settings, console);
    if (status == OSW_OK) {
        status = refine_capture(&job);
    }
    osw_rig_destroy(job.refined);
    osw_diagnosis_destroy(job.diagnosis);
    job_release(&job.common);
    return status;
}
