#include "calibrate/evidence.h"

#include "base/error.h"
#include "base/median.h"
#include "base/memory.h"
#include "geometry/pose.h"

#include <string.h>

enum { UNSEEN, FITTED, HELD_OUT };

typedef struct surveying {
    const osw_eye *eyes;
    int32_t lattice;
    osw_evidence *evidence;
} surveying;

static void survey_camera(void *argument, int32_t a, int32_t worker) {
    (void)worker;
    const surveying *job = argument;
    osw_shared_views(&job->eyes[a], job->eyes, job->evidence->cameras, job->lattice,
                     job->evidence->overlaps[a]);
}

static void survey(osw_evidence *evidence, osw_context *context, const osw_eye *eyes, int32_t count,
                   int32_t lattice) {
    evidence->cameras = count;
    osw_pool_run(osw_context_pool(context), count, survey_camera,
                 &(surveying){eyes, lattice, evidence});
    for (int32_t a = 0; a < count; a++) {
        evidence->eyes[a] = (osw_eye){NULL, eyes[a].lens, eyes[a].pose};
        evidence->pixel_size[a] = eyes[a].view->reduction;
        for (int32_t b = 0; b < a; b++) {
            const double overlap = fmax(evidence->overlaps[a][b], evidence->overlaps[b][a]);
            evidence->overlaps[a][b] = evidence->overlaps[b][a] =
                overlap < OSW_LEAST_OVERLAP ? 0 : overlap;
        }
    }
}

/* How many cameras overlap `a` more than `b` does. */
static int32_t rank_of(const osw_evidence *evidence, int32_t a, int32_t b) {
    int32_t rank = 0;
    for (int32_t other = 0; other < evidence->cameras; other++) {
        rank += evidence->overlaps[a][other] > evidence->overlaps[a][b];
    }
    return rank;
}

static int32_t list_pairs(const osw_evidence *evidence, int32_t partners, osw_pairing *pairings) {
    int32_t count = 0;
    for (int32_t a = 0; a < evidence->cameras; a++) {
        for (int32_t b = a + 1; b < evidence->cameras; b++) {
            if (evidence->overlaps[a][b] > 0 &&
                osw_min(rank_of(evidence, a, b), rank_of(evidence, b, a)) < partners) {
                pairings[count++] = (osw_pairing){.cameras = {a, b}};
            }
        }
    }
    return count;
}

/* What becomes of a frame's corners. */
typedef struct ledger {
    const osw_match **matches; /* of one camera's corners: a row for each, by the other camera */
    /* A point that begins runs in several cameras is held out of all of them, or of none. */
    uint8_t fates[OSW_CAMERAS][OSW_MAX_VIEW_CORNERS];
    int32_t points;
} ledger;

static void add_run(osw_evidence *evidence, ledger *book, int32_t camera, int32_t corner) {
    osw_observation *run = evidence->observations + evidence->count;
    const osw_match *const *matches = book->matches + (size_t)corner * evidence->cameras;
    uint8_t fate = book->fates[camera][corner];
    int32_t count = 1;
    for (int32_t other = 0; other < evidence->cameras && count < OSW_LONGEST_RUN; other++) {
        const osw_match *match = matches[other];
        if (match != NULL) {
            run[0] = (osw_observation){.camera = camera,
                                       .pixel = {match->pixels[0][0], match->pixels[0][1]}};
            run[count++] =
                (osw_observation){.camera = other,
                                  .pixel = {match->pixels[1][0], match->pixels[1][1]},
                                  .gain = {match->gain[0], match->gain[1], match->gain[2]}};
            fate = fate != UNSEEN ? fate : book->fates[other][match->corners[1]];
        }
    }
    if (count == 1) {
        return;
    }
    if (fate == UNSEEN) {
        fate = ++book->points % OSW_HOLD_OUT_EVERY == 0 ? HELD_OUT : FITTED;
    }
    for (int32_t i = 0; i < count; i++) {
        run[i].held_out = fate == HELD_OUT;
        run[i].frame = evidence->frames;
        if (i > 0) {
            book->fates[run[i].camera][matches[run[i].camera]->corners[1]] = fate;
        }
    }
    run[0].count = count;
    evidence->count += count;
}

