/* A video. Its pieces and the job file lie in a folder beside it until every frame is there. Its
 * report, VIDEO.json, then keeps the job, so that a finished video is known for what it is. */
#include "cli/frames/progress.h"
#include "cli/frames/video_files.h"
#include "cli/frames/video_format.h"
#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_VIDEO_WRITERS = 2, LOCK_PAUSE_US = 50000 };

typedef struct video_sink {
    cli_sink common;
    const char *path;
    cli_path folder;
    cli_path report;
    video_format format;
    cli_claim claim;
    osw_video
        *video; /* NULL if the video is finished, or if a run that only looks finds no pieces */
    int join_lock;
    int64_t span_end;
    frame_span joined; /* by this run */
    bool joined_all;
    double join_ms;
    osw_image pictures[MOST_VIDEO_WRITERS]; /* made from a disparity */
} video_sink;

/* A stream's video starts at its first frame, wherever that is. */
static int64_t origin_of(const cli_sink *sink) {
    return sink->source->is_stream ? sink->task->job.settings->range.span.first : 0;
}

static frame_span find_gap(cli_sink *common, frame_span within) {
    const video_sink *sink = (video_sink *)common;
    int64_t gap[2];
    if (sink->common.is_finished) {
        return (frame_span){within.end, within.end};
    }
    if (sink->video == NULL || common->source->is_stream ||
        osw_video_missing(sink->video, within.first, within.end, gap, NULL) != OSW_OK) {
        return within;
    }
    return (frame_span){gap[0], gap[1]};
}

static osw_status enter(video_sink *sink, bool afresh) {
    cli_sink *common = &sink->common;
    TRY(claim_take(&sink->claim, sink->folder.text, &common->task->job.console->error));
    if (claim_sweep(&sink->claim).live > 0 && afresh) {
        return refuse_busy(common, sink->path);
    }
    clear_pieces_folder(&sink->claim, afresh);
    return enter_job(common, &sink->claim, afresh);
}

static osw_status open_video(cli_sink *common, bool only_looks) {
    video_sink *sink = (video_sink *)common;
    const cli_job *job = &common->task->job;
    const cli_settings *settings = job->settings;
    osw_error *error = &job->console->error;
    TRY(task_spare(common->task, sink->path));
    TRY(task_spare(common->task, sink->report.text));
    TRY(osw_video_folder(sink->path, sink->folder.text, sizeof sink->folder.text, error));
    TRY(choose_video_format(common->task, &sink->format));
    TRY(describe_job(common, sink->format.file));
    json_object_update_new(json_object_get(common->job, "settings"),
                           describe_video_format(&sink->format));
    common->boundary = osw_video_usual_piece_frames(common->task->width, common->task->height);

    osw_error difference;
    const job_match match = compare_job_file(common, sink->folder.text, &difference);
    const video_record record = read_record(common, sink->report.text);
    /* Trying settings on one clip loses nothing that this run would not write again. */
    const bool tries_again =
        match == JOB_OTHER && record.is_only_clip && !settings->resume && !settings->range.piped;
    /* The same job's pieces stay until they are written again, in case --resume was forgotten. */
    const bool afresh =
        (!joins_job(settings) && match != JOB_SAME) || common->source->is_stream || tries_again;
    if (!afresh && match == JOB_OTHER) {
        return refuse_other_job(common, sink->folder.text, &difference);
    }
    common->is_finished = !afresh && match == JOB_ABSENT && record.is_whole;
    if (common->is_finished && record.match == JOB_OTHER) {
        return refuse_other_job(common, sink->path, &record.difference);
    }
    if (!only_looks) {
        remove_old_folders(sink->folder.text);
    }
    if (common->is_finished || (only_looks && match != JOB_SAME)) {
        return OSW_OK;
    }
    if (!only_looks) {
        TRY(enter(sink, afresh));
    }
    const osw_status status =
        osw_video_open(sink->path, &sink->format.options, &sink->video, error);
    if (status != OSW_OK && !only_looks && (afresh || match == JOB_ABSENT)) {
        claim_release(&sink->claim);
        osw_video_remove_pieces(sink->path, NULL);
    }
    return status;
}

