/* The steps of any command that turns frames into a folder of results. */
#ifndef OSW_CLI_JOB_H
#define OSW_CLI_JOB_H

#include "cli/runner.h"

typedef struct cli_job {
    const cli_settings *settings;
    cli_console *console;
    osw_context *context;
    cli_runner runner;
    bool describes; /* the rig, so that it takes an unlikely one, which others refuse */
    bool lacks_rig; /* the inputs are a rectified pair */
    osw_capture *capture;
    osw_capture_info format;
    osw_output *output;
    double start;
    int64_t frames_timed; /* that the times of each stage are sums over */
    double load_ms;
    double plan_ms;
    double write_ms;
} cli_job;

/* Opens the device. Release the job afterwards, whatever the result. */
osw_status job_start(cli_job *job, const cli_settings *settings, cli_console *console);
void job_release(cli_job *job);

osw_status job_open_capture(cli_job *job);
osw_status job_read_frame(cli_job *job, int64_t index, osw_frame *frame);
osw_output_options job_output_options(const cli_job *job);
osw_status job_create_output(cli_job *job);

/* Puts the calibration's path, or else the first input's, before the message of a failure. */
osw_status job_blame_input(const cli_job *job, osw_status status);

/* Says why the CPU is used, if a GPU might have been. */
void job_note_device(const cli_job *job);

/* Sets the console's report. Takes `details`, an object of the command's own keys. */
osw_status job_set_report(const cli_job *job, json_t *details);

/* The same, and adds it as result.json. */
osw_status job_add_report(const cli_job *job, json_t *details);

/* Writes the console's report into a folder that is shared under this tag. */
osw_status job_write_report(const cli_job *job, const char *folder, const char *tag);

/* Gives the files added so far their names, unless the user has asked to stop. */
osw_status job_commit(const cli_job *job);

/* The summary's first lines, which complete `done` with the device and the times. */
void job_say_times(const cli_job *job, const char *done);

/* The start of job_say_times alone: the device, and the time of computing. */
void job_say_computing(const cli_job *job, const char *done);

/* JSON has no infinity. */
json_t *json_distance(double metres);
json_t *json_milliseconds(double time);
json_t *json_numbers(const double *numbers, int count);

#endif
