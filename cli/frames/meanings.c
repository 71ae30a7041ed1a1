#include "cli/frames/meanings.h"

#include <math.h>
#include <stdio.h>

/* Occlusions and mismatches alone leave far more than this share measured. */
static const double little = 0.2;

/* Mismatches put less than this share beyond a limit. */
static const double stray = 0.02;

/* A sound rig measures more than this share of what two of its cameras see. */
static const double share_of_overlap = 0.3;

int32_t results_for_shares(const cli_meanings *meanings) {
    return (meanings->kind == OSW_MAP_DISPARITY ? OSW_RESULT_DISPARITY : OSW_RESULT_DISTANCE) |
           (meanings->has_guesses ? OSW_RESULT_CONFIDENCE : 0);
}

osw_status find_shares(const cli_meanings *meanings, const osw_sequence_frame *frame,
                       osw_shares *shares, osw_error *error) {
    shares->size = sizeof *shares;
    return osw_map_shares(
        meanings->kind == OSW_MAP_DISPARITY ? &frame->disparity : &frame->distance, meanings->kind,
        meanings->has_guesses ? &frame->confidence : NULL, shares, error);
}

void add_shares(cli_meanings *meanings, const osw_shares *shares) {
    meanings->frames++;
    meanings->sums.measured += shares->measured;
    meanings->sums.too_far += shares->too_far;
    meanings->sums.too_near += shares->too_near;
    meanings->sums.unknown += shares->unknown;
    meanings->sums.filled += shares->filled;
}

static double mean(const cli_meanings *meanings, double sum) {
    return sum / (double)meanings->frames;
}

static const char *area_of(const cli_meanings *meanings) {
    return meanings->kind == OSW_MAP_PANORAMA ? "sphere" : "image";
}

static double seen_by_two(const osw_rig *rig) {
    osw_summary *summary = NULL;
    osw_summary_info info = {.size = sizeof info, .seen_by_two = 1};
    if (osw_summary_create(rig, &summary, NULL) == OSW_OK) {
        osw_summary_describe(summary, &info, NULL);
    }
    osw_summary_destroy(summary);
    return info.seen_by_two;
}

static osw_error guess_cause(const cli_meanings *meanings, const cli_job *job, double known) {
    osw_error cause;
    if (meanings->kind != OSW_MAP_PANORAMA) {
        explain(&cause, "; check the range, and that the images have texture and %s",
                job->lacks_rig ? "are rectified"
                               : "fit the calibration, with left and right not swapped");
        return cause;
    }
    const double overlap = seen_by_two(osw_capture_rig(job->capture));
    if (known >= share_of_overlap * overlap) {
        explain(&cause, ", since only %.1f%% is seen by two cameras%s", 100 * overlap,
                meanings->has_guesses ? "" : "; --fill guesses the rest");
    } else {
        explain(&cause,
                ", though %.1f%% is seen by two cameras; the pictures are too blank, dark or "
                "bright there, or do not fit the calibration, which `omnisweep check` shows",
                100 * overlap);
    }
    return cause;
}

static void note_limits(const cli_meanings *meanings, const cli_job *job) {
    const cli_settings *settings = job->settings;
    const double least = fmax(mean(meanings, meanings->sums.measured), stray);
    const double too_near = mean(meanings, meanings->sums.too_near);
    const double too_far = mean(meanings, meanings->sums.too_far);
    if (too_near > least) {
        const bool counts_pixels = job->lacks_rig || settings->stereo.disparities != 0;
        notef(job->console, "%.1f%% of the %s is too near to measure; %s", 100 * too_near,
              area_of(meanings), counts_pixels ? "raise --disparities" : "lower --near");
    }
    if (too_far > least) {
        notef(job->console, "%.1f%% of the %s is too far to measure%s", 100 * too_far,
              area_of(meanings),
              isnormal(settings->far_distance) ? "; raise --far"
                                               : " with cameras this close together");
    }
}

void note_if_little_is_measured(const cli_meanings *meanings, const cli_job *job,
                                const char *faults) {
    if (meanings->frames == 0 || mean(meanings, meanings->sums.measured) >= little) {
        return;
    }
    note_limits(meanings, job);
    const double known = 1 - mean(meanings, meanings->sums.unknown);
    if (known >= little) {
        return;
    }
    osw_error cause;
    if (faults[0] != '\0') {
        explain(&cause, ", since %s", faults);
    } else {
        cause = guess_cause(meanings, job, known);
    }
    notef(job->console, "only %.1f%% of the %s%s", 100 * fmax(known, 0),
          meanings->kind == OSW_MAP_PANORAMA ? "sphere was measured" : "pixels were matched",
          cause.message);
}

json_t *report_meanings(const cli_meanings *meanings) {
    const osw_shares *sums = &meanings->sums;
    if (meanings->frames == 0) {
        return json_null();
    }
    return json_pack("{s:s, s:I, s:f, s:f, s:f, s:f, s:f}",      //
                     "of", area_of(meanings),                    //
                     "frames", (json_int_t)meanings->frames,     //
                     "measured", mean(meanings, sums->measured), //
                     "too_far", mean(meanings, sums->too_far),   //
                     "too_near", mean(meanings, sums->too_near), //
                     "unknown", mean(meanings, sums->unknown),   //
                     "filled", mean(meanings, sums->filled));
}

void summarise_meanings(const cli_meanings *meanings, const cli_job *job) {
    const osw_shares *sums = &meanings->sums;
    char when[48] = "";
    char filled[48] = "";
    if (meanings->is_sample) {
        snprintf(when, sizeof when, " in frame %lld", (long long)job->format.key_frame);
    } else if (meanings->frames > 1) {
        snprintf(when, sizeof when, " on average");
    }
    if (meanings->has_guesses) {
        snprintf(filled, sizeof filled, " (%.1f%% holds a guess)",
                 100 * mean(meanings, sums->filled));
    }
    say(job->console,
        "  Of the %s%s, %.1f%% is measured, %.1f%% too far, %.1f%% too near and %.1f%% unknown%s",
        area_of(meanings), when, 100 * mean(meanings, sums->measured),
        100 * mean(meanings, sums->too_far), 100 * mean(meanings, sums->too_near),
        100 * mean(meanings, sums->unknown), filled);
}