static osw_status begin(cli_sink *common, frame_span span, osw_error *error) {
    (void)error;
    ((video_sink *)common)->span_end = common->source->is_stream ? OPEN_END : span.end;
    return OSW_OK;
}

static osw_status prepare(cli_sink *common, const sink_frame *frame, osw_error *error) {
    video_sink *sink = (video_sink *)common;
    return draw_video_frame(common->task, &sink->format, frame->results,
                            &sink->pictures[frame->writer], error);
}

static osw_status deliver(cli_sink *common, const sink_frame *frame, osw_error *error) {
    const video_sink *sink = (video_sink *)common;
    const osw_image *picture =
        common->task->stereo != NULL ? &sink->pictures[frame->writer] : &frame->results->panorama;
    return osw_video_write(sink->video, frame->index - origin_of(common), sink->span_end, picture,
                           error);
}

/* A lossy piece that a stop cuts short is of no use to a resumed job, so it is not waited for. */
static osw_status end(cli_sink *common, bool failed, osw_error *error) {
    (void)failed;
    const video_sink *sink = (video_sink *)common;
    const bool is_useless = asked_to_stop() && !common->source->is_stream &&
                            sink->format.options.codec != OSW_CODEC_FFV1;
    return is_useless ? OSW_OK : osw_video_flush(sink->video, error);
}

/* Runs join one at a time, so that no clip replaces the whole video. */
static osw_status await_join(video_sink *sink) {
    const cli_path path = path_of("%s/%s", sink->folder.text, JOB_FILE_NAME);
    sink->join_lock = open(path.text, O_RDWR | O_CLOEXEC);
    while (sink->join_lock >= 0 && flock(sink->join_lock, LOCK_EX | LOCK_NB) != 0 &&
           errno == EWOULDBLOCK) {
        TRY(check_stop(sink->common.task->job.console));
        usleep(LOCK_PAUSE_US);
    }
    sink->common.is_finished = !has_file(path.text) && has_file(sink->path);
    return OSW_OK;
}

static osw_status join(video_sink *sink, frame_span span) {
    const cli_sink *common = &sink->common;
    const cli_job *job = &common->task->job;
    const double time = source_label(common->source, span.first).time;
    const osw_join_options options = {
        .size = sizeof options,
        .panorama = common->task->stitcher != NULL,
        .sound = sink->format.sound,
        .sound_time = job->format.sound_start + (isnan(time) ? 0 : time),
        .should_stop = common->source->is_stream ? NULL : is_cancelled};
    const double start = milliseconds_now();
    progress_say(job->console, "joining the video");
    TRY(osw_video_join(sink->video, span.first - origin_of(common), span.end - origin_of(common),
                       &options, &job->console->error));
    sink->joined = span;
    sink->join_ms = milliseconds_now() - start;
    return OSW_OK;
}

static osw_status conclude(cli_sink *common, bool is_whole) {
    video_sink *sink = (video_sink *)common;
    const frame_choice *range = &common->task->job.settings->range;
    const int64_t count = common->source->count;
    if (sink->common.is_finished || (range->piped && !is_whole)) {
        return OSW_OK;
    }
    if (common->source->is_stream) {
        sink->joined_all = true;
        return common->written > 0
                   ? join(sink,
                          (frame_span){range->span.first, range->span.first + common->written})
                   : osw_video_remove_pieces(sink->path, &common->task->job.console->error);
    }
    TRY(await_join(sink));
    if (sink->common.is_finished) {
        return OSW_OK;
    }
    sink->joined_all = count_missing(common, (frame_span){0, count}) == 0;
    const video_record record = read_record(common, sink->report.text);
    if (!sink->joined_all && record.is_whole && record.match == JOB_SAME) {
        return OSW_OK;
    }
    const frame_span clip = {range->span.first, range->span.end < count ? range->span.end : count};
    return join(sink, sink->joined_all ? (frame_span){0, count} : clip);
}

