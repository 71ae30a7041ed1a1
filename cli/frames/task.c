#include "cli/frames/task.h"

#include "cli/files.h"
#include "cli/frames/job_file.h"
#include "cli/frames/old_job.h"
#include "cli/frames/sink.h"
#include "cli/signals.h"

#include <string.h>

osw_status task_read_first(cli_task *task) {
    osw_frame frame;
    TRY(job_read_frame(&task->job, task->job.format.key_frame, &frame));
    task->late = frame.late;
    task->camera_count = frame.image_count;
    memcpy(task->first, frame.images, (size_t)frame.image_count * sizeof *frame.images);
    return OSW_OK;
}

size_t row_bytes(const osw_image *image) {
    static const size_t sample_bytes[] = {[OSW_U8] = 1, [OSW_U16] = 2, [OSW_F32] = 4};
    return (size_t)image->width * (size_t)image->channels * sample_bytes[image->type];
}

int32_t task_kind(const cli_task *task) { return task->stereo != NULL ? 2 : 0; }

int32_t task_files(const cli_task *task) {
    const int32_t chosen = task->job.settings->files;
    /* An old job's finished frames would otherwise lack a file. */
    const int32_t newer = task->joins_old_job && task->stereo != NULL ? OSW_FILE_DISTANCE : 0;
    return task->files & (chosen != 0 ? chosen : ~newer);
}

osw_output_options task_output_options(const cli_task *task) {
    osw_output_options options = job_output_options(&task->job);
    options.omitted = (NO_FILE - 1) & ~task_files(task);
    return options;
}

osw_status task_spare(const cli_task *task, const char *path) {
    const cli_settings *settings = task->job.settings;
    cli_console *console = task->job.console;
    const text_list *inputs = &settings->operands;
    for (int32_t i = 0; i < inputs->count + 2; i++) {
        const char *input =
            i < inputs->count ? inputs->items[i] : settings->masks[i - inputs->count];
        if (input != NULL && is_same_file(path, input)) {
            return FAIL(console, OSW_FILE_ERROR,
                        "%s: writing there would replace the input %s; choose another name", path,
                        input);
        }
    }
    return size_of_file(path) >= 0 ? osw_capture_spare(task->job.capture, path, &console->error)
                                   : OSW_OK;
}

typedef struct sparing {
    const cli_task *task;
    osw_status status;
} sparing;

/* A sub-folder of results must be no camera's either, whatever its frames are called. */
static void spare_file(void *user, const char *name) {
    sparing *check = user;
    const char *folder = check->task->job.settings->output;
    if (check->status == OSW_OK) {
        check->status = task_spare(check->task, path_of("%s/%s", folder, name).text);
    }
    if (check->status == OSW_OK && strchr(name, '/') != NULL) {
        check->status =
            task_spare(check->task, path_of("%s/%.*s", folder, (int)strcspn(name, "/"), name).text);
    }
}

osw_status task_spare_frame(const cli_task *task, const char *name) {
    const osw_output_options options = task_output_options(task);
    sparing check = {task, OSW_OK};
    spare_file(&check, "result.json");
    TRY(osw_output_list_files(&options, task_kind(task), name, spare_file, &check,
                              &task->job.console->error));
    return check.status;
}

json_t *task_settings(const cli_task *task) {
    const optional_real skew = task->settings.max_skew;
    json_t *settings = task->steps->report_settings(task);
    json_object_update_new(
        settings, json_pack("{s:b, s:o}", "align", !task->settings.align_off, //
                            "max_skew", skew.given ? json_distance(skew.value) : json_null()));
    return settings;
}

json_t *task_report(cli_task *task) {
    const cli_job *job = &task->job;
    if (!task->solves_nothing) {
        note_if_little_is_measured(&task->meanings, job,
                                   name_lasting_faults(&task->cameras, job).message);
    }
    json_t *details = json_pack("{s:o, s:o, s:o}", "settings", task_settings(task), //
                                "shares", report_meanings(&task->meanings),         //
                                "left_out", report_cameras_left_out(&task->cameras, job));
    json_object_update_new(details, task->steps->report(task));
    json_object_update_new(details, report_alignment(&task->job, &task->alignment));
    return details;
}

void task_summarise(const cli_task *task) {
    task->steps->summarise(task);
    summarise_meanings(&task->meanings, &task->job);
    summarise_cameras_left_out(&task->cameras, &task->job);
}

