/* Pairing frames by time. The first camera leads, from when all record until one stops, and each of
 * its frames takes every other camera's nearest. Where it has a gap, frames go on at its usual rate
 * for as long as another camera has pictures. */
#include "io/capture/capture.h"

#include "base/median.h"
#include "io/capture/timestamps.h"
#include "io/files/notes.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLED_STEPS = 255 };

/* Dropped frames in a row. One is routine, and skipping it hides nothing for long. */
enum { SHORTEST_GAP = 2 };

/* The default limit on skew, in frames. Free-running cameras may be half a frame apart for good,
 * and the rounding of their timestamps must not make them late now and then. */
static const double usual_skew = 0.55;

/* Seconds. It settles ties for the earlier frame, whatever the rounding of times since 1970. */
static const double slack = 2e-6;

static int32_t count_of(const osw_capture *capture, int32_t feed) {
    const osw_decoder *decoder = capture->feeds[feed].decoder;
    return decoder != NULL ? osw_decoder_clip(decoder)->count
                           : capture->layout.tracks[feed].frames.count;
}

static bool is_timed(const osw_capture *capture, int32_t feed) {
    return osw_track_is_timed(&capture->layout.tracks[feed]);
}

static double own_time(const osw_capture *capture, int32_t feed, int32_t frame) {
    const osw_track *track = &capture->layout.tracks[feed];
    if (track->is_video) {
        const osw_clip *clip = osw_decoder_clip(capture->feeds[feed].decoder);
        return osw_clip_seconds(clip, osw_clip_time(clip, frame));
    }
    char path[OSW_PATH_SIZE];
    return (double)osw_name_number(osw_packed_path(&track->frames, frame, path)) /
           track->units_per_second;
}

static double time_of(const osw_capture *capture, int32_t feed, int32_t frame) {
    return own_time(capture, feed, frame) + capture->feeds[feed].offset;
}

/* The median step between frames. */
static double find_period(const osw_capture *capture, int32_t feed) {
    const int64_t all = count_of(capture, feed) - 1;
    const int32_t count = all < SAMPLED_STEPS ? (int32_t)all : SAMPLED_STEPS;
    double steps[SAMPLED_STEPS];
    for (int32_t i = 0; i < count; i++) {
        const int32_t frame = (int32_t)(i * all / count);
        steps[i] = own_time(capture, feed, frame + 1) - own_time(capture, feed, frame);
    }
    if (count == 0) {
        const osw_fraction rate = osw_decoder_clip(capture->feeds[feed].decoder)->rate;
        return (double)rate.denominator / rate.numerator;
    }
    qsort(steps, (size_t)count, sizeof *steps, osw_ascending);
    return fmax(slack, steps[(count - 1) / 2]);
}

/* Also gives the mean step between frames with none dropped: unlike the median, that is free of
 * the timestamps' rounding. */
static int64_t count_dropped(const osw_capture *capture, int32_t feed, double period,
                             double *step) {
    double dropped = 0;
    double sum = 0;
    int32_t count = 0;
    double before = own_time(capture, feed, 0);
    for (int32_t i = 1; i < count_of(capture, feed); i++) {
        const double time = own_time(capture, feed, i);
        const double steps = round((time - before) / period);
        dropped += fmax(0, steps - 1);
        sum += steps == 1 ? time - before : 0;
        count += steps == 1;
        before = time;
    }
    *step = count > 0 ? sum / count : period;
    return (int64_t)fmin(dropped, INT32_MAX);
}

/* Narrows the leader's frames, `span[0]` up to `span[1]`, to those that the feed has one for. */
static void narrow(const osw_capture *capture, int32_t feed, double period, int32_t span[2]) {
    const double first = time_of(capture, feed, 0) - period / 2 - slack;
    const double last = time_of(capture, feed, count_of(capture, feed) - 1) + period / 2 + slack;
    while (span[0] < span[1] && time_of(capture, 0, span[0]) < first) {
        span[0]++;
    }
    while (span[0] < span[1] && time_of(capture, 0, span[1] - 1) > last) {
        span[1]--;
    }
}