static osw_status add_report(cli_sink *common) {
    video_sink *sink = (video_sink *)common;
    const cli_job *job = &common->task->job;
    const int64_t count = common->source->count;
    if (sink->joined.end == 0) {
        return OSW_OK;
    }
    const int64_t kept =
        sink->joined_all ? 0 : count - count_missing(common, (frame_span){0, count});
    json_t *video = json_pack("{s:I, s:I, s:b, s:I, s:I, s:O}",              //
                              "first", (json_int_t)sink->joined.first,       //
                              "end", (json_int_t)sink->joined.end,           //
                              "whole", sink->joined_all,                     //
                              "frames_kept", (json_int_t)kept,               //
                              "bytes", (json_int_t)size_of_file(sink->path), //
                              "job", common->job);
    json_object_set_new(job->console->report, "video", video);
    json_object_set_new(json_object_get(job->console->report, "timings"), "join_ms",
                        json_milliseconds(sink->join_ms));
    TRY(job_write_report(job, sink->folder.text, sink->claim.tag));
    if (rename(path_of("%s/result.json", sink->folder.text).text, sink->report.text) != 0) {
        return refuse_writing(sink->report.text, &job->console->error);
    }
    if (!sink->joined_all) {
        return OSW_OK;
    }
    claim_release(&sink->claim);
    return osw_video_remove_pieces(sink->path, &job->console->error);
}

static void summarise(const cli_sink *common) {
    const video_sink *sink = (const video_sink *)common;
    cli_console *console = common->task->job.console;
    if (sink->joined.end > 0 && !sink->joined_all) {
        say(console,
            "  It is a clip of frames %lld:%lld. Its pieces stay in %s for further ranges; delete "
            "that if none come",
            (long long)sink->joined.first, (long long)sink->joined.end, sink->folder.text);
    }
    if (sink->joined.end > 0 && sink->format.file == OSW_FILE_DISPARITY) {
        say(console,
            "  A value V there is a disparity of V / 16 %+d; 0 is unknown, and 65535 too near",
            common->task->min_disparity - 1);
    }
}

static void destroy(cli_sink *common) {
    video_sink *sink = (video_sink *)common;
    osw_video_close(sink->video);
    claim_release(&sink->claim);
    if (sink->join_lock >= 0) {
        close(sink->join_lock);
    }
    if (sink->common.is_finished || sink->joined_all) {
        rmdir(sink->folder.text); /* NFS keeps it for as long as a file there is open */
    }
    for (int i = 0; i < MOST_VIDEO_WRITERS; i++) {
        osw_image_free(&sink->pictures[i]);
    }
    free(sink);
}

cli_sink *create_video_sink(cli_task *task, const cli_source *source) {
    static const sink_steps steps = {.open = open_video,
                                     .find_gap = find_gap,
                                     .begin = begin,
                                     .end = end,
                                     .prepare = prepare,
                                     .deliver = deliver,
                                     .conclude = conclude,
                                     .add_report = add_report,
                                     .summarise = summarise,
                                     .destroy = destroy};
    video_sink *sink = calloc(1, sizeof *sink);
    if (sink == NULL) {
        return NULL;
    }
    sink->common =
        (cli_sink){.steps = &steps,
                   .task = task,
                   .source = source,
                   .results = task->stereo != NULL ? OSW_RESULT_DISPARITY : OSW_RESULT_PANORAMA,
                   .writers = MOST_VIDEO_WRITERS};
    sink->path = task->job.settings->output;
    sink->report = path_of("%s.json", sink->path);
    sink->join_lock = -1;
    return &sink->common;
}
