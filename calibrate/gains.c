/* Each camera's exposure and colour, from the swatches that it shares with the others. */
#include "base/median.h"
#include "calibrate/cholesky.h"
#include "calibrate/diagnosis.h"

enum { FEWEST_SWATCHES = 10 };

typedef struct comparing {
    const osw_evidence *evidence;
    const osw_fit *fit;
    double rim; /* the logarithm of the lenses' gain, by the squared angle from the axis */
} comparing;

/* The pair's next trusted match from observation *at on, which begins a run; or NULL. `outward` is
 * how much further its second camera's squared angle is from the axis than its first's. */
static const osw_observation *next_swatch(const comparing *job, const int32_t pair[2], int32_t *at,
                                          double *outward) {
    while (*at < job->evidence->count) {
        const osw_observation *run = &job->evidence->observations[*at];
        const bool trusted =
            run->camera == pair[0] && job->fit->errors[*at] < job->fit->worst_agreeing;
        *at += run->count;
        for (int32_t k = 1; k < run->count && trusted; k++) {
            double rays[2][3];
            if (run[k].camera == pair[1] && !isnan(run[k].gain[0]) &&
                osw_lens_unproject(&job->evidence->eyes[pair[0]].lens, run->pixel, rays[0]) &&
                osw_lens_unproject(&job->evidence->eyes[pair[1]].lens, run[k].pixel, rays[1])) {
                *outward = pow(acos(fmin(rays[1][2], 1)), 2) - pow(acos(fmin(rays[0][2], 1)), 2);
                return &run[k];
            }
        }
    }
    return NULL;
}

/* Within each pair, so that the cameras' own gains play no part. */
static double fit_rim(const comparing *job, const osw_diagnosis *diagnosis) {
    double covariance = 0;
    double variance = 0.05;
    for (int32_t i = 0; i < diagnosis->info.pair_count; i++) {
        struct {
            double count, x, y, xx, xy;
        } sums = {1e-9, 0, 0, 0, 0};
        int32_t at = 0;
        double x = 0;
        for (const osw_observation *swatch;
             (swatch = next_swatch(job, diagnosis->pairs[i].cameras, &at, &x));) {
            sums.count++;
            sums.x += x;
            sums.y += swatch->gain[1];
            sums.xx += x * x;
            sums.xy += x * swatch->gain[1];
        }
        covariance += sums.xy - sums.x * sums.y / sums.count;
        variance += sums.xx - sums.x * sums.x / sums.count;
    }
    return covariance / variance;
}

static void measure_channel(const comparing *job, int32_t channel, double *room,
                            osw_diagnosis *diagnosis) {
    const int32_t n = diagnosis->camera_count;
    double matrix[OSW_CAMERAS * OSW_CAMERAS] = {0};
    double logs[OSW_CAMERAS] = {0};
    for (int32_t i = 0; i < diagnosis->info.pair_count; i++) {
        osw_pair_figures *pair = &diagnosis->pairs[i];
        int32_t count = 0;
        int32_t at = 0;
        double outward = 0;
        for (const osw_observation *swatch;
             (swatch = next_swatch(job, pair->cameras, &at, &outward));) {
            room[count++] = swatch->gain[channel] - job->rim * outward;
        }
        const double gain = count >= FEWEST_SWATCHES ? osw_median_of(room, count) : NAN;
        pair->gain[channel] = exp(gain);
        for (int32_t side = 0; side < 2 && !isnan(gain); side++) {
            const int32_t own = pair->cameras[side];
            matrix[own * n + own] += count;
            matrix[own * n + pair->cameras[1 - side]] -= count;
            logs[own] += side == 0 ? -gain * count : gain * count;
        }
    }
    bool known[OSW_CAMERAS];
    for (int32_t i = 0; i < n; i++) {
        known[i] = matrix[i * n + i] > 0;
        matrix[i * n + i] += 1e-3;
    }
    osw_cholesky(matrix, n);
    osw_cholesky_solve(matrix, n, logs);
    double sorted[OSW_CAMERAS] = {0};
    int32_t count = 0;
    for (int32_t i = 0; i < n; i++) {
        sorted[count] = logs[i];
        count += known[i];
    }
    /* Of two, the first is the standard. */
    const double first = sorted[0];
    double usual = osw_median_of(sorted, count);
    usual = count > 2 ? (usual + sorted[(count - 1) / 2]) / 2 : first;
    for (int32_t i = 0; i < n; i++) {
        diagnosis->cameras[i].gain[channel] = known[i] ? exp(logs[i] - usual) : NAN;
    }
}

void osw_measure_gains(osw_diagnosis *diagnosis, const osw_evidence *evidence, const osw_fit *fit,
                       double *room) {
    comparing job = {evidence, fit, 0};
    job.rim = fit_rim(&job, diagnosis);
    for (int32_t channel = 0; channel < 3; channel++) {
        measure_channel(&job, channel, room, diagnosis);
    }
}
