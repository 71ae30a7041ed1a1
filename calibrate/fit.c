#include "calibrate/fit.h"

#include "base/error.h"
#include "base/median.h"
#include "calibrate/cholesky.h"
#include "calibrate/solver.h"
#include "geometry/pose.h"

#include <string.h>

/* In pixels: the robust scale's least, and the bounds on the error of a point that agrees. */
static const double FINEST_SCALE = 0.15;
static const double AGREEING[2] = {0.75, 2.5};

/* Turning further cameras must lower the cost by this share, beyond what chance would. Real lenses
 * are never quite their models, and that much of a gain says nothing about a turn. */
static const double WORTHWHILE_SHARE = 0.04;

/* A turn of them all shows only in near points' parallax, where small faults of the lenses and
 * positions pass for large ones. */
static const double WORTHWHILE_FOR_ALL = 1;
static const double ROUGH_TURN = 0.5 * OSW_DEGREE;

/* In pixels: a fit with a smaller median error leaves nothing to explain. */
static const double CLOSE_FIT = 0.05;

/* The factors by which freeing lenses and positions must lower that error, and how far it must then
 * dispute the turns. A sound real rig may reach the first factor, but with small turns. */
static const double GAINS[2] = {2, 5};
static const double DISPUTED_TURNS[2] = {0.75 * OSW_DEGREE, 0.3 * OSW_DEGREE};

static double median_error(const osw_solver *solver, double *room) {
    const osw_evidence *evidence = solver->bundle.evidence;
    size_t count = 0;
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        if (!evidence->observations[i].held_out) {
            room[count++] = solver->sums.errors[i];
        }
    }
    return count > 0 ? osw_median_of(room, count) : 0;
}

/* The scale begins wide, or the matches of one turned camera among many would all be outliers. */
static void solve_gradually(osw_solver *solver, double *room) {
    const osw_evidence *evidence = solver->bundle.evidence;
    double *scale = &solver->bundle.robust_scale;
    *scale = OSW_DEGREE * osw_lens_density(&evidence->eyes[0].lens) / evidence->pixel_size[0];
    for (bool last = false; !last;) {
        osw_solver_run(solver, 1e-3);
        const double finest = fmax(3 * median_error(solver, room), FINEST_SCALE);
        last = *scale / 3 <= finest;
        *scale = fmax(*scale / 3, finest);
    }
    osw_solver_run(solver, 1e-5);
}

static void count_agreeing(const osw_solver *solver, osw_fit *fit) {
    const osw_evidence *evidence = solver->bundle.evidence;
    osw_bundle_sums held_out = {.held_out = true, .errors = solver->sums.errors};
    osw_bundle_sum(&solver->bundle, solver->x, &held_out);
    fit->held_out_costs[1] = held_out.cost;
    fit->errors = held_out.errors;
    fit->worst_agreeing = fmin(fmax(2 * solver->bundle.robust_scale, AGREEING[0]), AGREEING[1]);
    for (int32_t camera = 0; camera < evidence->cameras; camera++) {
        fit->cameras[camera].seen = fit->cameras[camera].agreeing = 0;
    }
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        for (int32_t k = 0; k < evidence->observations[i].count; k++) {
            osw_fitted_camera *camera = &fit->cameras[evidence->observations[i + k].camera];
            camera->seen++;
            camera->agreeing += fit->errors[i] < fit->worst_agreeing;
        }
    }
}

static void hold(osw_solver *solver, int32_t camera, int32_t unknowns, bool held) {
    for (int32_t k = 0; k < unknowns; k++) {
        solver->held[solver->bundle.cameras[camera].first + k] = held;
    }
}

/* Their few matches may all be false, and may have dragged the rest along. True ones would turn
 * the neighbours to suit a camera that may not turn, so all are ignored. */
static bool hold_weak_cameras(osw_solver *solver, const osw_fit *fit) {
    bool any = false;
    for (int32_t camera = 0; camera < solver->bundle.evidence->cameras; camera++) {
        const bool weak = fit->cameras[camera].agreeing < OSW_FEWEST_AGREEING;
        hold(solver, camera, solver->bundle.cameras[camera].count, weak);
        solver->bundle.cameras[camera].ignored = weak;
        any |= weak;
    }
    return any;
}

/* By how much the cost would rise from its least at x, were the held unknowns 0 and the others at
 * their best, which it leaves in `trial`. */
