#include "cli/rig_report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A table of up to MOST_ROWS is printed whole, and a longer one is cut to SAMPLE_ROWS. */
enum { MOST_ROWS = 40, SAMPLE_ROWS = 12, WIDEST_NAME = 40 };

typedef char short_text[32];

static json_t *json_figure(double value) {
    short_text text;
    snprintf(text, sizeof text, "%.6g", value);
    return isfinite(value) ? json_real(strtod(text, NULL)) : json_null();
}

static json_t *report_views(const osw_summary *summary) {
    json_t *list = json_array();
    osw_view_summary view = {.size = sizeof view};
    for (int32_t i = 0; osw_summary_get_view(summary, i, &view, NULL) == OSW_OK; i++) {
        json_array_append_new(list,
                              json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}",                         //
                                        "horizontal_fov", json_figure(view.horizontal_fov),       //
                                        "vertical_fov", json_figure(view.vertical_fov),           //
                                        "diagonal_fov", json_figure(view.diagonal_fov),           //
                                        "pixels_per_degree", json_figure(view.pixels_per_degree), //
                                        "share", json_figure(view.share),                         //
                                        "size_estimated", view.size_estimated));
    }
    return list;
}

static json_t *report_pairs(const osw_summary *summary) {
    json_t *list = json_array();
    osw_pair_summary pair = {.size = sizeof pair};
    for (int32_t i = 0; osw_summary_get_pair(summary, i, &pair, NULL) == OSW_OK; i++) {
        json_array_append_new(list, json_pack("{s:[i, i], s:o, s:o, s:o, s:o}",            //
                                              "cameras", pair.cameras[0], pair.cameras[1], //
                                              "baseline", json_figure(pair.baseline),      //
                                              "angle", json_figure(pair.angle),            //
                                              "share", json_figure(pair.share),            //
                                              "overlap", json_figure(pair.overlap)));
    }
    return list;
}

static json_t *report_errors(const rig_findings *findings) {
    json_t *list = json_array();
    for (int i = 0; i < TRIAL_COUNT; i++) {
        const osw_distance_error *error = &findings->errors[i];
        json_array_append_new(list, json_pack("{s:f, s:o, s:o, s:o}",               //
                                              "distance", findings->distances[i],   //
                                              "share", json_figure(error->share),   //
                                              "median", json_figure(error->median), //
                                              "percentile_90", json_figure(error->percentile_90)));
    }
    return list;
}

osw_status report_rig(const rig_findings *findings, cli_console *console) {
    const osw_summary_info *info = &findings->info;
    console->report = json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:o, s:O}",           //
                                "views", report_views(findings->summary),                  //
                                "pairs", report_pairs(findings->summary),                  //
                                "shortest_baseline", json_figure(info->shortest_baseline), //
                                "longest_baseline", json_figure(info->longest_baseline),   //
                                "seen_by_one", json_figure(info->seen_by_one),             //
                                "seen_by_two", json_figure(info->seen_by_two),             //
                                "match_error", findings->match_error,                      //
                                "distance_errors", report_errors(findings),                //
                                "notes", console->notes);
    return osw_rig_to_json(findings->rig, &console->report_start, &console->error);
}

static const char *as_length(double metres, short_text text) {
    if (metres > 0 && metres < 0.9995) {
        snprintf(text, sizeof(short_text), "%.3g mm", 1000 * metres);
    } else {
        snprintf(text, sizeof(short_text), metres < 999.5 ? "%.3g m" : "%.0f m", metres);
    }
    return text;
}

static const char *as_percent(double share, short_text text) {
    snprintf(text, sizeof(short_text), share > 0 && share < 0.001 ? "%.1g%%" : "%.1f%%",
             100 * share);
    return text;
}

static int32_t rows_of(int32_t count) { return count <= MOST_ROWS ? count : SAMPLE_ROWS; }

static void say_rest(int32_t count, cli_console *console) {
    if (rows_of(count) < count) {
        say(console, "  ... and %d more, which --json lists", count - rows_of(count));
    }
}

static const char *text_of(const json_t *cameras, int32_t index, const char *key) {
    return json_string_value(json_object_get(json_array_get(cameras, (size_t)index), key));
}

static int column_width(const json_t *cameras, int32_t rows, const char *key) {
    size_t width = strlen(key);
    for (int32_t i = 0; i < rows; i++) {
        const size_t length = strlen(text_of(cameras, i, key));
        width = length > width && length <= WIDEST_NAME ? length : width;
    }
    return (int)width;
}

