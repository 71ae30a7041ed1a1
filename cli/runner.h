/* The buffers of a plan, whose computing is timed apart from transfers to and from a GPU. */
#ifndef OSW_CLI_RUNNER_H
#define OSW_CLI_RUNNER_H

#include "cli/commands.h"

enum { MOST_INPUTS = OSW_MAX_STITCH_CAMERAS, MOST_RESULTS = 5 };

/* Queues one run of a plan. Images that the runner was not given have no data. */
typedef osw_status runner_step(void *plan, const osw_image *inputs, const osw_image *results,
                               osw_error *error);

/* Zeroed, it holds nothing. */
typedef struct cli_runner {
    osw_context *context; /* borrowed */
    osw_device_info device;
    osw_image results[MOST_RESULTS]; /* in host memory */
    int32_t result_count;

    osw_image device_inputs[MOST_INPUTS];
    osw_image device_results[MOST_RESULTS];

    int32_t repeat;
    double *times; /* of each repetition */

    /* Summed over the frames. For computing, each adds the median of its repetitions. */
    double upload_ms;
    double compute_ms;
    double download_ms;
} cli_runner;

/* Release it afterwards, whatever the result. */
osw_status runner_create(cli_runner *runner, osw_context *context, int32_t repeat,
                         cli_console *console);
void runner_release(cli_runner *runner);

/* Frees the results, and the device's copy of the inputs. */
void runner_clear(cli_runner *runner);

osw_status runner_add_result(cli_runner *runner, int32_t width, int32_t height, int32_t channels,
                             osw_type type, osw_error *error);

/* Fills `results`. The inputs are in host memory, and keep their shapes from frame to frame. */
osw_status runner_run(cli_runner *runner, runner_step *step, void *plan, const osw_image *inputs,
                      int32_t input_count, cli_console *console);

/* For a step that takes host images on any device. */
osw_status runner_run_on_host(cli_runner *runner, runner_step *step, void *plan,
                              const osw_image *inputs, cli_console *console);

#endif