static osw_status overlap(osw_capture *capture, int32_t feed, double period, int32_t span[2],
                          osw_error *error) {
    int32_t alone[2] = {0, count_of(capture, 0)};
    narrow(capture, feed, period, alone);
    const char *origin = capture->layout.tracks[feed].origin;
    const double late = time_of(capture, feed, 0) - time_of(capture, 0, 0);
    if (alone[0] == alone[1] && capture->options.offset_count == 0) {
        capture->feeds[feed].offset = -late;
        osw_note(&capture->options,
                 "%s starts %+.6g s from the first camera and shares no time with it, so the two "
                 "are taken to start together; if they do not, pass --offsets",
                 origin, late);
    }
    narrow(capture, feed, period, span);
    if (span[0] == span[1]) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s starts %+.6g s from the first camera, which leaves no time at which "
                        "all cameras record; correct that with --offsets",
                        origin, late);
    }
    return OSW_OK;
}

static double skew_limit(const osw_capture *capture) {
    const double given = capture->options.max_skew;
    return (given == 0 ? usual_skew * capture->period : fmax(given, 0)) + slack;
}

/* The time from the first camera's frame to its next, cut into steps of about the usual length. */
typedef struct interval {
    double start;
    double step;
    double steps;
} interval;

static interval interval_after(const osw_capture *capture, int32_t frame) {
    const double length = own_time(capture, 0, frame + 1) - own_time(capture, 0, frame);
    const double steps = fmin(fmax(1, round(length / capture->period)), INT32_MAX);
    return (interval){time_of(capture, 0, frame), length / steps, steps};
}

/* The earliest picture of any other camera after a time. `cursors` only move on. */
static double next_picture(const osw_capture *capture, double time, int32_t *cursors) {
    double next = INFINITY;
    for (int32_t i = 1; i < capture->feed_count; i++) {
        while (cursors[i] < count_of(capture, i) && time_of(capture, i, cursors[i]) <= time) {
            cursors[i]++;
        }
        if (cursors[i] < count_of(capture, i)) {
            next = fmin(next, time_of(capture, i, cursors[i]));
        }
    }
    return next;
}

static osw_status add_frame(osw_capture *capture, int32_t frame, double steps, osw_error *error) {
    OSW_TRY(osw_series_add(&capture->feeds[0].picks, frame, error));
    return osw_series_add(&capture->held, (int64_t)steps, error);
}

static osw_status bridge_gap(osw_capture *capture, int32_t frame, int32_t *cursors,
                             osw_error *error) {
    const interval gap = interval_after(capture, frame);
    if (gap.steps <= SHORTEST_GAP || (gap.steps - 1) * gap.step <= skew_limit(capture)) {
        return OSW_OK;
    }
    for (double steps = 0;;) {
        const double next = next_picture(capture, gap.start + (steps + 0.5) * gap.step, cursors);
        steps = fmax(steps + 1, round((next - gap.start) / gap.step));
        if (steps >= gap.steps) {
            return OSW_OK;
        }
        OSW_TRY(add_frame(capture, frame, steps, error));
    }
}

/* Lists the capture's frames, unless they are just the first camera's in the span. */
static osw_status lead(osw_capture *capture, const int32_t span[2], osw_error *error) {
    osw_feed *own = &capture->feeds[0];
    capture->first_frame = span[0];
    capture->info.frame_count = span[1] - span[0];
    if (own->pairing.dropped < SHORTEST_GAP || capture->options.skip_gaps != 0) {
        return OSW_OK;
    }
    int32_t cursors[OSW_MAX_STITCH_CAMERAS] = {0};
    for (int32_t frame = span[0]; frame < span[1]; frame++) {
        OSW_TRY(add_frame(capture, frame, 0, error));
        OSW_TRY(frame + 1 < span[1] ? bridge_gap(capture, frame, cursors, error) : OSW_OK);
    }
    own->pairing.repeated = capture->held.list.count - capture->info.frame_count;
    capture->info.frame_count = capture->held.list.count;
    if (own->pairing.repeated == 0) {
        osw_packed_free(&own->picks.list);
        osw_packed_free(&capture->held.list);
    }
    return OSW_OK;
}

