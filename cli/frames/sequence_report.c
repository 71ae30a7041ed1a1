#include "cli/frames/sequence_report.h"

#include <math.h>

json_t *report_missing(cli_sink *sink) {
    json_t *list = json_array();
    frame_span within = {0, sink->source->is_stream ? 0 : sink->source->count};
    for (frame_span gap; gap = next_gap(sink, within), gap.first < gap.end;
         within.first = gap.end) {
        json_array_append_new(list,
                              json_pack("[I, I]", (json_int_t)gap.first, (json_int_t)gap.end));
    }
    return list;
}

json_t *report_layout(const cli_sink *sink) {
    const cli_source *source = sink->source;
    return json_pack("{s:I, s:I, s:I}",                                                         //
                     "frames", (json_int_t)(source->is_stream ? sink->written : source->count), //
                     "boundary", (json_int_t)sink->boundary,                                    //
                     "look_back", (json_int_t)source->look_back);
}

static osw_pairing pairing_of(const cli_job *job, int32_t camera) {
    osw_pairing pairing = {.size = sizeof pairing};
    osw_capture_pairing(job->capture, camera, &pairing, NULL);
    return pairing;
}

static json_t *report_pairing(const cli_task *task) {
    if (task->job.format.rate_numerator == 0) {
        return json_null();
    }
    json_t *cameras = json_array();
    for (int32_t i = 0; i < task->camera_count; i++) {
        const osw_pairing pairing = pairing_of(&task->job, i);
        json_array_append_new(
            cameras, json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}",                            //
                               "frames", (json_int_t)pairing.frames,                        //
                               "dropped", (json_int_t)pairing.dropped,                      //
                               "repeated", (json_int_t)pairing.repeated,                    //
                               "unpaired", (json_int_t)pairing.unpaired,                    //
                               "mean_skew_ms", json_milliseconds(1000 * pairing.mean_skew), //
                               "worst_skew_ms", json_milliseconds(1000 * pairing.worst_skew)));
    }
    return cameras;
}

static double rate_of(const cli_pipeline *pipeline) {
    const int64_t written = pipeline->sink->written;
    return written > 0 ? 1000 * (double)written / pipeline->elapsed_ms : 0;
}

/* The job's times are sums over the frames written, which leave out the filter's run-up. */
static osw_status collect_times(const cli_pipeline *pipeline, cli_job *job) {
    const double written = (double)pipeline->sink->written;
    const double repeated_ms = job->runner.compute_ms;
    job->frames_timed = written > 0 ? pipeline->sink->written : 1;
    if (written == 0) {
        return OSW_OK;
    }
    osw_sequence_info info = {.size = sizeof info};
    TRY(osw_sequence_describe(pipeline->sequence, &info, &job->console->error));
    const double scale = 1000 * written / fmax((double)info.frames, 1);
    job->load_ms = written * pipeline->read_ms / (double)pipeline->frames_read;
    job->runner.upload_ms = scale * info.upload_seconds;
    job->runner.compute_ms =
        job->runner.repeat > 1 ? written * repeated_ms : scale * info.compute_seconds;
    job->runner.download_ms = scale * info.download_seconds;
    job->write_ms = pipeline->write_ms;
    return OSW_OK;
}

osw_status set_sequence_report(cli_pipeline *pipeline, json_t *missing, int64_t skipped) {
    const cli_sink *sink = pipeline->sink;
    cli_task *task = sink->task;
    TRY(collect_times(pipeline, &task->job));
    json_t *details = task_report(task);
    json_object_set_new(json_object_get(details, "settings"), "temporal",
                        json_boolean(sink->source->filters));
    json_object_update_new(details, report_layout(sink));
    json_object_update_new(details,
                           json_pack("{s:I, s:I, s:O, s:f, s:i, s:i, s:o}",                       //
                                     "written", (json_int_t)sink->written,                        //
                                     "skipped", (json_int_t)skipped,                              //
                                     "missing", missing,                                          //
                                     "frames_per_second", round(1000 * rate_of(pipeline)) / 1000, //
                                     "readers", pipeline->source->readers,                        //
                                     "writers", sink->written > 0 ? sink->writers : 0,            //
                                     "pairing", report_pairing(task)));
    TRY(job_set_report(&task->job, details));
    json_t *timings = json_object_get(task->job.console->report, "timings");
    json_object_set_new(timings, "open_ms", json_milliseconds(pipeline->open_ms));
    return OSW_OK;
}

static void say_pairing(const cli_task *task) {
    osw_pairing all = {0};
    for (int32_t i = 0; i < task->camera_count; i++) {
        const osw_pairing pairing = pairing_of(&task->job, i);
        all.dropped += pairing.dropped;
        all.repeated += pairing.repeated;
        all.unpaired += pairing.unpaired;
        all.mean_skew = fmax(all.mean_skew, pairing.mean_skew);
        all.worst_skew = fmax(all.worst_skew, pairing.worst_skew);
    }
    say(task->job.console,
        "  Paired by time: the skew is up to %.1f ms, and %.1f ms on average in the worst camera; "
        "frames dropped: %lld, repeated: %lld, unpaired: %lld",
        1000 * all.worst_skew, 1000 * all.mean_skew, (long long)all.dropped,
        (long long)all.repeated, (long long)all.unpaired);
}

void summarise_sequence(const cli_pipeline *pipeline, int64_t skipped) {
    const cli_sink *sink = pipeline->sink;
    const cli_task *task = sink->task;
    cli_console *console = task->job.console;
    const char *place = destination_of(task->job.settings) == TO_STANDARD_OUTPUT
                            ? "standard output"
                            : task->job.settings->output;
    if (sink->written > 0) {
        task_summarise(task);
    }
    if (task->job.format.rate_numerator != 0) {
        say_pairing(task);
    }
    if (sink->written > 0) {
        say(console, "Wrote %lld frame%s to %s, at %.3g a second", (long long)sink->written,
            sink->written == 1 ? "" : "s", place, rate_of(pipeline));
    } else {
        say(console, "No frame had to be computed for %s", place);
    }
    if (skipped > 0) {
        say(console, "  Frames that were finished already: %lld", (long long)skipped);
    }
    long long missing = 0;
    size_t i = 0;
    const json_t *gap = NULL;
    json_array_foreach(json_object_get(console->report, "missing"), i, gap) {
        missing +=
            json_integer_value(json_array_get(gap, 1)) - json_integer_value(json_array_get(gap, 0));
    }
    if (missing > 0) {
        say(console, "  Frames still missing: %lld of %lld", missing,
            (long long)sink->source->count);
    }
    if (sink->steps->summarise != NULL) {
        sink->steps->summarise(sink);
    }
}