static osw_status count_meanings(cli_task *task, const osw_sequence_frame *frame) {
    osw_shares shares;
    TRY(find_shares(&task->meanings, frame, &shares, &task->job.console->error));
    add_shares(&task->meanings, &shares);
    return OSW_OK;
}

osw_status task_sample(cli_task *task) {
    osw_sequence_frame frame = {0};
    task->job.runner.compute_ms = 0;
    TRY(task->steps->run_first(task, &frame));
    if (task->meanings.is_sample) {
        task->meanings.frames = 0;
        task->meanings.sums = (osw_shares){0};
        TRY(count_meanings(task, &frame));
    }
    runner_clear(&task->job.runner);
    return OSW_OK;
}

static osw_status run_single(cli_task *task) {
    cli_job *job = &task->job;
    osw_error *error = &job->console->error;
    const osw_output_options options = task_output_options(task);
    TRY(task_spare_frame(task, NULL));
    TRY(osw_output_create(job->settings->output, &options, &job->output, error));
    osw_sequence_frame frame = {0};
    TRY(task->steps->run_first(task, &frame));
    const double start = milliseconds_now();
    if (task->steps->tally != NULL) {
        TRY(task->steps->tally(task, &frame, error));
    }
    TRY(count_meanings(task, &frame));
    log_cameras(&task->cameras, job, 0, &frame.states);
    TRY(task->steps->add_files(task, job->output, NULL, &frame, error));
    job->write_ms = milliseconds_now() - start;
    TRY(job_add_report(job, task_report(task)));
    TRY(job_commit(job));
    task_summarise(task);
    say(job->console, "Wrote %s%s", job->settings->output,
        (task_files(task) & OSW_FILE_PREVIEW) != 0 ? ": see preview.png there" : "");
    return OSW_OK;
}

static osw_status plan(cli_task *task) {
    cli_job *job = &task->job;
    const double start = milliseconds_now();
    TRY(job_blame_input(job, task->steps->plan(task)));
    job->plan_ms += milliseconds_now() - start;
    return check_stop(job->console);
}

static void drop_plan(cli_task *task) {
    osw_stitcher_destroy(task->stitcher);
    osw_stereo_destroy(task->stereo);
    task->stitcher = NULL;
    task->stereo = NULL;
}

osw_status task_plan_again(cli_task *task) {
    cli_job *job = &task->job;
    /* The range's start must stay once frames depend on it: a video's values count from it, and
     * OpenCV's mark for unknown lies just below it. */
    const bool has_values =
        destination_of(&task->settings) == TO_VIDEO && task->meanings.sums.measured > 0;
    if (task->stereo != NULL && (has_values || (task->settings.formats & OSW_FORMAT_INT16) != 0)) {
        task->settings.min_disparity = (optional_integer){task->min_disparity, true};
    }
    TRY(osw_capture_renew_key(job->capture, &job->console->error));
    TRY(osw_capture_describe(job->capture, &job->format, &job->console->error));
    TRY(task_read_first(task));
    drop_plan(task);
    return plan(task);
}

static osw_status prepare(cli_task *task, cli_console *console) {
    cli_settings *settings = &task->settings;
    if (joins_job(settings) && !reads_standard_input(settings) &&
        destination_of(settings) != TO_STANDARD_OUTPUT) {
        json_t *stored = job_file_find(settings->output);
        task->joins_old_job = adopt_old_job(stored, settings);
        json_decref(stored);
    }
    TRY(job_start(&task->job, settings, console));
    const osw_status loaded = task->steps->load(task);
    TRY(check_stop(console)); /* which is why loading failed, if it was waiting */
    TRY(loaded);
    if (settings->max_skew.given && task->job.format.rate_numerator == 0) {
        notef(console, "--max-skew is ignored, since the frames have no times");
    }
    return plan(task);
}

osw_status run_task(cli_task *task, const task_steps *steps, const cli_settings *settings,
                    cli_console *console) {
    task->steps = steps;
    task->settings = *settings;
    TRY(check_destination(settings, console));
    osw_status status = prepare(task, console);
    if (status == OSW_OK) {
        const bool is_single = task->job.format.frame_count == 1 && !settings->range.given &&
                               destination_of(settings) == TO_FOLDER;
        status = is_single ? run_single(task) : run_sequence(task);
    }
    drop_plan(task);
    release_camera_log(&task->cameras);
    release_alignment(&task->alignment);
    job_release(&task->job);
    return status;
}
