#include "calibrate/improvement.h"

#include "base/error.h"
#include "base/median.h"
#include "calibrate/fit.h"
#include "calibrate/point.h"

static const double CLEAR_SHARE = 0.8;
static const double CLEAR_SIGNIFICANCE = 3;

static double error_of(const osw_evidence *evidence, const osw_eye *eyes, int32_t first) {
    osw_point p;
    p.run = &evidence->observations[first];
    return osw_point_error(&p, osw_settle_point(evidence, eyes, &p));
}

osw_status osw_compare(osw_arena *arena, const osw_evidence *evidence, const osw_eye *before,
                       const osw_eye *after, osw_comparison *comparison) {
    const size_t count = (size_t)evidence->count + 1;
    double *room = osw_arena_host(arena, 3 * count, sizeof *room);
    OSW_TRY(arena->status);
    *comparison = (osw_comparison){evidence, room, room + count, room + 2 * count};
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        comparison->before[i] = error_of(evidence, before, i);
        comparison->after[i] =
            after == before ? comparison->before[i] : error_of(evidence, after, i);
    }
    return OSW_OK;
}

static bool is_chosen(const osw_observation *run, osw_point_choice choice) {
    return (osw_cameras_of(run) & choice.cameras) != 0 &&
           (choice.frame == OSW_ANY_FRAME || choice.frame == run->frame) &&
           (run->held_out || !choice.held_out_only);
}

static double median_error(const osw_comparison *comparison, const double *errors,
                           osw_point_choice choice) {
    const osw_evidence *evidence = comparison->evidence;
    size_t count = 0;
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        if (is_chosen(&evidence->observations[i], choice)) {
            comparison->room[count++] = errors[i];
        }
    }
    return osw_median_of(comparison->room, count);
}

osw_improvement osw_improvement_of(const osw_comparison *comparison, osw_point_choice choice) {
    const osw_evidence *evidence = comparison->evidence;
    osw_improvement found = {.error = median_error(comparison, comparison->after, choice),
                             .share_left = 1};
    const double scale = osw_robust_scale(found.error);
    /* Errors count up to here, so that a false match adds nothing. */
    const double most =
        fmax(scale, osw_robust_scale(median_error(comparison, comparison->before, choice)));
    double losses[2] = {0, 0};
    double squared_falls = 0;
    double removed = 0;
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        if (is_chosen(&evidence->observations[i], choice)) {
            const double before = pow(fmin(comparison->before[i], most), 2);
            const double after = pow(fmin(comparison->after[i], most), 2);
            const double own[2] = {log1p(before / (scale * scale)), log1p(after / (scale * scale))};
            losses[0] += own[0];
            losses[1] += own[1];
            squared_falls += pow(own[0] - own[1], 2);
            removed += before - after;
            found.points++;
        }
    }
    if (found.points > 1 && squared_falls > 0 && losses[0] > 0) {
        const double fall = losses[0] - losses[1];
        found.share_left = losses[1] / losses[0];
        found.significance = fall / sqrt(fmax(squared_falls - fall * fall / found.points, 1e-12));
        /* The squares notice a miss in few of the points, and the loss one among false matches. */
        const double typical =
            scale * scale * (exp(losses[0] / found.points) - exp(losses[1] / found.points));
        /* A point shares its miss between its two views. */
        found.pixels = sqrt(2 * fmax(fmax(removed / found.points, typical), 0));
    }
    return found;
}

bool osw_is_clear(osw_improvement improvement) {
    return improvement.points >= OSW_FEWEST_AGREEING / OSW_HOLD_OUT_EVERY &&
           improvement.share_left < CLEAR_SHARE && improvement.significance > CLEAR_SIGNIFICANCE;
}
