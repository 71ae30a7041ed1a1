#include "calibrate/doubt.h"

#include "base/error.h"
#include "calibrate/cholesky.h"
#include "geometry/pose.h"

/* The factors by which the freer fit must lower that error, and how far it must then dispute the
 * turns, for them to be misled. A sound real rig may reach the first, but with small turns. */
static const double GAINS[2] = {2, 5};
static const double DISPUTED_TURNS[2] = {0.75 * OSW_DEGREE, 0.3 * OSW_DEGREE};

/* Shares of the held-out points' cost that it leaves. A median alone would not do: one wrong lens
 * among many leaves most points as they were. */
static const double BETTER = 0.95;
static const double CLEARLY_BETTER = 0.8;
static const double FAR_BETTER = 0.5;

/* Turns that leave under this share of the given rig's cost are overruled only by a freer fit that
 * lies nearer to that rig. Back-to-back lenses show a roll plainly, and the other turns not at all,
 * so the freer fit always disputes those. */
static const double DECISIVE = 0.25;

static double largest_turn(const osw_fit *fit) {
    double largest = 0;
    for (int32_t i = 0; i < OSW_CAMERAS; i++) {
        largest = fmax(largest, osw_length(fit->cameras[i].turn));
    }
    return largest;
}

static int32_t count_turned(const osw_fit *fit) {
    int32_t turned = 0;
    for (int32_t i = 0; i < OSW_CAMERAS; i++) {
        turned += fit->cameras[i].turned;
    }
    return turned;
}

static bool is_misled(const osw_fit *fit, const osw_fit *freer) {
    double farthest = 0;
    for (int32_t i = 0; i < OSW_CAMERAS; i++) {
        double difference[3];
        osw_subtract(fit->cameras[i].turn, freer->cameras[i].turn, difference);
        farthest = fmax(farthest, osw_length(difference));
    }
    const double gain = fit->median_error / freer->median_error;
    const double half = largest_turn(fit) / 2;
    return (gain > GAINS[0] && farthest >= fmax(half, DISPUTED_TURNS[0])) ||
           (gain > GAINS[1] && farthest >= fmin(half, DISPUTED_TURNS[1]));
}

/* The turn that best carries one eye's rays, on a ring round the picture's middle, to the other's.
 * So a moved principal point counts as the turn that it looks like, and a focal length as none. */
static void turn_between(const osw_eye *from, const osw_eye *to, double turn[3]) {
    enum { POINTS = 8 };
    double normal[9] = {0};
    turn[0] = turn[1] = turn[2] = 0;
    for (int32_t i = 0; i < POINTS; i++) {
        const double pixel[2] = {from->lens.cx * (1 + 0.6 * cos(2 * OSW_PI * i / POINTS)),
                                 from->lens.cy * (1 + 0.6 * sin(2 * OSW_PI * i / POINTS))};
        double rays[2][3];
        double moment[3];
        if (osw_eye_ray(from, pixel, rays[0]) && osw_eye_ray(to, pixel, rays[1])) {
            osw_cross(rays[0], rays[1], moment);
            for (int32_t k = 0; k < 9; k++) {
                normal[k] += (k % 4 == 0) - rays[0][k / 3] * rays[0][k % 3];
                turn[k % 3] += k < 3 ? moment[k] : 0;
            }
        }
    }
    osw_cholesky(normal, 3);
    osw_cholesky_solve(normal, 3, turn);
}

/* The most by which two cameras point differently to each other in two calibrations. */
static double dispute(const osw_eye *first, const osw_eye *second, int32_t count) {
    double turns[OSW_CAMERAS][3];
    double most = 0;
    for (int32_t a = 0; a < count; a++) {
        turn_between(&first[a], &second[a], turns[a]);
        for (int32_t b = 0; b < a; b++) {
            double difference[3];
            osw_subtract(turns[a], turns[b], difference);
            most = fmax(most, osw_length(difference));
        }
    }
    return most;
}

static double held_out_cost(const osw_evidence *evidence, const osw_fit *fit, double scale) {
    double cost = 0;
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        cost += evidence->observations[i].held_out ? log1p(pow(fit->errors[i] / scale, 2)) : 0;
    }
    return cost;
}

static double share_left(const osw_evidence *evidence, const osw_fit *fit, const osw_fit *rival) {
    const double scale = rival->worst_agreeing;
    return held_out_cost(evidence, rival, scale) / held_out_cost(evidence, fit, scale);
}

osw_status osw_loosen_fit(osw_arena *arena, const osw_evidence *evidence, osw_freedom freedom,
                          osw_fit *fit) {
    osw_fit looser;
    freedom.loose = true;
    OSW_TRY(osw_fit_evidence(arena, evidence, freedom, &looser));
    if (share_left(evidence, fit, &looser) < CLEARLY_BETTER) {
        *fit = looser;
    }
    return OSW_OK;
}

osw_status osw_doubt_fit(osw_arena *arena, const osw_evidence *evidence, const osw_fit *fit,
                         osw_doubt *doubt) {
    *doubt = (osw_doubt){0};
    if (fit->median_error < OSW_CLOSE_FIT && largest_turn(fit) == 0) {
        return OSW_OK;
    }
    osw_fit freer;
    OSW_TRY(osw_fit_evidence(
        arena, evidence, (osw_freedom){.positions = true, .lenses = true, .loose = true}, &freer));
    doubt->misled = fit->median_error >= OSW_CLOSE_FIT && is_misled(fit, &freer);
    const double share = share_left(evidence, fit, &freer);
    const double angle = dispute(fit->eyes, freer.eyes, evidence->cameras);
    const double loose = OSW_LOOSE_TURN * OSW_DEGREE;
    /* A wide dispute is heard on less, above all against knocks to several cameras at once. */
    const bool closer = fit->median_error > GAINS[0] * freer.median_error ||
                        (share < BETTER && count_turned(fit) > count_turned(&freer) + 1);
    if (share < CLEARLY_BETTER || (closer && angle > 2 * loose)) {
        /* The freer fit drifts where the matches say little, and then seems far from both rigs. */
        const double turned = dispute(evidence->eyes, fit->eyes, evidence->cameras);
        doubt->angle = angle;
        doubt->serious = share < FAR_BETTER || angle > loose;
        const bool decisive =
            !doubt->misled && fit->held_out_costs[1] < DECISIVE * fit->held_out_costs[0];
        doubt->harmful = (doubt->serious && angle > turned / 2 && !decisive) ||
                         angle > dispute(evidence->eyes, freer.eyes, evidence->cameras);
    }
    return OSW_OK;
}