/* Seconds from the first camera's picture to the frame's time. */
static double time_held(const osw_capture *capture, int64_t index) {
    const int32_t steps = osw_steps_held(capture, index);
    return steps > 0 ? steps * interval_after(capture, osw_frame_of(capture, 0, index)).step : 0;
}

static double time_at(const osw_capture *capture, int64_t index) {
    return time_of(capture, 0, osw_frame_of(capture, 0, index)) + time_held(capture, index);
}

static void add_skew(osw_pairing *pairing, double skew, int64_t frame_count) {
    pairing->mean_skew += skew / (double)frame_count;
    pairing->worst_skew = fmax(pairing->worst_skew, skew);
}

static osw_status follow(osw_capture *capture, int32_t feed, osw_error *error) {
    osw_feed *own = &capture->feeds[feed];
    const int32_t count = count_of(capture, feed);
    int32_t frame = 0;
    double here = time_of(capture, feed, 0);
    double next = count > 1 ? time_of(capture, feed, 1) : INFINITY;
    for (int32_t i = 0; i < capture->info.frame_count; i++) {
        const double time = time_at(capture, i);
        while (next - time < time - here - slack) {
            frame++;
            here = next;
            next = frame + 1 < count ? time_of(capture, feed, frame + 1) : INFINITY;
        }
        own->pairing.repeated += i > 0 && own->picks.last == frame;
        add_skew(&own->pairing, fabs(here - time), capture->info.frame_count);
        OSW_TRY(osw_series_add(&own->picks, frame, error));
    }
    return OSW_OK;
}

static osw_status pair_by_time(osw_capture *capture, osw_error *error) {
    int32_t span[2] = {0, count_of(capture, 0)};
    for (int32_t i = 0; i < capture->feed_count; i++) {
        const double period = find_period(capture, i);
        capture->feeds[i].pairing.dropped =
            count_dropped(capture, i, period, i == 0 ? &capture->period : &(double){0});
        OSW_TRY(i > 0 ? overlap(capture, i, period, span, error) : OSW_OK);
    }
    OSW_TRY(lead(capture, span, error));
    for (int32_t i = 0; i < capture->held.list.count; i++) {
        add_skew(&capture->feeds[0].pairing, time_held(capture, i), capture->info.frame_count);
    }
    for (int32_t i = 0; i < capture->feed_count; i++) {
        OSW_TRY(i > 0 ? follow(capture, i, error) : OSW_OK);
        osw_pairing *pairing = &capture->feeds[i].pairing;
        pairing->unpaired = pairing->frames - (capture->info.frame_count - pairing->repeated);
    }
    return OSW_OK;
}

static osw_status pair_by_order(osw_capture *capture, osw_error *error) {
    const osw_track *tracks = capture->layout.tracks;
    for (int32_t i = 1; i < capture->feed_count; i++) {
        if (count_of(capture, i) != count_of(capture, 0)) {
            return OSW_FAIL(error, OSW_FILE_ERROR,
                            "%s has %d frames, but %s has %d, and not all have timestamps; give "
                            "every camera the same frames",
                            tracks[0].origin, count_of(capture, 0), tracks[i].origin,
                            count_of(capture, i));
        }
    }
    capture->info.frame_count = count_of(capture, 0);
    return OSW_OK;
}

static osw_status take_offsets(osw_capture *capture, bool timed, osw_error *error) {
    const osw_read_options *options = &capture->options;
    if (options->offset_count != 0 &&
        (options->offset_count != capture->camera_count || options->offsets == NULL)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "there are %d offsets for %d cameras; give one for each",
                        options->offset_count, capture->camera_count);
    }
    for (int32_t i = 0; i < options->offset_count; i++) {
        if (!(fabs(options->offsets[i]) < 1e10)) {
            return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "offset %d is no time; give seconds", i);
        }
        capture->feeds[i].offset = options->offsets[i] - options->offsets[0];
        if (capture->feeds[i].offset != 0 && (!timed || i >= capture->feed_count)) {
            return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                            "%s: offsets need a video for each camera, or frames that are named "
                            "by their times; leave out --offsets",
                            capture->layout.tracks[0].origin);
        }
    }
    return OSW_OK;
}