/* `cameras` is the native file's list, which has the models' names. */
static void say_views(const osw_summary *summary, const json_t *cameras, cli_console *console) {
    const int32_t count = (int32_t)json_array_size(cameras);
    const int names = column_width(cameras, rows_of(count), "name");
    const int models = column_width(cameras, rows_of(count), "model");
    say(console, "%d camera%s, with fields of view in degrees", count, count == 1 ? "" : "s");
    say(console, "   #  %-*s  %-*s  %11s  across   down  diagonal  px/degree  of sphere", names,
        "name", models, "model", "size");
    osw_view_summary view = {.size = sizeof view};
    for (int32_t i = 0;
         i < rows_of(count) && osw_summary_get_view(summary, i, &view, NULL) == OSW_OK; i++) {
        short_text size;
        short_text share;
        snprintf(size, sizeof size, "%s%dx%d", view.size_estimated ? "~" : "", view.width,
                 view.height);
        say(console, "%4d  %-*s  %-*s  %11s  %6.1f  %5.1f  %8.1f  %9.1f  %9s", i, names,
            text_of(cameras, i, "name"), models, text_of(cameras, i, "model"), size,
            view.horizontal_fov, view.vertical_fov, view.diagonal_fov, view.pixels_per_degree,
            as_percent(view.share, share));
    }
    say_rest(count, console);
}

static int largest_overlap_first(const void *a, const void *b) {
    const osw_pair_summary *first = a;
    const osw_pair_summary *second = b;
    const int order = (first->share < second->share) - (first->share > second->share);
    return order != 0 ? order : memcmp(first->cameras, second->cameras, sizeof first->cameras);
}

static osw_status say_pairs(const rig_findings *findings, cli_console *console) {
    const int32_t count = findings->info.pair_count;
    osw_pair_summary *pairs = calloc((size_t)count, sizeof *pairs);
    if (pairs == NULL) {
        return FAIL(console, OSW_OUT_OF_MEMORY, "out of memory for the summary");
    }
    for (int32_t i = 0; i < count; i++) {
        pairs[i].size = sizeof *pairs;
        osw_summary_get_pair(findings->summary, i, &pairs[i], NULL);
    }
    const bool cut = rows_of(count) < count;
    if (cut) {
        qsort(pairs, (size_t)count, sizeof *pairs, largest_overlap_first);
    }
    short_text texts[4];
    say(console, "%s", "");
    say(console, "Baselines and overlaps%s", cut ? ", the largest overlaps first" : "");
    say(console, "       pair  baseline  axes apart  of sphere  of the smaller view");
    for (const osw_pair_summary *pair = pairs; pair < pairs + rows_of(count); pair++) {
        snprintf(texts[0], sizeof texts[0], "%d-%d", pair->cameras[0], pair->cameras[1]);
        say(console, "%11s  %8s  %10.1f  %9s  %19s", texts[0], as_length(pair->baseline, texts[1]),
            pair->angle, as_percent(pair->share, texts[2]), as_percent(pair->overlap, texts[3]));
    }
    say_rest(count, console);
    if (cut) {
        say(console, "  Baselines run from %s to %s",
            as_length(findings->info.shortest_baseline, texts[0]),
            as_length(findings->info.longest_baseline, texts[1]));
    }
    free(pairs);
    return OSW_OK;
}

static void say_errors(const rig_findings *findings, cli_console *console) {
    say(console, "%s", "");
    say(console, "Expected distance error, if the best pair's match is %g px off",
        findings->match_error);
    say(console, "         at    median  90%% within  measured over");
    for (int i = 0; i < TRIAL_COUNT; i++) {
        const osw_distance_error *error = &findings->errors[i];
        const bool measured = error->share > 0;
        short_text texts[4];
        say(console, "%11s  %8s  %10s  %s of the sphere",
            as_length(findings->distances[i], texts[0]),
            measured ? as_length(error->median, texts[1]) : "-",
            measured ? as_length(error->percentile_90, texts[2]) : "-",
            as_percent(error->share, texts[3]));
    }
}

osw_status summarise_rig(const rig_findings *findings, cli_console *console) {
    json_t *native = json_loads(console->report_start, 0, NULL);
    if (native == NULL) {
        return FAIL(console, OSW_OUT_OF_MEMORY, "out of memory for the summary");
    }
    say_views(findings->summary, json_object_get(native, "cameras"), console);
    json_decref(native);
    if (findings->info.pair_count > 0) {
        TRY(say_pairs(findings, console));
    }
    short_text shares[2];
    say(console, "%s", "");
    say(console, "Far away, %s of the sphere is seen by at least one camera, and %s by two",
        as_percent(findings->info.seen_by_one, shares[0]),
        as_percent(findings->info.seen_by_two, shares[1]));
    if (findings->info.longest_baseline > 0) {
        say_errors(findings, console);
    }
    return OSW_OK;
}
