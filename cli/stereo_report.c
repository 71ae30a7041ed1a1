#include "cli/stereo_report.h"

#include <math.h>
#include <omnisweep/calibrate.h>
#include <stdio.h>

/* A share of all pixels. Mismatches alone put far fewer at a limit. */
static const double crowded_limit = 0.02;

static double share(const stereo_findings *findings, int64_t count) {
    const osw_stereo_options *options = findings->plan.options;
    return (double)count / options->width / options->height / fmax((double)findings->frames, 1);
}

static int32_t max_disparity(const osw_stereo_options *options) {
    return options->min_disparity + options->disparities - 1;
}

static void note_doubts(const cli_job *job, const stereo_findings *findings) {
    const osw_stereo_options *options = findings->plan.options;
    const double at_min = share(findings, findings->counts.at_min);
    const double at_max = share(findings, findings->counts.at_max);
    if (at_min > crowded_limit && !isinf(findings->plan.far_depth)) {
        notef(job->console,
              "%.1f%% of the pixels are at the range's lower limit, %d; if the scene goes farther, "
              "lower --min-disparity",
              100 * at_min, options->min_disparity);
    }
    if (at_max > crowded_limit) {
        notef(job->console,
              "%.1f%% of the pixels are at the range's upper limit, %d; if the scene comes nearer, "
              "raise --disparities",
              100 * at_max, max_disparity(options));
    }
}

static json_t *json_switchable(int32_t value) {
    return value > 0 ? json_integer(value) : json_null();
}

json_t *report_stereo_settings(const cli_job *job, const osw_stereo_options *options) {
    const bool blocks = options->method == OSW_STEREO_BM;
    const int64_t memory = job->settings->stereo.memory_limit;
    return json_pack("{s:i, s:i, s:i, s:i, s:s, s:s, s:i, s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:o, "
                     "s:f, s:b, s:b, s:b, s:o, s:i}",
                     "width", options->width,                                               //
                     "height", options->height,                                             //
                     "channels", job->format.channels,                                      //
                     "bits", job->format.type == OSW_U16 ? 16 : 8,                          //
                     "method", stereo_method_names[options->method],                        //
                     "quality", quality_names[options->quality],                            //
                     "min_disparity", options->min_disparity,                               //
                     "disparities", options->disparities,                                   //
                     "paths", json_switchable(blocks ? 0 : options->paths),                 //
                     "window", json_switchable(blocks ? options->window : 0),               //
                     "prefilter_cap", json_switchable(blocks ? options->prefilter_cap : 0), //
                     "texture", json_switchable(blocks ? options->texture : 0),             //
                     "uniqueness", json_switchable(options->uniqueness),                    //
                     "left_right", json_switchable(options->left_right),                    //
                     "speckle_size", json_switchable(options->speckle_size),                //
                     "min_confidence", fmax(options->min_confidence, 0),                    //
                     "subpixel", options->subpixel != OSW_OFF,                              //
                     "fill", options->fill > 0,                                             //
                     "raw", options->raw > 0,                                               //
                     "memory", memory > 0 ? json_integer(memory) : json_null(),             //
                     "repeat", job->settings->repeat);
}

static json_t *report_geometry(const osw_stereo_info *plan) {
    static const char *const rectifications[] = {"none", "plane", "angles"};
    return json_pack("{s:s, s:i, s:i, s:f, s:f, s:o, s:o}",                //
                     "rectification", rectifications[plan->rectification], //
                     "rectified_width", plan->rectified_width,             //
                     "rectified_height", plan->rectified_height,           //
                     "focal_length", plan->focal_length,                   //
                     "baseline", plan->baseline,                           //
                     "near", json_distance(plan->near_depth),              //
                     "far", json_distance(plan->far_depth));
}

static bool rows_were_moved(const stereo_findings *findings) {
    const double *offset = findings->plan.options->vertical_offset;
    return offset[0] != 0 || offset[1] != 0 || offset[2] != 0;
}

