#include "calibrate/match.h"

#include "base/error.h"
#include "calibrate/swatch.h"
#include "geometry/pose.h"

/* Near the baseline, the turn round it says little about a swatch's orientation. */
static const double LEAST_SINE = 0.2;

static const double LEAST_LIKENESS = 0.6;

/* The best candidate's distance from a perfect likeness, over the next one's, at most. */
static const double CLEAREST_RIVAL = 0.6;

/* So many corners try the wider search. It is taken if this many of them match beyond the first,
 * and that is this share of all that match. */
enum { SCOUTS = 150, FEWEST_STRAYS = 6 };
static const double STRAY_SHARE = 0.2;

/* A corner in a frame whose pole is the baseline, where a match has the same bearing. */
typedef struct feature {
    float bearing[2]; /* its cosine and sine */
    float angle;      /* from the baseline */
    float sine;
    int32_t corner;
    int32_t suitor; /* of a candidate: the feature that is most like it, and by how much */
    float likeness;
} feature;

typedef struct side {
    const osw_eye *eye;
    int32_t count;
    feature features[OSW_MAX_VIEW_CORNERS];
    osw_swatch swatches[OSW_MAX_VIEW_CORNERS];
    osw_descriptor descriptors[OSW_MAX_VIEW_CORNERS];
} side;

typedef struct workspace {
    double frame[9]; /* its last row is the pole */
    double spacing;  /* of a swatch's samples, in radians */
    double parallax;
    double tolerance;
    bool colours;
    side sides[2];
} workspace;

/* Cameras at one position have no baseline, and any pole outside their overlap will do. */
static void aim(const osw_eye *first, const osw_eye *second, workspace *work) {
    double *pole = work->frame + 6;
    osw_subtract(second->pose.position, first->pose.position, pole);
    work->parallax = osw_normalise(pole) > OSW_LEAST_BASELINE ? OSW_WIDEST_PARALLAX : 0;
    const double *a = first->pose.rotation;
    const double *b = second->pose.rotation;
    for (int i = 0; i < 3 && work->parallax == 0; i++) {
        pole[i] = b[3 * i + 2] - a[3 * i + 2] + 0.01 * a[3 * i + 1];
    }
    osw_normalise(pole);
    osw_perpendicular(pole, work->frame);
    osw_cross(pole, work->frame, work->frame + 3);
}

/* The unit directions along and round the baseline, at a ray. */
static void find_sides(const workspace *work, const double ray[3], double sides[2][3]) {
    osw_cross(work->frame + 6, ray, sides[1]);
    osw_normalise(sides[1]);
    osw_cross(sides[1], ray, sides[0]);
}

/* A square on the sphere, with those sides. */
static bool lay_swatch(const workspace *work, const osw_eye *eye, const double ray[3],
                       osw_swatch *swatch) {
    double sides[2][3];
    find_sides(work, ray, sides);
    double own[3];
    double jacobian[6];
    osw_rotate_back(eye->pose.rotation, ray, own);
    if (!osw_lens_jacobian(&eye->lens, own, jacobian)) {
        return false;
    }
    for (int k = 0; k < 2; k++) {
        osw_rotate_back(eye->pose.rotation, sides[k], own);
        swatch->axes[k][0] = work->spacing * osw_dot(jacobian, own);
        swatch->axes[k][1] = work->spacing * osw_dot(jacobian + 3, own);
    }
    return true;
}

/* A lens bends the square's sides. In a small picture of a wide view, straight ones would put every
 * match a tenth of a pixel off, and all the same way. */
