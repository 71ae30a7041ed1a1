#include "cli/frames/pipeline.h"

#include "cli/frames/ring.h"
#include "cli/signals.h"

#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TICK_MS = 50, MOST_THREADS = MOST_READERS + MOST_WRITERS };

/* How long a stop waits for the reader of standard output to take a whole frame. */
enum { GRACE_MS = 500 };

/* One span. The lock guards all that follows it. */
typedef struct span_run {
    cli_pipeline *pipeline;
    frame_span span;
    int64_t start; /* of the frames that are read: the filter needs some before the span */

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    pthread_cond_t thread_left;
    int64_t next_to_submit;
    int64_t next_to_deliver;
    bool reading_is_over;
    bool plans_again; /* from the frame at which reading ended */
    bool writing_failed;
    int32_t readers_left;
    int32_t writers_left;
    osw_status status;
    osw_error error;
    int64_t failed_at; /* the earliest frame's failure is the one to tell of */
} span_run;

typedef struct span_worker {
    span_run *run;
    int32_t number; /* among the readers, or among the writers */
    int64_t frames;
    double busy_ms;
    osw_error error;
} span_worker;

static void fail(span_run *run, int64_t index, osw_status status, const osw_error *error) {
    if (status != OSW_OK && (run->status == OSW_OK || index < run->failed_at)) {
        run->status = status;
        run->error = *error;
        run->failed_at = index;
    }
}

/* False if the turn will never come. */
static bool await_turn(span_run *run, const int64_t *next, int64_t index, const bool *is_over) {
    pthread_mutex_lock(&run->lock);
    while (*next != index && !*is_over) {
        pthread_cond_wait(&run->turn_passed, &run->lock);
    }
    const bool has_turn = !*is_over;
    pthread_mutex_unlock(&run->lock);
    return has_turn;
}

static void leave(span_worker *self, int32_t *left, bool *failed, int64_t index,
                  osw_status status) {
    span_run *run = self->run;
    pthread_mutex_lock(&run->lock);
    fail(run, index, status, &self->error);
    *failed |= status != OSW_OK;
    --*left;
    pthread_cond_broadcast(&run->turn_passed);
    pthread_cond_signal(&run->thread_left);
    pthread_mutex_unlock(&run->lock);
}

static void pass_turn(span_run *run, int64_t *next) {
    pthread_mutex_lock(&run->lock);
    ++*next;
    pthread_cond_broadcast(&run->turn_passed);
    pthread_mutex_unlock(&run->lock);
}

static void end_reading(span_run *run) {
    pthread_mutex_lock(&run->lock);
    run->reading_is_over = true;
    pthread_cond_broadcast(&run->turn_passed);
    pthread_mutex_unlock(&run->lock);
    osw_sequence_end(run->pipeline->sequence);
}

static osw_status submit(span_worker *self, const osw_sequence_frame *frame, int64_t index,
                         uint32_t late) {
    osw_sequence *sequence = self->run->pipeline->sequence;
    TRY(osw_sequence_set_late(sequence, frame, late, &self->error));
    return osw_sequence_submit(sequence, frame, NULL, index >= self->run->span.first, &self->error);
}

/* Sets `index` to the frame's, and `goes_on` if there may be another. */
static osw_status read_frame(span_worker *self, int64_t *index, bool *goes_on) {
    span_run *run = self->run;
    cli_pipeline *pipeline = run->pipeline;
    const osw_sequence_frame *frame = NULL;
    *goes_on = false;
    TRY(osw_sequence_borrow(pipeline->sequence, &frame, &self->error));
    if (frame == NULL) {
        return OSW_OK;
    }
    *index = run->start + frame->index;
    osw_frame read = {0};
    osw_status status = OSW_OK;
    if (*index < run->span.end) {
        const double start = milliseconds_now();
        status =
            source_read(pipeline->source, self->number, *index, frame->images, &read, &self->error);
        self->busy_ms += milliseconds_now() - start;
        self->frames += read.image_count > 0;
    }
    if (!await_turn(run, &run->next_to_submit, *index, &run->reading_is_over)) {
        return OSW_OK;
    }
    run->plans_again = read.shows_more != 0;
    if (status == OSW_OK && read.image_count > 0 && !run->plans_again) {
        status = submit(self, frame, *index, read.late);
        *goes_on = status == OSW_OK;
    }
    if (*goes_on) {
        pass_turn(run, &run->next_to_submit);
    } else {
        end_reading(run);
    }
    return status;
}

