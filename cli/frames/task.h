/* What `stitch` and `stereo` share: from the inputs, through a plan, to one frame's files or to a
 * sequence's folder, video or raw stream. */
#ifndef OSW_CLI_FRAMES_TASK_H
#define OSW_CLI_FRAMES_TASK_H

#include "cli/alignment.h"
#include "cli/frames/camera_log.h"
#include "cli/frames/meanings.h"

#include <omnisweep/sequence.h>

typedef struct cli_task cli_task;

typedef struct task_steps {
    /* Opens the inputs, and sets `first`. */
    osw_status (*load)(cli_task *task);
    /* Sets the rest of the task. What it takes from the pictures comes from `first` alone, so that
     * every range of a sequence arrives at the same plan. A pipe that opens on black is planned
     * again, with another `first`, once the last plan has been destroyed. */
    osw_status (*plan)(cli_task *task);
    /* Computes `first` with the job's runner, and points `frame` at the results. */
    osw_status (*run_first)(cli_task *task, osw_sequence_frame *frame);
    /* These two are called from several threads at once. `tally` may be NULL. */
    osw_status (*tally)(cli_task *task, const osw_sequence_frame *frame, osw_error *error);
    osw_status (*add_files)(const cli_task *task, osw_output *output, const char *name,
                            const osw_sequence_frame *frame, osw_error *error);
    /* The plan's settings; and the command's other keys of the report. */
    json_t *(*report_settings)(const cli_task *task);
    json_t *(*report)(cli_task *task);
    void (*summarise)(const cli_task *task);
} task_steps;

/* A command's own struct begins with this. */
struct cli_task {
    cli_job job;
    const task_steps *steps;
    cli_settings settings; /* the job's: the user's, and what an old job or an earlier plan fixes */
    bool joins_old_job;
    /* The pictures of the first frame that shows something: the capture's key frame. They are valid
     * until another frame is read. */
    osw_image first[MOST_INPUTS];
    uint32_t late; /* a bit for each camera that is late in it */
    int32_t camera_count;

    cli_alignment alignment;
    osw_stitcher *stitcher; /* one of these two */
    osw_stereo *stereo;
    const osw_image *masks; /* a pair's two, or NULL */
    int32_t width;          /* of the results */
    int32_t height;
    int32_t files; /* OSW_FILE bits of what the plan can give */
    /* What fixes a sequence's colours: the nearest distance tried, or the range of disparities. */
    double nearest;
    int32_t min_disparity;
    int32_t disparities;
    bool solves_nothing; /* and has said why */

    /* Of the frames that were written. */
    cli_meanings meanings;
    camera_log cameras;
};

/* Runs the command, and releases all of the task but what the command's own struct holds. */
osw_status run_task(cli_task *task, const task_steps *steps, const cli_settings *settings,
                    cli_console *console);

/* Sets `first` from the job's open capture. */
osw_status task_read_first(cli_task *task);

/* For a pipe whose last frame shows more than `first`: plans again from that one. */
osw_status task_plan_again(cli_task *task);

/* Computes `first` on its own: for --repeat, and for the shares where they are a sample. */
osw_status task_sample(cli_task *task);

size_t row_bytes(const osw_image *image);

/* As osw_output_list_files takes it. */
int32_t task_kind(const cli_task *task);

/* OSW_FILE bits of what a folder gets. */
int32_t task_files(const cli_task *task);
osw_output_options task_output_options(const cli_task *task);

/* Refuses a path at which writing would replace an input. */
osw_status task_spare(const cli_task *task, const char *path);

/* The same for result.json, and the files of the frame with this name, which may be NULL. */
osw_status task_spare_frame(const cli_task *task, const char *name);

/* The command's keys of the report, its `settings` alone, and its lines of the summary. */
json_t *task_report(cli_task *task);
json_t *task_settings(const cli_task *task);
void task_summarise(const cli_task *task);

/* Does all that follows the plan, for a sequence. */
osw_status run_sequence(cli_task *task);

#endif