static void bend_swatch(const workspace *work, const osw_eye *eye, osw_swatch *swatch) {
    static const double steps[3][2] = {{4, 0}, {0, 4}, {4, 4}};
    double ray[3];
    double sides[2][3];
    osw_eye_ray(eye, swatch->centre, ray);
    find_sides(work, ray, sides);
    double bends[3][2] = {{0}};
    for (int i = 0; i < 6; i++) {
        const double *step = steps[i / 2];
        const double angle = i % 2 == 0 ? work->spacing : -work->spacing;
        double point[3];
        double own[3];
        double pixel[2];
        for (int k = 0; k < 3; k++) {
            point[k] = ray[k] + angle * (step[0] * sides[0][k] + step[1] * sides[1][k]);
        }
        osw_rotate_back(eye->pose.rotation, point, own);
        if (!osw_lens_project(&eye->lens, own, pixel) || !osw_view_shows(eye->view, pixel)) {
            return;
        }
        for (int k = 0; k < 2; k++) {
            bends[i / 2][k] += (pixel[k] - swatch->centre[k]) / (2 * steps[0][0] * steps[0][0]);
        }
    }
    for (int k = 0; k < 2; k++) {
        swatch->bends[0][k] = (float)bends[0][k];
        swatch->bends[1][k] = (float)bends[1][k];
        swatch->bends[2][k] = (float)(bends[2][k] - bends[0][k] - bends[1][k]);
    }
}

static bool may_be_shared(const workspace *work, const osw_eye *eye, const osw_eye *other,
                          const double ray[3]) {
    bool shared = osw_also_sees(eye, other, ray, 0);
    for (int step = 1; step <= 3 && !shared && work->parallax > 0; step++) {
        shared = osw_also_sees(eye, other, ray, work->parallax * step * step / 12);
    }
    return shared;
}

static void gather(workspace *work, int which, int32_t most) {
    side *own = &work->sides[which];
    const osw_view *view = own->eye->view;
    own->count = 0;
    for (int32_t i = 0; i < view->corner_count && own->count < most; i++) {
        osw_swatch *swatch = &own->swatches[own->count];
        *swatch = (osw_swatch){.centre = {view->corners[i].x, view->corners[i].y}};
        double ray[3];
        double turned[3];
        if (!osw_eye_ray(own->eye, swatch->centre, ray) ||
            !may_be_shared(work, own->eye, work->sides[1 - which].eye, ray)) {
            continue;
        }
        osw_rotate(work->frame, ray, turned);
        const double sine = hypot(turned[0], turned[1]);
        if (sine > LEAST_SINE && lay_swatch(work, own->eye, ray, swatch) &&
            osw_describe_swatch(view, swatch, own->descriptors[own->count])) {
            own->features[own->count++] =
                (feature){{(float)(turned[0] / sine), (float)(turned[1] / sine)},
                          (float)atan2(sine, turned[2]),
                          (float)sine,
                          i,
                          -1,
                          0};
        }
    }
}

static bool are_apart(const side *candidates, int32_t a, int32_t b) {
    const double *p = candidates->swatches[a].centre;
    const double *q = candidates->swatches[b].centre;
    return hypot(p[0] - q[0], p[1] - q[1]) > 3.5 * candidates->eye->view->reduction;
}

static bool is_within_reach(const workspace *work, const feature *own, const feature *other) {
    const float tolerance = (float)work->tolerance;
    const float x = (other->bearing[0] - own->bearing[0]) * own->sine;
    const float y = (other->bearing[1] - own->bearing[1]) * own->sine;
    const float parallax = other->angle - own->angle;
    return x * x + y * y <= tolerance * tolerance && parallax >= -tolerance &&
           parallax <= tolerance + (float)work->parallax * own->sine;
}

/* Makes the feature the suitor of its clearly best candidate, unless that has a better one. */
static void propose(workspace *work, int32_t index) {
    const feature own = work->sides[0].features[index];
    side *candidates = &work->sides[1];
    int32_t best = -1;
    double likeness[2] = {0, 0};
    for (int32_t i = 0; i < candidates->count; i++) {
        if (!is_within_reach(work, &own, &candidates->features[i])) {
            continue;
        }
        const double found =
            osw_likeness(work->sides[0].descriptors[index], candidates->descriptors[i]);
        if (found > likeness[1] && best >= 0 && are_apart(candidates, i, best)) {
            likeness[1] = fmin(found, likeness[0]);
        }
        if (found > likeness[0]) {
            likeness[0] = found;
            best = i;
        }
    }
    if (best >= 0 && likeness[0] > LEAST_LIKENESS &&
        1 - likeness[0] < CLEAREST_RIVAL * (1 - likeness[1]) &&
        likeness[0] > candidates->features[best].likeness) {
        candidates->features[best].suitor = index;
        candidates->features[best].likeness = (float)likeness[0];
    }
}

