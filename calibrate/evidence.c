#include "calibrate/evidence.h"

#include "base/error.h"
#include "base/memory.h"
#include "geometry/pose.h"

#include <string.h>

/* The corners that one frame tries in all its pairs together, and in each. */
enum { FRAME_CORNERS = 30000, FEWEST_CORNERS = 200, MOST_CORNERS = 2000 };

enum { UNSEEN, FITTED, HELD_OUT };

typedef struct surveying {
    const osw_eye *eyes;
    int32_t count;
    osw_evidence *evidence;
} surveying;

static void survey_camera(void *argument, int32_t a, int32_t worker) {
    (void)worker;
    const surveying *job = argument;
    for (int32_t b = a + 1; b < job->count; b++) {
        const double overlap = fmax(osw_shared_view(&job->eyes[a], &job->eyes[b]),
                                    osw_shared_view(&job->eyes[b], &job->eyes[a]));
        job->evidence->overlaps[a][b] = job->evidence->overlaps[b][a] =
            overlap < OSW_LEAST_OVERLAP ? 0 : overlap;
    }
}

static void survey(osw_evidence *evidence, osw_context *context, const osw_eye *eyes,
                   int32_t count) {
    evidence->cameras = count;
    for (int32_t i = 0; i < count; i++) {
        evidence->eyes[i] = (osw_eye){NULL, eyes[i].lens, eyes[i].pose};
        evidence->pixel_size[i] = eyes[i].view->reduction;
    }
    osw_pool_run(osw_context_pool(context), count, survey_camera,
                 &(surveying){eyes, count, evidence});
}

static int32_t list_pairs(const osw_evidence *evidence, osw_pairing *pairings) {
    int32_t count = 0;
    for (int32_t a = 0; a < evidence->cameras; a++) {
        for (int32_t b = a + 1; b < evidence->cameras; b++) {
            if (evidence->overlaps[a][b] > 0) {
                pairings[count++] = (osw_pairing){.cameras = {a, b}};
            }
        }
    }
    return count;
}

/* What becomes of a frame's corners. */
typedef struct ledger {
    const osw_match
        *matches[OSW_MAX_VIEW_CORNERS][OSW_CAMERAS]; /* of one camera, with each other */
    /* A point that begins runs in several cameras is held out of all of them, or of none. */
    uint8_t fates[OSW_CAMERAS][OSW_MAX_VIEW_CORNERS];
    int32_t points;
} ledger;

static void add_run(osw_evidence *evidence, ledger *book, int32_t camera, int32_t corner) {
    osw_observation *run = evidence->observations + evidence->count;
    const osw_match *const *matches = book->matches[corner];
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
        if (i > 0) {
            book->fates[run[i].camera][matches[run[i].camera]->corners[1]] = fate;
        }
    }
    run[0].count = count;
    evidence->count += count;
}

static osw_status add_runs(osw_evidence *evidence, osw_arena *arena, const osw_pairing *pairings,
                           int32_t count) {
    size_t room = (size_t)evidence->count + 1;
    for (int32_t i = 0; i < count; i++) {
        room += 2 * (size_t)pairings[i].count;
    }
    ledger *book = osw_arena_host(arena, 1, sizeof *book);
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
    for (int32_t camera = 0; camera < evidence->cameras; camera++) {
        memset(book->matches, 0, sizeof book->matches);
        for (const osw_pairing *pair = pairings; pair < pairings + count; pair++) {
            for (int32_t i = 0; i < pair->count && pair->cameras[0] == camera; i++) {
                book->matches[pair->matches[i].corners[0]][pair->cameras[1]] = &pair->matches[i];
            }
        }
        for (int32_t corner = 0; corner < OSW_MAX_VIEW_CORNERS; corner++) {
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
                            int32_t count, double max_turn) {
    if (evidence->frames == 0) {
        survey(evidence, arena->context, eyes, count);
    }
    osw_pairing pairings[OSW_MAX_PAIRS];
    const int32_t pairs = list_pairs(evidence, pairings);
    const osw_search search = {
        osw_clamp(FRAME_CORNERS / osw_max(pairs, 1), FEWEST_CORNERS, MOST_CORNERS), max_turn, 2,
        OSW_WIDEST_TURN * OSW_DEGREE};
    for (int32_t i = 0; i < pairs; i++) {
        pairings[i].matches = osw_arena_host(arena, search.corners, sizeof(osw_match));
    }
    OSW_TRY(arena->status);
    OSW_TRY(osw_match_pairs(arena->context, eyes, search, pairings, pairs, arena->error));
    return add_runs(evidence, arena, pairings, pairs);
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
