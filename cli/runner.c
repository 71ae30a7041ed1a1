#include "cli/runner.h"

#include "cli/signals.h"

#include <stdlib.h>
#include <string.h>

osw_status runner_create(cli_runner *runner, osw_context *context, int32_t repeat,
                         cli_console *console) {
    *runner = (cli_runner){.context = context,
                           .device.size = sizeof runner->device,
                           .repeat = repeat,
                           .times = calloc((size_t)repeat, sizeof *runner->times)};
    if (runner->times == NULL) {
        return FAIL(console, OSW_OUT_OF_MEMORY, "out of memory");
    }
    return osw_context_describe(context, &runner->device, &console->error);
}

void runner_clear(cli_runner *runner) {
    for (int i = 0; i < MOST_RESULTS; i++) {
        osw_image_free(&runner->results[i]);
    }
    if (runner->device.is_gpu) {
        for (int i = 0; i < MOST_RESULTS; i++) {
            osw_context_free_image(runner->context, &runner->device_results[i]);
        }
        for (int i = 0; i < MOST_INPUTS; i++) {
            osw_context_free_image(runner->context, &runner->device_inputs[i]);
        }
    }
    memset(runner->device_inputs, 0, sizeof runner->device_inputs);
    memset(runner->device_results, 0, sizeof runner->device_results);
    runner->result_count = 0;
}

void runner_release(cli_runner *runner) {
    runner_clear(runner);
    free(runner->times);
    *runner = (cli_runner){0};
}

static osw_status mirror(const cli_runner *runner, const osw_image *host, osw_image *device,
                         osw_error *error) {
    if (!runner->device.is_gpu || host->data == NULL || device->data != NULL) {
        return OSW_OK;
    }
    return osw_context_create_image(runner->context, host->width, host->height, host->channels,
                                    host->type, device, error);
}

osw_status runner_add_result(cli_runner *runner, int32_t width, int32_t height, int32_t channels,
                             osw_type type, osw_error *error) {
    const int32_t index = runner->result_count++;
    TRY(osw_image_create(width, height, channels, type, &runner->results[index], error));
    return mirror(runner, &runner->results[index], &runner->device_results[index], error);
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

static osw_status compute(cli_runner *runner, runner_step *step, void *plan,
                          const osw_image *inputs, const osw_image *results, cli_console *console) {
    for (int32_t i = 0; i < runner->repeat; i++) {
        TRY(check_stop(console));
        const double start = milliseconds_now();
        TRY(step(plan, inputs, results, &console->error));
        TRY(osw_context_wait(runner->context, NULL, &console->error));
        runner->times[i] = milliseconds_now() - start;
    }
    qsort(runner->times, (size_t)runner->repeat, sizeof *runner->times, compare_times);
    runner->compute_ms +=
        (runner->times[(runner->repeat - 1) / 2] + runner->times[runner->repeat / 2]) / 2;
    return OSW_OK;
}

static osw_status transfer(const cli_runner *runner, const osw_image *from, const osw_image *to,
                           int32_t count, double *milliseconds, osw_error *error) {
    const double start = milliseconds_now();
    for (int32_t i = 0; i < count; i++) {
        if (from[i].data != NULL) {
            TRY(osw_context_copy_image(runner->context, &from[i], &to[i], NULL, error));
        }
    }
    TRY(osw_context_wait(runner->context, NULL, error));
    *milliseconds += milliseconds_now() - start;
    return OSW_OK;
}

osw_status runner_run_on_host(cli_runner *runner, runner_step *step, void *plan,
                              const osw_image *inputs, cli_console *console) {
    return compute(runner, step, plan, inputs, runner->results, console);
}

osw_status runner_run(cli_runner *runner, runner_step *step, void *plan, const osw_image *inputs,
                      int32_t input_count, cli_console *console) {
    osw_error *error = &console->error;
    if (!runner->device.is_gpu) {
        return runner_run_on_host(runner, step, plan, inputs, console);
    }
    for (int32_t i = 0; i < input_count; i++) {
        TRY(mirror(runner, &inputs[i], &runner->device_inputs[i], error));
    }
    TRY(transfer(runner, inputs, runner->device_inputs, input_count, &runner->upload_ms, error));
    TRY(compute(runner, step, plan, runner->device_inputs, runner->device_results, console));
    return transfer(runner, runner->device_results, runner->results, runner->result_count,
                    &runner->download_ms, error);
}
