/* A sequence's run: which frames to compute, and what to do once they are written. */
#include "cli/frames/sequence_report.h"
#include "cli/options.h"
#include "cli/signals.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { LINE_SIZE = 64, POLL_MS = 100 };

typedef struct sequence_run {
    const cli_settings *settings;
    cli_console *console;
    cli_source source;
    cli_sink *sink;
    cli_pipeline pipeline;
    bool is_open;    /* for writing */
    int64_t skipped; /* frames that were finished already */
} sequence_run;

static osw_status fit_span(const sequence_run *run, frame_span *span) {
    const int64_t count = run->source.count;
    if (span->first >= count && span->first < span->end) {
        return FAIL(
            run->console, OSW_INVALID_ARGUMENT,
            "the range starts at frame %lld, but the frames are 0 to %lld; start it earlier",
            (long long)span->first, (long long)count - 1);
    }
    span->end = span->end < count ? span->end : count;
    span->first = span->first < span->end ? span->first : span->end;
    return OSW_OK;
}

static osw_status run_range(sequence_run *run, frame_span span) {
    cli_sink *sink = run->sink;
    const bool skips = run->settings->resume || sink->is_finished;
    const int64_t length = span.end == OPEN_END ? OPEN_END : span.end - span.first;
    const int64_t total = skips ? count_missing(sink, span) : length;
    const int64_t written_before = sink->written;
    run->skipped += length - total;
    cli_progress progress = progress_start(run->console, total);
    osw_status status = OSW_OK;
    while (status == OSW_OK && span.first < span.end) {
        const frame_span gap = skips ? next_gap(sink, span) : span;
        if (gap.first < gap.end) {
            status = pipeline_run(&run->pipeline, gap, &progress, sink->written - written_before);
        }
        span.first = gap.end;
    }
    progress_end(&progress, sink->written - written_before);
    return status;
}

/* False at the end of the input, and after a stop. It reads no further than the line's end. */
static bool read_line(char line[LINE_SIZE]) {
    size_t length = 0;
    for (char letter = '\0'; letter != '\n' && !asked_to_stop();) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, POLL_MS) <= 0) {
            continue;
        }
        if (read(STDIN_FILENO, &letter, 1) != 1) {
            break;
        }
        if (strchr(" \t\r", letter) == NULL && length + 1 < LINE_SIZE) {
            line[length++] = letter;
        }
    }
    line[length > 0 && line[length - 1] == '\n' ? length - 1 : length] = '\0';
    return length > 0 && !asked_to_stop();
}

static osw_status run_line(sequence_run *run, const char *line, json_t *answer) {
    frame_span span;
    if (!read_span(line, &span)) {
        return FAIL(run->console, OSW_INVALID_ARGUMENT, "\"%s\" is not a range such as 100:200",
                    line);
    }
    TRY(fit_span(run, &span));
    json_object_update_new(answer, json_pack("{s:I, s:I}", "first", (json_int_t)span.first, "end",
                                             (json_int_t)span.end));
    if (span.first == span.end) {
        json_object_set_new(answer, "missing", report_missing(run->sink));
        return OSW_OK;
    }
    return run_range(run, span);
}

/* A range that fails does not end the run, but is its failure in the end. */
static osw_status run_piped_ranges(sequence_run *run) {
    cli_console *console = run->console;
    osw_status failure = OSW_OK;
    osw_error first_error = {""};
    for (char line[LINE_SIZE]; console->print_failure == 0 && read_line(line);) {
        if (line[0] == '\0') {
            continue;
        }
        const int64_t written_before = run->sink->written;
        json_t *answer = json_pack("{s:o}", "range", json_text(line));
        const osw_status status = run_line(run, line, answer);
        json_object_update_new(
            answer,
            json_pack("{s:b, s:I, s:o}", "done", status == OSW_OK,                  //
                      "written", (json_int_t)(run->sink->written - written_before), //
                      "error", status == OSW_OK ? json_null() : json_text(console->error.message)));
        json_object_update_new(answer, report_layout(run->sink));
        print_answer(console, answer);
        if (failure == OSW_OK) {
            failure = status;
            first_error = console->error;
        }
    }
    TRY(check_stop(console));
    console->error = first_error;
    return failure;
}

static osw_status conclude(sequence_run *run) {
    cli_sink *sink = run->sink;
    const sink_steps *steps = sink->steps;
    /* A whole run need not look. */
    json_t *missing =
        steps->find_gap != NULL && run->settings->range.given ? report_missing(sink) : json_array();
    osw_status status = OSW_OK;
    if (run->is_open && steps->conclude != NULL) {
        status = steps->conclude(sink, json_array_size(missing) == 0);
    }
    if (status == OSW_OK) {
        status = set_sequence_report(&run->pipeline, missing, run->skipped);
    }
    json_decref(missing);
    TRY(status);
    return run->is_open && steps->add_report != NULL ? steps->add_report(sink) : OSW_OK;
}

static void advise(sequence_run *run) {
    if (run->is_open && !run->source.is_stream && run->sink->steps->find_gap != NULL) {
        explain(&run->console->advice,
                "Finished frames are kept. %s the same command with --resume to go on.",
                asked_to_stop() ? "Run" : "Once that is mended, run");
    }
}

/* A stream cannot be resumed, so what came of it is concluded whatever ended it. */
static osw_status give_up(sequence_run *run, osw_status status) {
    if (run->source.is_stream && run->sink->written > 0) {
        const osw_error cause = run->console->error;
        TRY(conclude(run));
        run->console->error = cause;
    }
    return status;
}

static osw_status run_frames(sequence_run *run) {
    cli_sink *sink = run->sink;
    const frame_choice *range = &run->settings->range;
    frame_span span = range->span;
    TRY(fit_span(run, &span));
    const bool only_looks = span.first == span.end;
    if (sink->steps->open != NULL) {
        TRY(sink->steps->open(sink, only_looks));
    }
    run->is_open = !only_looks;
    const osw_status status = range->piped ? run_piped_ranges(run) : run_range(run, span);
    if (sink->closed) {
        return check_stop(run->console);
    }
    if (status != OSW_OK) {
        return give_up(run, status);
    }
    TRY(conclude(run));
    summarise_sequence(&run->pipeline, run->skipped);
    return OSW_OK;
}

osw_status run_sequence(cli_task *task) {
    static cli_sink *(*const creators[])(cli_task *, const cli_source *) = {
        [TO_FOLDER] = create_folder_sink,
        [TO_VIDEO] = create_video_sink,
        [TO_STANDARD_OUTPUT] = create_raw_sink};
    sequence_run run = {
        .settings = task->job.settings, .console = task->job.console, .source = source_of(task)};
    run.sink = creators[destination_of(run.settings)](task, &run.source);
    if (run.sink == NULL) {
        return FAIL(run.console, OSW_OUT_OF_MEMORY, "out of memory");
    }
    run.pipeline =
        (cli_pipeline){.source = &run.source, .sink = run.sink, .open_ms = task->job.load_ms};
    const osw_status status = run_frames(&run);
    if (status != OSW_OK) {
        advise(&run);
    }
    pipeline_release(&run.pipeline);
    json_decref(run.sink->job);
    run.sink->steps->destroy(run.sink);
    return status;
}
