#include "calibrate/fit.h"

#include "base/error.h"
#include "base/median.h"
#include "calibrate/cholesky.h"
#include "calibrate/turned.h"
#include "geometry/pose.h"

#include <string.h>

/* In pixels: the robust scale's least, and the bounds on the error of a point that agrees. */
static const double FINEST_SCALE = 0.15;
static const double AGREEING[2] = {0.75, 2.5};

/* A plausible change costs as much as an error of so many median ones, within these pixels. That is
 * more than the noise, since errors that many points share would otherwise move what they hardly
 * determine. Far more would hold back a true turn that the matches show only faintly. */
static const double PRIOR_MEDIANS = 5;
static const double PRIOR_PIXELS[2] = {0.1, 1};

/* A rough fit has one wide scale, in pixels, and stops once the cost falls by less than this share.
 */
static const double ROUGH_SCALE = 0.5;
static const double ROUGH_TOLERANCE = 0.02;

double osw_robust_scale(double median_error) { return fmax(3 * median_error, FINEST_SCALE); }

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
static void solve_gradually(osw_solver *solver, double least_prior, double *room) {
    const osw_evidence *evidence = solver->bundle.evidence;
    double *scale = &solver->bundle.robust_scale;
    *scale = OSW_DEGREE * osw_lens_density(&evidence->eyes[0].lens) / evidence->pixel_size[0];
    for (bool last = false; !last;) {
        osw_solver_run(solver, 1e-3);
        const double median = median_error(solver, room);
        const double finest = osw_robust_scale(median);
        solver->bundle.prior_scale =
            fmin(fmax(PRIOR_MEDIANS * median, least_prior), PRIOR_PIXELS[1]);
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

/* Their few matches may all be false, and may have dragged the rest along. True ones would turn
 * the neighbours to suit a camera that may not turn, so all are ignored. */
static bool hold_weak_cameras(osw_solver *solver, const osw_fit *fit) {
    bool any = false;
    for (int32_t camera = 0; camera < solver->bundle.evidence->cameras; camera++) {
        const bool weak = fit->cameras[camera].agreeing < OSW_FEWEST_AGREEING;
        osw_solver_hold(solver, camera, solver->bundle.cameras[camera].count, weak);
        solver->bundle.cameras[camera].ignored = weak;
        any |= weak;
    }
    return any;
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
    const int32_t n = solver->free_count;
    double *columns = memset(solver->vectors, 0, 3 * (size_t)n * sizeof(double));
    for (int32_t i = 0; i < 3; i++) {
        columns[i * n + first + i] = 1;
        osw_cholesky_solve(solver->matrix, n, columns + i * n);
        fitted->turn[i] = solver->x[unknowns->first + i] * unit;
    }
    const double prior = pow(solver->bundle.prior_scale, 2);
    for (int32_t i = 0; i < 9; i++) {
        /* What the prior holds back of a plausible change: all of it, where matches say nothing. */
        double held_back = 0;
        for (int32_t k = 0; k < n; k++) {
            held_back += prior * columns[i / 3 * n + k] * prior * columns[i % 3 * n + k];
        }
        /* The cost understates the noise, and points seen from several cameras count twice. */
        fitted->covariance[i] =
            unit * unit * (4 * variance * columns[i / 3 * n + first + i % 3] + held_back);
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

osw_status osw_fit_evidence(osw_arena *arena, const osw_evidence *evidence, osw_freedom freedom,
                            osw_fit *fit) {
    const osw_bundle bundle = osw_bundle_of(evidence, freedom.positions, freedom.lenses);
    const bool firm = (freedom.positions || freedom.lenses) && !freedom.loose;
    const double least_prior = firm ? PRIOR_PIXELS[1] : PRIOR_PIXELS[0];
    osw_solver solver;
    osw_solver spare;
    OSW_TRY(osw_solver_create(arena, &bundle, &solver));
    OSW_TRY(osw_solver_create(arena, &bundle, &spare));
    double *room = osw_arena_host(arena, (size_t)evidence->count + bundle.count, sizeof *room);
    bool *held = osw_arena_host(arena, bundle.count, sizeof *held);
    OSW_TRY(arena->status);
    memset(fit, 0, sizeof *fit);

    solve_gradually(&solver, least_prior, room);
    count_agreeing(&solver, fit);
    if (hold_weak_cameras(&solver, fit)) {
        memset(solver.x, 0, bundle.count * sizeof(double));
        solve_gradually(&solver, least_prior, room);
    }
    osw_choose_turned_cameras(&solver, &spare, fit);
    memcpy(solver.x, solver.trial, bundle.count * sizeof(double));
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

osw_status osw_solve_gradually(osw_arena *arena, osw_solver *solver) {
    double *room = osw_arena_host(arena, (size_t)solver->bundle.evidence->count + 1, sizeof *room);
    OSW_TRY(arena->status);
    solve_gradually(solver, PRIOR_PIXELS[0], room);
    return OSW_OK;
}

static void turn_alone(const osw_solver *solver, int32_t camera, osw_fitted_camera *fitted) {
    const osw_unknowns *unknowns = &solver->bundle.cameras[camera];
    const double unit = unknowns->units[0];
    const double variance = solver->sums.cost / fmax(solver->sums.freedom, 1);
    double factor[9];
    for (int32_t i = 0; i < 9; i++) {
        factor[i] = solver->sums.curvature[(unknowns->first + i / 3) * solver->bundle.count +
                                           unknowns->first + i % 3];
        /* The cost understates the noise. */
        fitted->covariance[i] = i % 4 == 0 ? 2 * variance * unit * unit : 0;
    }
    osw_cholesky(factor, 3);
    for (int32_t i = 0; i < 3; i++) {
        fitted->turn[i] = -solver->sums.gradient[unknowns->first + i] * unit;
        osw_cholesky_solve(factor, 3, fitted->covariance + 3 * i);
    }
    osw_cholesky_solve(factor, 3, fitted->turn);
}

osw_status osw_fit_roughly(osw_arena *arena, const osw_evidence *evidence, osw_eye *eyes,
                           osw_fitted_camera *cameras) {
    osw_bundle bundle = osw_bundle_of(evidence, false, false);
    bundle.prior_scale = PRIOR_PIXELS[0];
    osw_solver solver;
    OSW_TRY(osw_solver_create(arena, &bundle, &solver));
    double *room = osw_arena_host(arena, (size_t)evidence->count + 1, sizeof *room);
    OSW_TRY(arena->status);
    osw_bundle_sum(&bundle, solver.x, &(osw_bundle_sums){.errors = solver.sums.errors});
    solver.bundle.robust_scale = osw_robust_scale(median_error(&solver, room));
    osw_bundle_sum(&solver.bundle, solver.x, &solver.sums);
    for (int32_t i = 0; i < evidence->cameras; i++) {
        turn_alone(&solver, i, &cameras[i]);
    }
    solver.bundle.robust_scale = fmax(solver.bundle.robust_scale, ROUGH_SCALE);
    solver.bundle.prior_scale = ROUGH_SCALE;
    osw_solver_run(&solver, ROUGH_TOLERANCE);
    osw_bundle_eyes(&bundle, solver.x, eyes);
    return OSW_OK;
}

double osw_sure_turn(const osw_fitted_camera *camera, const double rotation[9]) {
    double surest = 0;
    for (int32_t k = 0; k < 4; k++) {
        double axis[3];
        double spread[3];
        for (int32_t i = 0; i < 3; i++) {
            axis[i] = k < 3 ? rotation[3 * i + k] : camera->turn[i];
        }
        osw_normalise(axis);
        osw_rotate(camera->covariance, axis, spread);
        surest = fmax(surest, fabs(osw_dot(axis, camera->turn)) - 2 * sqrt(osw_dot(axis, spread)));
    }
    return surest;
}