static osw_fraction reduced(double numerator, int32_t denominator) {
    const int32_t above = (int32_t)fmax(1, fmin(round(numerator), INT32_MAX));
    int32_t divisor = above;
    for (int32_t rest = denominator; rest != 0;) {
        const int32_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (osw_fraction){above / divisor, denominator / divisor};
}

/* The plainest rate at which the frames end within half a frame of their time, so that a video of
 * them keeps step with its sound. */
static osw_fraction find_rate(const osw_capture *capture) {
    const int64_t steps = capture->info.frame_count - 1;
    const double mean = steps > 0 ? (double)steps / fmax(slack, osw_frame_time(capture, steps))
                                  : 1 / find_period(capture, 0);
    const osw_decoder *decoder = capture->feeds[0].decoder;
    const osw_fraction whole = reduced(mean, 1);
    const osw_fraction rates[] = {decoder != NULL ? osw_decoder_clip(decoder)->rate : whole,
                                  whole,
                                  reduced(round(mean * 1.001) * 1000, 1001),
                                  reduced(mean * 100, 100),
                                  reduced(mean * 1000, 1000),
                                  reduced(mean * 100000, 100000)};
    size_t i = 0;
    for (; i + 1 < sizeof rates / sizeof *rates; i++) {
        const double off = fabs(rates[i].numerator / (mean * rates[i].denominator) - 1);
        if (off * (double)steps < 0.5 && off < (i == 0 && decoder != NULL ? 0.02 : 0.002)) {
            break;
        }
    }
    return rates[i];
}

osw_status osw_pair_feeds(osw_capture *capture, osw_error *error) {
    const bool raw = capture->info.kind == OSW_CAPTURE_RAW;
    bool timed = true;
    for (int32_t i = 0; i < capture->feed_count; i++) {
        timed &= is_timed(capture, i);
        capture->feeds[i].pairing =
            (osw_pairing){.size = sizeof(osw_pairing), .frames = raw ? -1 : count_of(capture, i)};
    }
    if (isnan(capture->options.max_skew)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "max_skew is NaN; give seconds");
    }
    OSW_TRY(take_offsets(capture, timed, error));
    OSW_TRY(timed ? pair_by_time(capture, error) : pair_by_order(capture, error));
    capture->info.frame_count = raw ? -1 : capture->info.frame_count;
    if (is_timed(capture, 0)) {
        const osw_fraction rate = find_rate(capture);
        capture->info.rate_numerator = rate.numerator;
        capture->info.rate_denominator = rate.denominator;
    }
    const osw_decoder *decoder = capture->feeds[0].decoder;
    if (decoder != NULL && osw_decoder_clip(decoder)->has_sound) {
        capture->info.sound = osw_decoder_clip(decoder)->path;
        capture->info.sound_start =
            fmax(0, own_time(capture, 0, capture->first_frame) - osw_decoder_clip(decoder)->start);
    }
    return OSW_OK;
}

int32_t osw_frame_of(const osw_capture *capture, int32_t track, int64_t index) {
    const osw_series *picks = &capture->feeds[osw_feed_of(capture, track)].picks;
    return (int32_t)(picks->list.count > 0 ? osw_series_at(picks, (int32_t)index)
                                           : capture->first_frame + index);
}

double osw_frame_time(const osw_capture *capture, int64_t index) {
    return is_timed(capture, 0)
               ? own_time(capture, 0, osw_frame_of(capture, 0, index)) -
                     own_time(capture, 0, capture->first_frame) + time_held(capture, index)
               : NAN;
}

int32_t osw_steps_held(const osw_capture *capture, int64_t index) {
    return capture->held.list.count > 0 ? (int32_t)osw_series_at(&capture->held, (int32_t)index)
                                        : 0;
}

uint32_t osw_late_cameras(const osw_capture *capture, int64_t index) {
    if (capture->period == 0) {
        return 0;
    }
    const double time = time_at(capture, index);
    uint32_t late = 0;
    for (int32_t i = 0; i < capture->feed_count; i++) {
        const double skew = fabs(time_of(capture, i, osw_frame_of(capture, i, index)) - time);
        late |= (uint32_t)(skew > skew_limit(capture)) << i;
    }
    return late;
}
