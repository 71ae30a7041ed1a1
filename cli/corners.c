/* omnisweep corners */
#include "cli/job.h"
#include "cli/signals.h"

#include <stdio.h>
#include <sys/stat.h>

/* The runner's inputs and results. It carries images, so the list lies in one with rows of this
 * many corners, and the count in one of a pixel. */
enum { PICTURE, MASK, INPUT_COUNT };
enum { LIST, COUNT };
enum { ROW_CORNERS = 8192 };

typedef struct corners_job {
    cli_job common;
    osw_image inputs[INPUT_COUNT];
    osw_corners *plan;
} corners_job;

static osw_status load(corners_job *job) {
    cli_job *common = &job->common;
    const cli_settings *settings = common->settings;
    osw_error *error = &common->console->error;
    const osw_read_options options = read_options_for(settings, common->console);
    const double start = milliseconds_now();
    osw_image *picture = &job->inputs[PICTURE];
    TRY(osw_picture_read(settings->operands.items[0], &options, picture, error));
    if (settings->masks[0] != NULL) {
        TRY(osw_mask_read(settings->masks[0], picture->width, picture->height, &job->inputs[MASK],
                          error));
    }
    common->format.frame_count = 1;
    common->load_ms = milliseconds_now() - start;
    return OSW_OK;
}

static osw_status plan(corners_job *job) {
    cli_job *common = &job->common;
    osw_error *error = &common->console->error;
    const osw_image *picture = &job->inputs[PICTURE];
    const osw_corners_options options = {.size = sizeof options,
                                         .width = picture->width,
                                         .height = picture->height,
                                         .channels = picture->channels,
                                         .type = picture->type,
                                         .max_corners = common->settings->max_corners,
                                         .threshold = common->settings->threshold};
    const double start = milliseconds_now();
    TRY(osw_corners_create(common->context, &options, &job->plan, error));
    const int32_t rows = (osw_corners_capacity(job->plan) + ROW_CORNERS - 1) / ROW_CORNERS;
    TRY(runner_add_result(&common->runner, ROW_CORNERS, rows, 3, OSW_F32, error));
    TRY(runner_add_result(&common->runner, 1, 1, 1, OSW_F32, error));
    common->plan_ms = milliseconds_now() - start;
    return OSW_OK;
}

static osw_status detect(void *corners, const osw_image *inputs, const osw_image *results,
                         osw_error *error) {
    const osw_corner_list list = {.size = sizeof list,
                                  .memory = results[LIST].memory,
                                  .corners = results[LIST].data,
                                  .count = results[COUNT].data,
                                  .capacity = osw_corners_capacity(corners)};
    return osw_corners_run(corners, &inputs[PICTURE], &inputs[MASK], &list, NULL, error);
}

static osw_status deliver(corners_job *job) {
    cli_job *common = &job->common;
    cli_console *console = common->console;
    const cli_settings *settings = common->settings;
    const osw_image *picture = &job->inputs[PICTURE];
    const int32_t count = *(const int32_t *)common->runner.results[COUNT].data;
    if (count == 0 && settings->max_corners == 0) {
        notef(console, "no corner passes the threshold; --max N also finds those of a dim or soft "
                       "picture");
    }
    TRY(check_stop(console));
    const double start = milliseconds_now();
    TRY(osw_corners_write(settings->output, common->runner.results[LIST].data, count,
                          &console->error));
    common->write_ms = milliseconds_now() - start;
    TRY(job_set_report(common, json_pack("{s:i, s:i, s:i}", "width", picture->width, "height",
                                         picture->height, "corners", count)));
    char done[96];
    snprintf(done, sizeof done, "Found %d corner%s in %dx%d", count, count == 1 ? "" : "s",
             picture->width, picture->height);
    job_say_times(common, done);
    say(console, "Wrote %s", settings->output);
    return OSW_OK;
}

static osw_status find_corners(corners_job *job) {
    cli_job *common = &job->common;
    TRY(load(job));
    TRY(job_blame_input(common, plan(job)));
    job_note_device(common);
    TRY(runner_run(&common->runner, detect, job->plan, job->inputs, INPUT_COUNT, common->console));
    return deliver(job);
}

static osw_status spare_input(const char *input, const char *output, cli_console *console) {
    struct stat source;
    struct stat target;
    if (input != NULL && stat(input, &source) == 0 && stat(output, &target) == 0 &&
        source.st_dev == target.st_dev && source.st_ino == target.st_ino) {
        return FAIL(console, OSW_FILE_ERROR,
                    "%s: writing there would replace the input %s; choose another name", output,
                    input);
    }
    return OSW_OK;
}

osw_status run_corners(const cli_settings *settings, cli_console *console) {
    if (settings->operands.count != 1) {
        return MISUSE(console, "corners needs one image");
    }
    if (settings->output == NULL) {
        return MISUSE(console, "corners needs -o FILE.csv, the file for the results");
    }
    TRY(spare_input(settings->operands.items[0], settings->output, console));
    TRY(spare_input(settings->masks[0], settings->output, console));
    corners_job job = {0};
    osw_status status = job_start(&job.common, settings, console);
    if (status == OSW_OK) {
        status = find_corners(&job);
    }
    for (int i = 0; i < INPUT_COUNT; i++) {
        osw_image_free(&job.inputs[i]);
    }
    osw_corners_destroy(job.plan);
    job_release(&job.common);
    return status;
}
