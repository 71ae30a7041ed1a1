#include "calibrate/contest.h"

#include "calibrate/fit.h"

static const double WIDEST_TURN = 15 * OSW_DEGREE;

static bool match_and_fit(osw_arena *arena, const osw_eye eyes[2], osw_fit *fit) {
    osw_evidence evidence = {0};
    if (arena->status == OSW_OK) {
        arena->status = osw_evidence_add(&evidence, arena, eyes, 2, WIDEST_TURN, &OSW_FULL_EFFORT);
    }
    if (arena->status == OSW_OK) {
        arena->status = osw_fit_evidence(arena, &evidence, (osw_freedom){0}, fit);
    }
    osw_evidence_free(&evidence);
    return arena->status == OSW_OK;
}

bool osw_pair_fits_far_better(osw_arena *arena, const osw_eye eyes[2], const osw_eye rivals[2]) {
    osw_fit own = {0};
    osw_fit rival = {0};
    return match_and_fit(arena, eyes, &own) && own.cameras[0].agreeing >= OSW_FEWEST_AGREEING &&
           match_and_fit(arena, rivals, &rival) && 2 * own.median_error < rival.median_error &&
           own.cameras[0].agreeing > 0.8 * rival.cameras[0].agreeing;
}

double osw_arrangement_error(osw_arena *arena, const osw_eye *eyes, int32_t count) {
    osw_evidence evidence = {0};
    if (arena->status == OSW_OK) {
        arena->status = osw_evidence_add(&evidence, arena, eyes, count, OSW_USUAL_TURN * OSW_DEGREE,
                                         &OSW_FULL_EFFORT);
    }
    double *room = osw_arena_host(arena, (size_t)evidence.count + 1, sizeof *room);
    double error = NAN;
    if (arena->status == OSW_OK) {
        osw_median_error(&evidence, eyes, NULL, room, &error);
    }
    osw_evidence_free(&evidence);
    return error;
}