static double excess_cost(osw_solver *solver) {
    const int32_t n = solver->bundle.count;
    double *pull = solver->vectors;
    double *step = solver->vectors + n;
    double excess = 0;
    for (int32_t i = 0; i < n; i++) {
        pull[i] = 0;
        for (int32_t j = 0; j < n; j++) {
            pull[i] +=
                solver->held[j] ? solver->sums.curvature[(size_t)i * n + j] * solver->x[j] : 0;
        }
        excess += solver->held[i] ? pull[i] * solver->x[i] : 0;
    }
    osw_solver_factor(solver);
    for (int32_t k = 0; k < solver->free_count; k++) {
        step[k] = pull[solver->free[k]];
    }
    osw_cholesky_solve(solver->matrix, solver->free_count, step);
    memset(solver->trial, 0, n * sizeof(double));
    for (int32_t k = 0; k < solver->free_count; k++) {
        excess -= step[k] * pull[solver->free[k]];
        solver->trial[solver->free[k]] = solver->x[solver->free[k]] + step[k];
    }
    return excess;
}

/* Whether the trial turns several cameras, and each of them far. The last is then no better. */
static bool is_rough(const osw_solver *solver, const osw_fit *fit) {
    int32_t turned = 0;
    bool all_far = true;
    for (int32_t camera = 0; camera < solver->bundle.evidence->cameras; camera++) {
        const osw_unknowns *unknowns = &solver->bundle.cameras[camera];
        if (fit->cameras[camera].turned) {
            turned++;
            all_far &=
                osw_length(solver->trial + unknowns->first) * unknowns->units[0] > ROUGH_TURN;
        }
    }
    return turned > 1 && all_far;
}

/* Matches say little about a turn of all the cameras together, and a plain fit would share one
 * camera's knock among them. So all are held, and let go one by one for as long as that pays. */
static void choose_turned_cameras(osw_solver *solver, osw_fit *fit) {
    const int32_t count = solver->bundle.evidence->cameras;
    const double variance = solver->sums.cost / fmax(solver->sums.freedom, 1);
    int32_t held = 0;
    for (int32_t camera = 0; camera < count; camera++) {
        hold(solver, camera, 3, true);
        held += fit->cameras[camera].agreeing >= OSW_FEWEST_AGREEING;
    }
    for (; held > 0; held--) {
        const double left = excess_cost(solver);
        const bool is_anchor = held == 1 && !is_rough(solver, fit);
        const double share = is_anchor ? WORTHWHILE_FOR_ALL : WORTHWHILE_SHARE;
        if (left <= share * solver->sums.cost + (30 + 6 * held) * variance) {
            break;
        }
        int32_t best = -1;
        double least = INFINITY;
        for (int32_t camera = 0; camera < count; camera++) {
            if (!fit->cameras[camera].turned &&
                fit->cameras[camera].agreeing >= OSW_FEWEST_AGREEING) {
                hold(solver, camera, 3, false);
                const double excess = excess_cost(solver);
                hold(solver, camera, 3, true);
                /* Of two that cannot be told apart, the earlier is more likely the reference. */
                best = excess < least + 4 * variance ? camera : best;
                least = fmin(least, excess);
            }
        }
        if (best < 0) {
            break;
        }
        hold(solver, best, 3, false);
        fit->cameras[best].turned = true;
    }
    excess_cost(solver);
    memcpy(solver->x, solver->trial, solver->bundle.count * sizeof(double));
}

static void describe_turn(osw_solver *solver, const bool *held, int32_t camera,
                          osw_fitted_camera *fitted) {
    const osw_unknowns *unknowns = &solver->bundle.cameras[camera];
    const double unit = unknowns->units[0];
    const double variance = fmax(solver->sums.cost / fmax(solver->sums.freedom, 1), 1e-3);
    /* A camera that was not turned is judged against the others as they now stand. */
    for (int32_t k = 0; k < solver->bundle.count; k++) {
        const bool own = k >= unknowns->first && k < unknowns->first + 3;
        solver->held[k] = !own && (held[k] || !fitted->turned);
    }
    osw_solver_factor(solver);
    int32_t first = 0;
    while (solver->free[first] != unknowns->first) {
        first++;
    }
    for (int32_t i = 0; i < 3; i++) {
        double *column = memset(solver->vectors, 0, solver->free_count * sizeof(double));
        column[first + i] = 1;
        osw_cholesky_solve(solver->matrix, solver->free_count, column);
        for (int32_t j = 0; j < 3; j++) {
            /* The cost understates the noise, and points seen from several cameras count twice. */
            fitted->covariance[3 * i + j] = 4 * variance * unit * unit * column[first + j];
        }
        fitted->turn[i] = solver->x[unknowns->first + i] * unit;
    }
}