/* A sentence without its full stop. */
static void describe_rows(const stereo_findings *findings, char *text, size_t size) {
    const double *offset = findings->plan.options->vertical_offset;
    if (!rows_were_moved(findings)) {
        snprintf(text, size, "%s",
                 findings->rows == ROWS_MEASURED
                     ? "The images' rows agree"
                     : "The images hold too little to tell whether their rows agree");
        return;
    }
    char slant[96] = "";
    if (offset[1] != 0 || offset[2] != 0) {
        snprintf(slant, sizeof slant, " at its middle, with a roll of %.2f° and a zoom of %.2f%%",
                 atan(offset[1]) * 180 / M_PI, 100 * offset[2]);
    }
    snprintf(text, size, "Aligned the right image, which was %.2f rows too %s%s", fabs(offset[0]),
             offset[0] < 0 ? "high" : "low", slant);
}

/* With the keys that a calibrated rig's alignment has too. */
static json_t *report_rows(const stereo_findings *findings) {
    const double *offset = findings->plan.options->vertical_offset;
    char text[256];
    describe_rows(findings, text, sizeof text);
    const osw_alignment_outcome outcome = rows_were_moved(findings) ? OSW_ALIGNMENT_ALIGNED
                                          : findings->rows == ROWS_MEASURED
                                              ? OSW_ALIGNMENT_FITS
                                              : OSW_ALIGNMENT_UNCHECKED;
    return json_pack("{s:s, s:s+, s:f, s:[f, f, f]}",                //
                     "outcome", osw_alignment_outcome_name(outcome), //
                     "message", text, ".",                           //
                     "rows", round(offset[0] * 1e3) / 1e3,           //
                     "vertical_offset", offset[0], offset[1], offset[2]);
}

json_t *report_stereo(const cli_job *job, const stereo_findings *findings) {
    const osw_stereo_options *options = findings->plan.options;
    const osw_disparity_counts *counts = &findings->counts;
    note_doubts(job, findings);
    json_t *range = json_pack("{s:i, s:i, s:b, s:f, s:f}",                     //
                              "min", options->min_disparity,                   //
                              "max", max_disparity(options),                   //
                              "found", findings->range_was_found,              //
                              "share_at_min", share(findings, counts->at_min), //
                              "share_at_max", share(findings, counts->at_max));
    json_t *geometry = !job->lacks_rig ? report_geometry(&findings->plan) : json_null();
    json_t *rows = findings->rows != ROWS_UNEXAMINED ? report_rows(findings) : NULL;
    return json_pack("{s:o, s:f, s:o, s:o*}", "range", range, "share_known",
                     share(findings, counts->known), "geometry", geometry, "alignment", rows);
}

void summarise_stereo(const cli_job *job, const stereo_findings *findings) {
    const osw_stereo_info *plan = &findings->plan;
    const osw_stereo_options *options = plan->options;
    const osw_disparity_counts *counts = &findings->counts;
    char done[64];
    snprintf(done, sizeof done, "Matched %dx%d by %s", options->width, options->height,
             stereo_method_names[options->method]);
    job_say_times(job, done);
    say(job->console,
        "  Disparities from %d to %d were tried%s (--min-disparity %d --disparities %d)",
        options->min_disparity, max_disparity(options),
        findings->range_was_found ? ", as found in the images" : "", options->min_disparity,
        options->disparities);
    if (!job->lacks_rig) {
        char far[32] = "infinity";
        if (isfinite(plan->far_depth)) {
            snprintf(far, sizeof far, "%.3g m", plan->far_depth);
        }
        say(job->console, "  With a baseline of %.4g m, that is from %.3g m to %s", plan->baseline,
            plan->near_depth, far);
    }
    say(job->console,
        "  %.1f%% of the pixels have a disparity; %.1f%% are at the range's lower limit and %.1f%% "
        "at "
        "its upper",
        100 * share(findings, counts->known), 100 * share(findings, counts->at_min),
        100 * share(findings, counts->at_max));
    if (findings->rows != ROWS_UNEXAMINED) {
        char text[256];
        describe_rows(findings, text, sizeof text);
        say(job->console, "  %s", text);
    }
}
