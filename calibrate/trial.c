#include "calibrate/trial.h"

#include <string.h>

static const osw_search ON_THE_LINE = {.corners = 150, .pixels = 3};

/* A merely turned camera still matches in this search, and a suspect must do nearly as well. */
static const osw_search NEAR_THE_LINE = {
    .corners = 150, .angle = OSW_USUAL_TURN * OSW_DEGREE, .pixels = 3};

/* A camera matches poorly below this share of the corners that it tried. */
static const double POOR_SHARE = 0.15;

/* Recounts the pairs that have a camera in the set. */
static void count_matches(const osw_trial *t, const osw_eye *eyes, osw_camera_set changed,
                          osw_search search, osw_tally *counts) {
    osw_pairing pairings[OSW_MAX_PAIRS];
    int32_t count = 0;
    for (int32_t a = 0; a < t->count; a++) {
        for (int32_t b = a + 1; b < t->count; b++) {
            if ((changed & (osw_only(a) | osw_only(b))) != 0) {
                pairings[count++] = (osw_pairing){.cameras = {a, b}};
            }
        }
    }
    if (t->arena->status == OSW_OK) {
        t->arena->status =
            osw_match_pairs(t->arena->context, eyes, search, pairings, count, t->arena->error);
    }
    for (const osw_pairing *pair = pairings; pair < pairings + count; pair++) {
        counts->matches[pair->cameras[0]][pair->cameras[1]] = pair->count;
        counts->tried[pair->cameras[0]][pair->cameras[1]] = pair->tried;
    }
}

static int32_t sum_over(const osw_trial *t, const int32_t table[OSW_CAMERAS][OSW_CAMERAS],
                        osw_camera_set cameras) {
    int32_t sum = 0;
    for (int32_t a = 0; a < t->count; a++) {
        for (int32_t b = a + 1; b < t->count; b++) {
            sum += (cameras & (osw_only(a) | osw_only(b))) != 0 ? table[a][b] : 0;
        }
    }
    return sum;
}

void osw_recount(osw_trial *t, osw_camera_set changed) {
    count_matches(t, t->eyes, changed, ON_THE_LINE, &t->on_the_line);
}

/* One partner may be enough to lift a camera's share: opposite cameras of a ring still match each
 * other when they are exchanged. */
static bool fails_most_partners(const osw_trial *t, int32_t camera) {
    int32_t tried[2] = {0, 0};
    for (int32_t other = 0; other < t->count; other++) {
        const int32_t a = osw_min(camera, other);
        const int32_t b = osw_max(camera, other);
        const int32_t own = t->on_the_line.tried[a][b];
        tried[t->on_the_line.matches[a][b] < 0.5 * POOR_SHARE * own] += own;
    }
    return tried[1] > tried[0];
}

osw_camera_set osw_poor_cameras(const osw_trial *t) {
    double shares[OSW_CAMERAS];
    double best = 0;
    for (int32_t i = 0; i < t->count; i++) {
        shares[i] = sum_over(t, t->on_the_line.matches, osw_only(i)) /
                    (sum_over(t, t->on_the_line.tried, osw_only(i)) + 10.0);
        best = fmax(best, shares[i]);
    }
    osw_camera_set poor = 0;
    for (int32_t i = 0; i < t->count; i++) {
        poor |=
            shares[i] < fmax(POOR_SHARE, 0.5 * best) || fails_most_partners(t, i) ? osw_only(i) : 0;
    }
    return poor;
}

osw_suspect osw_begin_suspect(const osw_trial *t, osw_camera_set changed) {
    osw_suspect s = {.changed = changed};
    memcpy(s.eyes, t->eyes, t->count * sizeof *s.eyes);
    return s;
}

bool osw_try_suspect(const osw_trial *t, osw_suspect *s, osw_suspect *best) {
    osw_tally counts;
    count_matches(t, s->eyes, s->changed, ON_THE_LINE, &counts);
    const osw_tally *found = &counts;
    const int32_t after = sum_over(t, found->matches, s->changed);
    const int32_t before = sum_over(t, t->on_the_line.matches, s->changed);
    s->gain = after - before;
    if (s->gain <= best->gain || after < 1.6 * before + 15 ||
        after < 0.08 * sum_over(t, found->tried, s->changed)) {
        return false;
    }
    count_matches(t, t->eyes, s->changed, NEAR_THE_LINE, &counts);
    if (after < 0.8 * sum_over(t, found->matches, s->changed)) {
        return false;
    }
    *best = *s;
    return true;
}

void osw_convict(osw_trial *t, const osw_suspect *s) {
    memcpy(t->eyes, s->eyes, t->count * sizeof *s->eyes);
    osw_recount(t, s->changed);
}