static void *read_frames(void *argument) {
    span_worker *self = argument;
    osw_status status = OSW_OK;
    int64_t index = OPEN_END;
    for (bool goes_on = true; goes_on;) {
        status = read_frame(self, &index, &goes_on);
    }
    leave(self, &self->run->readers_left, &self->run->reading_is_over, index, status);
    return NULL;
}

static osw_status prepare_frame(cli_sink *sink, const sink_frame *frame, osw_shares *shares,
                                osw_error *error) {
    if (!sink->task->meanings.is_sample) {
        TRY(find_shares(&sink->task->meanings, frame->results, shares, error));
    }
    if (sink->task->steps->tally != NULL) {
        TRY(sink->task->steps->tally(sink->task, frame->results, error));
    }
    return sink->steps->prepare != NULL ? sink->steps->prepare(sink, frame, error) : OSW_OK;
}

/* In the frames' order, and before a live reader gets the frame. */
static void record_frame(cli_task *task, const sink_frame *frame, const osw_shares *shares) {
    if (!task->meanings.is_sample) {
        add_shares(&task->meanings, shares);
    }
    log_cameras(&task->cameras, &task->job, frame->index, &frame->results->states);
}

static osw_status write_frame(span_worker *self, const sink_frame *frame) {
    span_run *run = self->run;
    cli_sink *sink = run->pipeline->sink;
    double start = milliseconds_now();
    osw_shares shares;
    const osw_status prepared = prepare_frame(sink, frame, &shares, &self->error);
    self->busy_ms += milliseconds_now() - start;
    if (await_turn(run, &run->next_to_deliver, frame->index, &run->writing_failed)) {
        TRY(prepared);
        record_frame(sink->task, frame, &shares);
        start = milliseconds_now();
        TRY(sink->steps->deliver(sink, frame, &self->error));
        self->busy_ms += milliseconds_now() - start;
        pass_turn(run, &run->next_to_deliver);
    }
    return osw_sequence_release(run->pipeline->sequence, frame->results, &self->error);
}

static void *write_frames(void *argument) {
    span_worker *self = argument;
    span_run *run = self->run;
    osw_sequence *sequence = run->pipeline->sequence;
    sink_frame frame = {.writer = self->number};
    osw_status status = OSW_OK;
    do {
        status = osw_sequence_take(sequence, &frame.results, &self->error);
        frame.index = OPEN_END;
        if (status == OSW_OK && frame.results != NULL) {
            frame.index = run->start + frame.results->index;
            status = write_frame(self, &frame);
        }
    } while (status == OSW_OK && frame.results != NULL);
    if (status != OSW_OK) {
        osw_sequence_cancel(sequence);
    }
    leave(self, &run->writers_left, &run->writing_failed, frame.index, status);
    return NULL;
}

static void await_tick(span_run *run) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const long nanoseconds = until.tv_nsec + TICK_MS * 1000000L;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_cond_timedwait(&run->thread_left, &run->lock, &until);
}

/* Shows the progress, and after a stop frees the threads that wait on a pipe. */
static void supervise(span_run *run, const pthread_t *threads, int32_t count,
                      cli_progress *progress, int64_t done_before) {
    cli_pipeline *pipeline = run->pipeline;
    const cli_settings *settings = pipeline->sink->task->job.settings;
    double stopped_at = INFINITY;
    pthread_mutex_lock(&run->lock);
    while (run->readers_left + run->writers_left > 0) {
        await_tick(run);
        const int64_t done = run->next_to_deliver - run->span.first;
        const bool stops = asked_to_stop() || run->writing_failed;
        pthread_mutex_unlock(&run->lock);
        progress_update(progress, done_before + done);
        if (stops) {
            stopped_at = fmin(stopped_at, milliseconds_now());
            osw_sequence_cancel(pipeline->sequence);
        }
        if (stops && pipeline->source->is_stream) {
            abandon_stream(STDIN_FILENO, threads, count);
        }
        if (milliseconds_now() - stopped_at > GRACE_MS &&
            destination_of(settings) == TO_STANDARD_OUTPUT) {
            abandon_stream(STDOUT_FILENO, threads, count);
        }
        pthread_mutex_lock(&run->lock);
    }
    pthread_mutex_unlock(&run->lock);
}

