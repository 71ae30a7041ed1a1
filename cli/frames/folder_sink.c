/* A folder of frames.
 *
 * A frame is finished when all its files are there. A fresh run into another job's folder deletes
 * no frame: before it replaces the job file it marks each old one in .stale/, until it has
 * rewritten it. */
#include "cli/frames/shared_job.h"
#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct folder_sink folder_sink;

typedef struct folder_writer {
    folder_sink *sink;
    osw_output *output;
} folder_writer;

struct folder_sink {
    cli_sink common;
    const char *folder;
    osw_output_options options;
    cli_claim claim;
    cli_path stale;
    bool has_stale;
    folder_writer writers[MOST_WRITERS];
    _Atomic(folder_writer *) speaker; /* whose notes are passed on; the others would repeat them */
};

static const char *name_in(const folder_sink *sink, const osw_frame_label *label) {
    return sink->common.source->count != 1 ? label->name : NULL;
}

static cli_path mark_of(const folder_sink *sink, const osw_frame_label *label) {
    return path_of("%s/%s", sink->stale.text, label->name);
}

typedef struct census {
    const char *folder;
    int present;
    int absent;
} census;

static void count_file(void *user, const char *name) {
    census *files = user;
    ++*(has_file(path_of("%s/%s", files->folder, name).text) ? &files->present : &files->absent);
}

static census count_files(const folder_sink *sink, const osw_frame_label *label) {
    census files = {sink->folder, 0, 0};
    osw_output_list_files(&sink->options, task_kind(sink->common.task), name_in(sink, label),
                          count_file, &files, NULL);
    return files;
}

static bool is_finished(const folder_sink *sink, int64_t index) {
    const osw_frame_label label = source_label(sink->common.source, index);
    const census files = count_files(sink, &label);
    return files.present > 0 && files.absent == 0 &&
           !(sink->has_stale && access(mark_of(sink, &label).text, F_OK) == 0);
}

static frame_span find_gap(cli_sink *common, frame_span within) {
    const folder_sink *sink = (folder_sink *)common;
    if (common->source->is_stream) {
        return within;
    }
    /* A single frame's files may since have been replaced by a run that keeps no job file. */
    if (common->source->count == 1 && common->written == 0) {
        return within;
    }
    while (within.first < within.end && is_finished(sink, within.first)) {
        within.first++;
    }
    frame_span gap = {within.first, within.first};
    while (gap.end < within.end && !is_finished(sink, gap.end)) {
        gap.end++;
    }
    return gap;
}

/* The first frame from `index` on that has any file, or the count of frames. */
static int64_t next_written(const folder_sink *sink, int64_t index) {
    const cli_source *source = sink->common.source;
    for (; !source->is_stream && source->count > 1 && index < source->count && !asked_to_stop();
         index++) {
        const osw_frame_label label = source_label(source, index);
        if (count_files(sink, &label).present > 0) {
            return index;
        }
    }
    return source->count;
}