static void confirm(const workspace *work, int32_t index, osw_pairing *pairing) {
    const side *sides = work->sides;
    const int32_t suitor = sides[1].features[index].suitor;
    if (suitor < 0) {
        return;
    }
    const osw_view *views[2] = {sides[0].eye->view, sides[1].eye->view};
    osw_swatch swatches[2] = {sides[0].swatches[suitor], sides[1].swatches[index]};
    for (int k = 0; k < 2; k++) {
        bend_swatch(work, sides[k].eye, &swatches[k]);
    }
    if (!osw_align_swatch(views[0], &swatches[0], views[1], &swatches[1])) {
        return;
    }
    if (pairing->matches != NULL) {
        double colours[2][3];
        const bool lit = work->colours && osw_swatch_colour(views[0], &swatches[0], colours[0]) &&
                         osw_swatch_colour(views[1], &swatches[1], colours[1]);
        osw_match *match = &pairing->matches[pairing->count];
        *match = (osw_match){{sides[0].features[suitor].corner, sides[1].features[index].corner},
                             {{swatches[0].centre[0], swatches[0].centre[1]},
                              {swatches[1].centre[0], swatches[1].centre[1]}},
                             {NAN, NAN, NAN}};
        for (int c = 0; c < 3 && lit; c++) {
            match->gain[c] = colours[1][c] - colours[0][c];
        }
    }
    pairing->count++;
}

/* Whether a search with the `wider` tolerance finds many matches that the present one cannot. */
static bool has_strays(workspace *work, double wider) {
    const double tolerance = work->tolerance;
    const int32_t count = work->sides[0].count;
    work->tolerance = wider;
    for (int32_t i = 0; i < count; i += osw_divide_up(count, SCOUTS)) {
        propose(work, i);
    }
    work->tolerance = tolerance;
    osw_pairing strays = {0};
    int32_t proposed = 0;
    for (int32_t i = 0; i < work->sides[1].count; i++) {
        feature *candidate = &work->sides[1].features[i];
        if (candidate->suitor >= 0 &&
            is_within_reach(work, &work->sides[0].features[candidate->suitor], candidate)) {
            proposed++;
        } else {
            confirm(work, i, &strays);
        }
        candidate->suitor = -1;
        candidate->likeness = 0;
    }
    return strays.count >= FEWEST_STRAYS && strays.count > STRAY_SHARE * (proposed + strays.count);
}

typedef struct matching {
    const osw_pool *pool;
    const osw_eye *eyes;
    osw_search search;
    osw_pairing *pairings;
} matching;

static void match_pair(void *argument, int32_t item, int32_t worker) {
    const matching *job = argument;
    osw_pairing *pairing = &job->pairings[item];
    workspace *work = osw_pool_scratch(job->pool, worker);
    const osw_eye *first = work->sides[0].eye = &job->eyes[pairing->cameras[0]];
    const osw_eye *second = work->sides[1].eye = &job->eyes[pairing->cameras[1]];
    aim(first, second, work);
    work->colours = job->search.colours;
    work->spacing = 1 / fmin(osw_eye_density(first), osw_eye_density(second));
    work->tolerance = job->search.angle + job->search.pixels * work->spacing;
    gather(work, 0, job->search.corners);
    gather(work, 1, work->sides[0].count > 0 ? OSW_MAX_VIEW_CORNERS : 0);
    pairing->tried = osw_min(work->sides[0].count, work->sides[1].count);
    pairing->count = 0;
    const double wider = job->search.wider_angle;
    if (wider > job->search.angle && has_strays(work, wider)) {
        work->tolerance = wider;
    }
    for (int32_t i = 0; i < work->sides[0].count; i++) {
        propose(work, i);
    }
    for (int32_t i = 0; i < work->sides[1].count; i++) {
        confirm(work, i, pairing);
    }
}

osw_status osw_match_pairs(osw_context *context, const osw_eye *eyes, osw_search search,
                           osw_pairing *pairings, int32_t count, osw_error *error) {
    osw_pool *pool = osw_context_pool(context);
    OSW_TRY(osw_pool_reserve_scratch(pool, sizeof(workspace), error));
    matching job = {pool, eyes, search, pairings};
    osw_pool_run(pool, count, match_pair, &job);
    return OSW_OK;
}