static void run_threads(span_run *run, cli_progress *progress, int64_t done_before) {
    cli_pipeline *pipeline = run->pipeline;
    span_worker workers[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    int32_t count = 0;
    pthread_mutex_lock(&run->lock);
    for (; count < pipeline->source->readers + pipeline->sink->writers; count++) {
        const bool reads = count < pipeline->source->readers;
        span_worker *worker = &workers[count];
        *worker =
            (span_worker){.run = run, .number = reads ? count : count - pipeline->source->readers};
        const int cause =
            pthread_create(&threads[count], NULL, reads ? read_frames : write_frames, worker);
        if (cause != 0) {
            explain(&worker->error, "cannot start a thread: %s; lower --threads", strerror(cause));
            fail(run, 0, OSW_OUT_OF_MEMORY, &worker->error);
            run->writing_failed = true;
            break;
        }
        ++*(reads ? &run->readers_left : &run->writers_left);
    }
    pthread_mutex_unlock(&run->lock);
    supervise(run, threads, count, progress, done_before);
    for (int32_t i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        *(i < pipeline->source->readers ? &pipeline->read_ms : &pipeline->write_ms) +=
            workers[i].busy_ms;
        pipeline->frames_read += workers[i].frames;
    }
}

void pipeline_release(cli_pipeline *pipeline) {
    osw_sequence_destroy(pipeline->sequence);
    pipeline->sequence = NULL;
    source_release(pipeline->source);
}

static void run_span(span_run *run, cli_progress *progress, int64_t done_before) {
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&run->lock, NULL);
    pthread_cond_init(&run->turn_passed, NULL);
    pthread_cond_init(&run->thread_left, &steady);
    run_threads(run, progress, done_before);
    pthread_cond_destroy(&run->thread_left);
    pthread_cond_destroy(&run->turn_passed);
    pthread_mutex_destroy(&run->lock);
    pthread_condattr_destroy(&steady);
}

static osw_status start_ring(cli_pipeline *pipeline) {
    cli_sink *sink = pipeline->sink;
    cli_task *task = sink->task;
    const int32_t needed = results_for_shares(&task->meanings);
    task->meanings.is_sample = sink->results != 0 && (sink->results & needed) != needed;
    if (task->meanings.is_sample || task->settings.repeat > 1) {
        TRY(task_sample(task));
    }
    return create_ring(pipeline->source, sink, &pipeline->sequence, &task->job.console->error);
}

/* A pipe cannot be searched ahead, so its plan is made again when a frame shows more. The frames
 * before that one have all been written. */
static osw_status plan_again(span_run *run) {
    cli_pipeline *pipeline = run->pipeline;
    pipeline_release(pipeline);
    run->start = run->next_to_submit;
    run->reading_is_over = false;
    run->plans_again = false;
    TRY(task_plan_again(pipeline->sink->task));
    return start_ring(pipeline);
}

osw_status pipeline_run(cli_pipeline *pipeline, frame_span span, cli_progress *progress,
                        int64_t done_before) {
    cli_sink *sink = pipeline->sink;
    cli_console *console = sink->task->job.console;
    TRY(pipeline->sequence == NULL ? start_ring(pipeline)
                                   : osw_sequence_restart(pipeline->sequence, &console->error));
    const double start_ms = milliseconds_now();
    const int64_t look_back = pipeline->source->look_back;
    span_run run = {.pipeline = pipeline,
                    .span = span,
                    .start = span.first > look_back ? span.first - look_back : 0,
                    .next_to_deliver = span.first};
    run.next_to_submit = run.start;
    if (sink->steps->begin != NULL) {
        run.status = sink->steps->begin(sink, span, &run.error);
    }
    while (run.status == OSW_OK) {
        run_span(&run, progress, done_before);
        if (run.status != OSW_OK || !run.plans_again || asked_to_stop()) {
            break;
        }
        run.status = plan_again(&run);
        run.error = console->error;
    }
    sink->written += run.next_to_deliver - span.first;
    if (sink->steps->end != NULL) {
        osw_error error = {""};
        fail(&run, OPEN_END, sink->steps->end(sink, run.status != OSW_OK, &error), &error);
    }
    pipeline->elapsed_ms += milliseconds_now() - start_ms;
    /* What failed after a stop most likely failed because of it. */
    TRY(check_stop(console));
    console->error = run.error;
    return run.status;
}