static osw_status mark_old_frames(folder_sink *sink) {
    cli_console *console = sink->common.task->job.console;
    const cli_source *source = sink->common.source;
    for (int64_t i = next_written(sink, 0); i < source->count; i = next_written(sink, i + 1)) {
        const osw_frame_label label = source_label(source, i);
        const bool has_folder = mkdir(sink->stale.text, 0777) == 0 || errno == EEXIST;
        const int mark =
            has_folder ? open(mark_of(sink, &label).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                       : -1;
        if (mark < 0) {
            return refuse_writing(sink->stale.text, &console->error);
        }
        close(mark);
    }
    return check_stop(console);
}

static osw_status start_afresh(folder_sink *sink, job_match match) {
    cli_sink *common = &sink->common;
    if (claim_sweep(&sink->claim).live > 0) {
        return refuse_busy(common, sink->folder);
    }
    TRY(mark_old_frames(sink));
    if (match != JOB_ABSENT) {
        unlink(path_of("%s/result.json", sink->folder).text);
    }
    return enter_job(common, &sink->claim, true);
}

static osw_status check_joinable(const folder_sink *sink, job_match match, osw_error *difference) {
    const cli_sink *common = &sink->common;
    /* A run that starts meanwhile writes its job file before any frame. */
    if (match == JOB_ABSENT && next_written(sink, 0) < common->source->count) {
        match = compare_job_file(common, sink->folder, difference);
        if (match == JOB_ABSENT) {
            explain(difference, "it has frames, but no %s to tell their settings", JOB_FILE_NAME);
            match = JOB_OTHER;
        }
    }
    return match == JOB_OTHER ? refuse_other_job(common, sink->folder, difference) : OSW_OK;
}

static osw_status spare_inputs(const folder_sink *sink) {
    const cli_task *task = sink->common.task;
    const osw_frame_label label = source_label(sink->common.source, 0);
    TRY(task_spare(task, path_of("%s/%s", sink->folder, JOB_FILE_NAME).text));
    return task_spare_frame(task, name_in(sink, &label));
}

static osw_status open_folder(cli_sink *common, bool only_looks) {
    folder_sink *sink = (folder_sink *)common;
    const cli_job *job = &common->task->job;
    TRY(describe_job(common, task_files(common->task)));
    osw_error difference;
    const job_match match = compare_job_file(common, sink->folder, &difference);
    if (match != JOB_SAME) { /* which spares every range a look at all the inputs */
        TRY(spare_inputs(sink));
    }
    if (joins_job(job->settings)) {
        TRY(check_joinable(sink, match, &difference));
    }
    TRY(check_stop(job->console));
    if (!only_looks) {
        TRY(claim_take(&sink->claim, sink->folder, &job->console->error));
        sink->options.tag = sink->claim.tag;
        if (joins_job(job->settings) || match == JOB_SAME) {
            TRY(enter_job(common, &sink->claim, false));
            claim_sweep(&sink->claim);
        } else {
            TRY(start_afresh(sink, match));
        }
    }
    sink->has_stale = access(sink->stale.text, F_OK) == 0;
    return OSW_OK;
}

static void pass_note(void *user, const char *message) {
    folder_writer *writer = user;
    folder_writer *speaker = NULL;
    if (atomic_compare_exchange_strong(&writer->sink->speaker, &speaker, writer) ||
        speaker == writer) {
        note(writer->sink->common.task->job.console, message);
    }
}

static osw_status begin(cli_sink *common, frame_span span, osw_error *error) {
    (void)span;
    folder_sink *sink = (folder_sink *)common;
    osw_output_options options = sink->options;
    options.threads = (common->task->job.runner.device.threads - 1) / common->writers + 1;
    options.note = pass_note;
    for (folder_writer *writer = sink->writers; writer < sink->writers + common->writers;
         writer++) {
        writer->sink = sink;
        options.user = writer;
        if (writer->output == NULL) {
            TRY(osw_output_create(sink->folder, &options, &writer->output, error));
        }
    }
    return OSW_OK;
}

static void drop_outputs(folder_sink *sink) {
    for (int32_t i = 0; i < MOST_WRITERS; i++) {
        osw_output_destroy(sink->writers[i].output);
        sink->writers[i].output = NULL;
    }
}

static osw_status end(cli_sink *common, bool failed, osw_error *error) {
    (void)error;
    if (failed) {
        drop_outputs((folder_sink *)common);
    }
    return OSW_OK;
}

static osw_status prepare(cli_sink *common, const sink_frame *frame, osw_error *error) {
    const folder_sink *sink = (folder_sink *)common;
    const osw_frame_label label = source_label(common->source, frame->index);
    return common->task->steps->add_files(common->task, sink->writers[frame->writer].output,
                                          name_in(sink, &label), frame->results, error);
}

static osw_status deliver(cli_sink *common, const sink_frame *frame, osw_error *error) {
    const folder_sink *sink = (folder_sink *)common;
    TRY(osw_output_commit(sink->writers[frame->writer].output, error));
    if (sink->has_stale) {
        const osw_frame_label label = source_label(common->source, frame->index);
        unlink(mark_of(sink, &label).text);
    }
    return OSW_OK;
}

static osw_status conclude(cli_sink *common, bool is_whole) {
    const folder_sink *sink = (folder_sink *)common;
    if (is_whole) {
        remove_folder(sink->stale.text);
    }
    claim_sweep(&sink->claim);
    return OSW_OK;
}

static osw_status add_report(cli_sink *common) {
    const folder_sink *sink = (folder_sink *)common;
    if (common->written == 0 && has_file(path_of("%s/result.json", sink->folder).text)) {
        return OSW_OK;
    }
    return job_write_report(&common->task->job, sink->folder, sink->claim.tag);
}

static void destroy(cli_sink *common) {
    folder_sink *sink = (folder_sink *)common;
    drop_outputs(sink);
    claim_release(&sink->claim);
    free(sink);
}

cli_sink *create_folder_sink(cli_task *task, const cli_source *source) {
    static const sink_steps steps = {.open = open_folder,
                                     .find_gap = find_gap,
                                     .begin = begin,
                                     .end = end,
                                     .prepare = prepare,
                                     .deliver = deliver,
                                     .conclude = conclude,
                                     .add_report = add_report,
                                     .destroy = destroy};
    folder_sink *sink = calloc(1, sizeof *sink);
    if (sink == NULL) {
        return NULL;
    }
    sink->common = (cli_sink){
        .steps = &steps, .task = task, .source = source, .boundary = 1, .writers = MOST_WRITERS};
    sink->folder = task->job.settings->output;
    sink->stale = path_of("%s/.stale", sink->folder);
    sink->options = task_output_options(task);
    sink->options.nearest_shown = source->count != 1 ? task->nearest : 0;
    return &sink->common;
}