static double spread_of(const osw_eye *eyes, int32_t count, double centroid[3]) {
    double squares = 0;
    for (int32_t k = 0; k < 3; k++) {
        centroid[k] = 0;
        for (int32_t i = 0; i < count; i++) {
            centroid[k] += eyes[i].pose.position[k] / count;
        }
        for (int32_t i = 0; i < count; i++) {
            squares += pow(eyes[i].pose.position[k] - centroid[k], 2);
        }
    }
    return sqrt(squares);
}

/* No match can tell a rig from a larger one elsewhere. */
static void restore_scale(const osw_evidence *evidence, osw_eye *eyes) {
    double centroids[2][3];
    const double scale = spread_of(evidence->eyes, evidence->cameras, centroids[0]) /
                         spread_of(eyes, evidence->cameras, centroids[1]);
    for (int32_t i = 0; i < 3 * evidence->cameras; i++) {
        double *at = &eyes[i / 3].pose.position[i % 3];
        *at = centroids[0][i % 3] + scale * (*at - centroids[1][i % 3]);
    }
}

osw_status osw_fit_evidence(osw_arena *arena, const osw_evidence *evidence, bool positions,
                            bool lenses, osw_fit *fit) {
    const osw_bundle bundle = osw_bundle_of(evidence, positions, lenses);
    osw_solver solver;
    OSW_TRY(osw_solver_create(arena, &bundle, &solver));
    double *room = osw_arena_host(arena, (size_t)evidence->count + bundle.count, sizeof *room);
    bool *held = osw_arena_host(arena, bundle.count, sizeof *held);
    OSW_TRY(arena->status);
    memset(fit, 0, sizeof *fit);

    solve_gradually(&solver, room);
    count_agreeing(&solver, fit);
    if (hold_weak_cameras(&solver, fit)) {
        memset(solver.x, 0, bundle.count * sizeof(double));
        solve_gradually(&solver, room);
    }
    choose_turned_cameras(&solver, fit);
    osw_solver_run(&solver, 1e-6);
    memcpy(held, solver.held, bundle.count * sizeof *held);
    count_agreeing(&solver, fit);
    fit->median_error = median_error(&solver, room);
    for (int32_t camera = 0; camera < evidence->cameras; camera++) {
        describe_turn(&solver, held, camera, &fit->cameras[camera]);
    }
    osw_bundle_eyes(&solver.bundle, solver.x, fit->eyes);
    if (bundle.shifts) {
        restore_scale(evidence, fit->eyes);
    }
    osw_bundle_sums before = {.held_out = true};
    osw_bundle_sum(&solver.bundle, memset(room, 0, bundle.count * sizeof *room), &before);
    fit->held_out_costs[0] = before.cost;
    return OSW_OK;
}

double osw_largest_turn(const osw_fit *fit) {
    double largest = 0;
    for (int32_t i = 0; i < OSW_CAMERAS; i++) {
        largest = fmax(largest, osw_length(fit->cameras[i].turn));
    }
    return largest;
}

osw_status osw_fit_is_misled(osw_arena *arena, const osw_evidence *evidence, const osw_fit *fit,
                             bool *misled) {
    *misled = false;
    if (fit->median_error < CLOSE_FIT) {
        return OSW_OK;
    }
    osw_fit freer;
    OSW_TRY(osw_fit_evidence(arena, evidence, true, true, &freer));
    double farthest = 0;
    for (int32_t i = 0; i < evidence->cameras; i++) {
        double difference[3];
        osw_subtract(fit->cameras[i].turn, freer.cameras[i].turn, difference);
        farthest = fmax(farthest, osw_length(difference));
    }
    const double gain = fit->median_error / freer.median_error;
    const double half = osw_largest_turn(fit) / 2;
    *misled = (gain > GAINS[0] && farthest >= fmax(half, DISPUTED_TURNS[0])) ||
              (gain > GAINS[1] && farthest >= fmin(half, DISPUTED_TURNS[1]));
    return OSW_OK;
}
