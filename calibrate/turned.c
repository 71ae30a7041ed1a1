#include "calibrate/turned.h"

#include "calibrate/cholesky.h"
#include "geometry/pose.h"

#include <string.h>

/* Turning further cameras must lower the cost by this share, beyond what chance would. Real lenses
 * are never quite their models, and that much of a gain says nothing about a turn. */
static const double WORTHWHILE_SHARE = 0.04;

/* A rise in cost that is foretold at this many times what is allowed is not tried out. */
static const double BEYOND_DOUBT = 30;

/* A turn of them all shows only in near points' parallax, where small faults of the lenses and
 * positions pass for large ones. */
static const double WORTHWHILE_FOR_ALL = 1;
static const double ROUGH_TURN = 0.5 * OSW_DEGREE;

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

/* By how much the cost of `sums` exceeds the solver's own, but for the two points that add most. A
 * turn that the rest hardly see could be made to suit a false match or two. */
static double trimmed_rise(const osw_solver *solver, const osw_bundle_sums *sums) {
    const osw_bundle *bundle = &solver->bundle;
    const osw_evidence *evidence = bundle->evidence;
    double most[2] = {0, 0};
    for (int32_t i = 0; i < evidence->count; i += evidence->observations[i].count) {
        const osw_observation *run = &evidence->observations[i];
        if (!run->held_out) {
            const double rise = osw_bundle_loss(bundle, run, sums->errors[i]) -
                                osw_bundle_loss(bundle, run, solver->sums.errors[i]);
            most[1] = fmax(most[1], fmin(most[0], rise));
            most[0] = fmax(most[0], rise);
        }
    }
    return sums->cost - solver->sums.cost - most[0] - most[1];
}

/* Whether holding the held unknowns at 0 costs no more than `allowed`. The curvature foretells
 * that, but knows nothing of points that would reach infinity, or become outliers. So it is tried,
 * and in doubt `spare` solves for the rest. */
static bool may_hold(osw_solver *solver, osw_solver *spare, double foretold, double allowed) {
    osw_bundle_sums at_trial = {.errors = spare->sums.errors};
    osw_bundle_sum(&solver->bundle, solver->trial, &at_trial);
    const bool cheap = trimmed_rise(solver, &at_trial) <= allowed;
    if (cheap || foretold > BEYOND_DOUBT * allowed) {
        return cheap;
    }
    spare->bundle = solver->bundle;
    memcpy(spare->x, solver->trial, solver->bundle.count * sizeof *spare->x);
    memcpy(spare->held, solver->held, solver->bundle.count * sizeof *spare->held);
    osw_solver_run(spare, 1e-3);
    memcpy(solver->trial, spare->x, solver->bundle.count * sizeof *spare->x);
    return trimmed_rise(solver, &spare->sums) <= allowed;
}

void osw_choose_turned_cameras(osw_solver *solver, osw_solver *spare, osw_fit *fit) {
    const int32_t count = solver->bundle.evidence->cameras;
    const double variance = solver->sums.cost / fmax(solver->sums.freedom, 1);
    int32_t held = 0;
    for (int32_t camera = 0; camera < count; camera++) {
        osw_solver_hold(solver, camera, 3, true);
        held += fit->cameras[camera].agreeing >= OSW_FEWEST_AGREEING;
    }
    for (; held > 0; held--) {
        const double left = excess_cost(solver);
        const bool is_anchor = held == 1 && !is_rough(solver, fit);
        const double share = is_anchor ? WORTHWHILE_FOR_ALL : WORTHWHILE_SHARE;
        if (may_hold(solver, spare, left, share * solver->sums.cost + (30 + 6 * held) * variance)) {
            return;
        }
        int32_t best = -1;
        double least = INFINITY;
        for (int32_t camera = 0; camera < count; camera++) {
            if (!fit->cameras[camera].turned &&
                fit->cameras[camera].agreeing >= OSW_FEWEST_AGREEING) {
                osw_solver_hold(solver, camera, 3, false);
                const double excess = excess_cost(solver);
                osw_solver_hold(solver, camera, 3, true);
                /* Of two that cannot be told apart, the earlier is more likely the reference. */
                best = excess < least + 4 * variance ? camera : best;
                least = fmin(least, excess);
            }
        }
        if (best < 0) {
            break;
        }
        osw_solver_hold(solver, best, 3, false);
        fit->cameras[best].turned = true;
    }
    excess_cost(solver);
}
