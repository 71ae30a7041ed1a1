/* Each operation's time on each usable device: bench_kernels [THREADS [OPERATION...]].
 *
 * The sizes are those of a default stitch of four fisheyes. The contents are synthetic, so this
 * compares variants; bench_stages says where a real frame's time goes. */
#include "base/median.h"
#include "kernels/devices.h"
#include "kernels/verdict.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RUNS = 15 };

/* Slow kernels get fewer runs. */
static const double SECONDS_PER_KERNEL = 0.5;

static double median_seconds(trial *t) {
    double seconds[MAX_RUNS];
    double spent = 0;
    int32_t runs = 0;
    while (runs < MAX_RUNS && spent < SECONDS_PER_KERNEL) {
        seconds[runs] = run_trial(t);
        spent += seconds[runs++];
    }
    return osw_median_of(seconds, runs);
}

/* The first device is the reference. Returns whether the others gave its bytes. */
static bool measure(const device_list *devices, osw_op op) {
    trial_settings settings = {.op = op, .seed = 1, .realistic = true, .poison = 0xA5};
    trial *reference = create_trial(devices->contexts[0], settings);
    printf("%-12s %14.3f", osw_operations[op].name, 1000 * median_seconds(reference));
    settings.poison = (uint8_t)~settings.poison;
    bool same = true;
    for (int32_t device = 1; device < devices->count; device++) {
        osw_error why;
        trial *t = create_trial(devices->contexts[device], settings);
        printf(" %14.3f", 1000 * median_seconds(t));
        if (!trial_agrees(t, reference, &why)) {
            fprintf(stderr, "bench_kernels: %s differs on %s: %s\n", osw_operations[op].name,
                    devices->infos[device].name, why.message);
            same = false;
        }
        destroy_trial(t);
    }
    destroy_trial(reference);
    printf("%s\n", same ? "" : "  DIFFERS");
    fflush(stdout);
    return same;
}

static bool read_arguments(int count, char **words, int32_t *threads, bool wanted[OSW_OP_COUNT]) {
    char *end = NULL;
    *threads = count > 1 ? (int32_t)strtol(words[1], &end, 10) : 0;
    int recognised = 0;
    for (int32_t op = 0; op < OSW_OP_COUNT; op++) {
        wanted[op] = count <= 2;
        for (int i = 2; i < count; i++) {
            const bool named = strcmp(words[i], osw_operations[op].name) == 0;
            wanted[op] |= named;
            recognised += named;
        }
    }
    return count <= 1 || (*end == 0 && *threads >= 0 && recognised == count - 2);
}

int main(int count, char **words) {
    int32_t threads = 0;
    bool wanted[OSW_OP_COUNT];
    if (!read_arguments(count, words, &threads, wanted)) {
        fprintf(stderr, "usage: bench_kernels [THREADS [OPERATION...]]; 0 threads is every CPU\n");
        return 2;
    }
    device_list devices;
    open_devices(&devices, threads);
    printf("\nMedian milliseconds. CPU threads: %d\n%-12s",
           osw_pool_threads(osw_context_pool(devices.contexts[0])), "");
    for (int32_t device = 0; device < devices.count; device++) {
        printf(" %14s", devices.infos[device].name);
    }
    printf("\n");
    bool same = true;
    for (int32_t op = 0; op < OSW_OP_COUNT; op++) {
        if (wanted[op] && !measure(&devices, (osw_op)op)) {
            same = false;
        }
    }
    close_devices(&devices);
    return same ? 0 : 1;
}