static osw_status add_runs(osw_evidence *evidence, osw_arena *arena, const osw_pairing *pairings,
                           int32_t count, int32_t corners) {
    size_t room = (size_t)evidence->count + 1;
    for (int32_t i = 0; i < count; i++) {
        room += 2 * (size_t)pairings[i].count;
    }
    ledger *book = osw_arena_host(arena, 1, sizeof *book);
    const size_t places = (size_t)corners * evidence->cameras;
    const osw_match **matches = osw_arena_host(arena, places, sizeof *matches);
    OSW_TRY(arena->status);
    osw_observation *grown = room <= INT32_MAX ? osw_allocate(room, sizeof *grown) : NULL;
    if (grown == NULL) {
        return OSW_FAIL(arena->error, OSW_OUT_OF_MEMORY, "no memory for %zu matched points", room);
    }
    for (int32_t i = 0; i < evidence->count; i++) {
        grown[i] = evidence->observations[i];
    }
    osw_free(evidence->observations);
    evidence->observations = grown;
    book->matches = matches;
    for (int32_t camera = 0; camera < evidence->cameras; camera++) {
        memset(matches, 0, places * sizeof *matches);
        for (const osw_pairing *pair = pairings; pair < pairings + count; pair++) {
            for (int32_t i = 0; i < pair->count && pair->cameras[0] == camera; i++) {
                matches[pair->matches[i].corners[0] * evidence->cameras + pair->cameras[1]] =
                    &pair->matches[i];
            }
        }
        for (int32_t corner = 0; corner < corners; corner++) {
            add_run(evidence, book, camera, corner);
        }
    }
    for (int32_t i = 0; i < count; i++) {
        evidence->tried[pairings[i].cameras[0]][pairings[i].cameras[1]] += pairings[i].tried;
    }
    evidence->frames++;
    return OSW_OK;
}

osw_status osw_evidence_add(osw_evidence *evidence, osw_arena *arena, const osw_eye *eyes,
                            int32_t count, double max_turn, const osw_effort *effort) {
    if (evidence->frames == 0) {
        survey(evidence, arena->context, eyes, count, effort->lattice);
    }
    osw_pairing pairings[OSW_MAX_PAIRS];
    const int32_t pairs = list_pairs(evidence, effort->partners, pairings);
    const osw_search search = {osw_clamp(effort->frame_corners / osw_max(pairs, 1),
                                         effort->fewest_tried, effort->most_tried),
                               max_turn, 2, effort->scouts ? OSW_WIDEST_TURN * OSW_DEGREE : 0,
                               effort->colours};
    for (int32_t i = 0; i < pairs; i++) {
        pairings[i].matches = osw_arena_host(arena, search.corners, sizeof(osw_match));
    }
    OSW_TRY(arena->status);
    OSW_TRY(osw_match_pairs(arena->context, eyes, search, pairings, pairs, arena->error));
    return add_runs(evidence, arena, pairings, pairs, effort->view_corners);
}

osw_status osw_evidence_without(osw_arena *arena, const osw_evidence *evidence,
                                osw_camera_set cameras, osw_evidence *rest) {
    *rest = *evidence;
    rest->observations = osw_arena_host(arena, evidence->count + 1, sizeof *rest->observations);
    rest->count = 0;
    rest->left_out |= cameras;
    OSW_TRY(arena->status);
    for (int32_t a = 0; a < evidence->cameras; a++) {
        for (int32_t b = 0; b < evidence->cameras; b++) {
            rest->tried[a][b] *= (cameras & (osw_only(a) | osw_only(b))) == 0;
        }
    }
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        const osw_observation *run = &evidence->observations[i];
        osw_observation *kept = &rest->observations[rest->count];
        int32_t count = 0;
        for (int32_t k = 0; k < run->count; k++) {
            if ((cameras & osw_only(run[k].camera)) == 0) {
                kept[count++] = run[k];
            }
        }
        kept->count = count > 1 ? count : 0;
        rest->count += kept->count;
    }
    return OSW_OK;
}

void osw_evidence_free(osw_evidence *evidence) {
    osw_free(evidence->observations);
    memset(evidence, 0, sizeof *evidence);
}

double osw_epipolar_error(const osw_eye *eyes, const osw_observation *first,
                          const osw_observation *later) {
    const osw_eye *pair[2] = {&eyes[first->camera], &eyes[later->camera]};
    double rays[2][3];
    if (!osw_eye_ray(pair[0], first->pixel, rays[0]) ||
        !osw_eye_ray(pair[1], later->pixel, rays[1])) {
        return OSW_PI / 2;
    }
    double baseline[3];
    double normals[2][3];
    osw_subtract(pair[1]->pose.position, pair[0]->pose.position, baseline);
    if (osw_normalise(baseline) <= OSW_LEAST_BASELINE) {
        osw_cross(rays[0], rays[1], normals[0]);
        return atan2(osw_length(normals[0]), osw_dot(rays[0], rays[1]));
    }
    double error = 0;
    for (int i = 0; i < 2; i++) {
        osw_cross(baseline, rays[i], normals[i]);
        osw_normalise(normals[i]);
        error += asin(fmin(fabs(osw_dot(normals[i], rays[1 - i])), 1)) / 2;
    }
    return error;
}

int32_t osw_median_error(const osw_evidence *evidence, const osw_eye *eyes, const int32_t *pair,
                         double *room, double *degrees) {
    int32_t count = 0;
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        const osw_observation *run = &evidence->observations[i];
        for (int32_t k = 1; k < run->count; k++) {
            if (pair != NULL ? run->camera == pair[0] && run[k].camera == pair[1] : run->held_out) {
                room[count++] = osw_epipolar_error(eyes, run, &run[k]);
            }
        }
    }
    *degrees = osw_median_of(room, count) / OSW_DEGREE;
    return count;
}
