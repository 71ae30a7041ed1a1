#include "geometry/lens_host.h"

#include "geometry/pose.h"

#define REAL double
#define SCALAR double
#define LENS osw_lens
#define NAMED(name) osw_##name##_d
#define SQRT sqrt
#define SINE sin
#define COSINE cos
#define ANGLE atan2
#define IF_LESS(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))
#define ANY_LESS(a, b) ((a) < (b))
#define CONSTANT(x) ((double)(x))
#define LENS_INVERSES
#define LENS_FACTS
#include "geometry/lenses/formulas.h"

const osw_lens_facts *osw_lens_facts_of(osw_lens_model model) {
#define ROW(value, facts, family) [value] = &facts##_facts,
    static const osw_lens_facts *const models[] = {OSW_LENS_MODELS(ROW)};
    return (size_t)model < sizeof models / sizeof(const osw_lens_facts *) ? models[model] : NULL;
}

bool osw_lens_takes(const osw_lens_facts *facts, int32_t coefficient_count) {
    bool found = facts->counts[0] == coefficient_count;
    for (int i = 1; i < OSW_LENS_COEFFICIENTS && facts->counts[i] > 0; i++) {
        found |= facts->counts[i] == coefficient_count;
    }
    return found;
}

double *osw_lens_parameter(osw_lens *lens, int32_t index) {
    double *const first[] = {&lens->fx, &lens->fy, &lens->cx, &lens->cy};
    return index < 4 ? first[index] : &lens->k[index - 4];
}

void osw_lens_find_domain(osw_lens *lens) {
    enum { SAMPLES = 4096, HALVINGS = 26 };
    const double step = (OSW_PI - OSW_SINGULARITY_MARGIN) / SAMPLES;
    int sample = 1;
    while (sample <= SAMPLES && osw_find_rim_d(lens, step * sample).unfolded > 0) {
        sample++;
    }
    double good = step * (sample - 1);
    double bad = step * sample;
    for (int i = 0; i < HALVINGS && sample <= SAMPLES; i++) {
        const double middle = (good + bad) / 2;
        *(osw_find_rim_d(lens, middle).unfolded > 0 ? &good : &bad) = middle;
    }
    const osw_rim_d rim = osw_find_rim_d(lens, good);
    const bool whole = osw_lens_facts_of(lens->model)->sees_everything;
    lens->reach = rim.reach;
    lens->max_angle = whole ? OSW_PI : rim.angle;
    lens->min_cosine = whole ? OSW_WHOLE_SPHERE : cos(rim.angle);
}

osw_lens osw_lens_resampled(const osw_lens *lens, double x, double y, double spacing) {
    osw_lens resampled = *lens;
    resampled.fx = lens->fx / spacing;
    resampled.fy = lens->fy / spacing;
    resampled.cx = (lens->cx - x) / spacing;
    resampled.cy = (lens->cy - y) / spacing;
    return resampled;
}

osw_lens_f osw_lens_to_float(const osw_lens *lens) {
    osw_lens_f single = {.fx = (float)lens->fx,
                         .fy = (float)lens->fy,
                         .cx = (float)lens->cx,
                         .cy = (float)lens->cy,
                         .skew = {(float)lens->skew[0], (float)lens->skew[1]},
                         .min_cosine = (float)lens->min_cosine,
                         .model = lens->model,
                         .reach = (float)lens->reach};
    /* Projection skips the terms past the last that is not 0. */
    for (int i = 0; i < lens->count; i++) {
        single.k[i] = (float)lens->k[i];
        single.count = single.k[i] != 0 ? i + 1 : single.count;
    }
    return single;
}

static bool in_domain(const osw_lens *lens, double z, double length) {
    return lens->min_cosine * length < z && length > 0 && isfinite(length);
}

bool osw_lens_project(const osw_lens *lens, const double point[3], double pixel[2]) {
    const double length = osw_length(point);
    if (!in_domain(lens, point[2], length)) {
        pixel[0] = pixel[1] = NAN;
        return false;
    }
    osw_project_d(lens, point[0], point[1], point[2], length, &pixel[0], &pixel[1]);
    return true;
}

bool osw_lens_unproject(const osw_lens *lens, const double pixel[2], double ray[3]) {
    const double u = (pixel[0] - lens->cx) / lens->fx;
    const double v = (pixel[1] - lens->cy) / lens->fy;
    const osw_ray_d found = osw_unproject_d(lens, osw_unskewed_d(lens, (osw_point_d){u, v}));
    const bool valid = !isnan(found.z);
    ray[0] = valid ? found.x : NAN;
    ray[1] = valid ? found.y : NAN;
    ray[2] = found.z;
    return valid;
}

bool osw_lens_differentiate(const osw_lens *lens, const double point[3], osw_lens_slopes *slopes) {
    const double length = osw_length(point);
    const bool valid = in_domain(lens, point[2], length);
    const double scale = valid ? 1 / length : NAN;
    const osw_ray_d ray = {point[0] * scale, point[1] * scale, point[2] * scale};
    const osw_point_d m = osw_project_ray_d(lens, ray, 1);
    const osw_point_d offset = osw_in_pixels_d(lens, m);
    *slopes = (osw_lens_slopes){
        .pixel = {offset.x + lens->cx, offset.y + lens->cy},
        .by_parameter = {{offset.x / lens->fx, 0}, {0, offset.y / lens->fy}, {1, 0}, {0, 1}}};
    osw_slopes_d of_m;
    osw_find_slopes_d(lens, ray, m, &of_m);
    for (int i = 0; i < 3; i++) {
        const osw_point_d slope = osw_in_pixels_d(lens, of_m.by_ray[i]);
        slopes->by_point[i] = slope.x * scale;
        slopes->by_point[3 + i] = slope.y * scale;
    }
    for (int i = 0; i < lens->count; i++) {
        const osw_point_d slope = osw_in_pixels_d(lens, of_m.by_k[i]);
        slopes->by_parameter[4 + i][0] = slope.x;
        slopes->by_parameter[4 + i][1] = slope.y;
    }
    return valid;
}

bool osw_lens_jacobian(const osw_lens *lens, const double point[3], double jacobian[6]) {
    osw_lens_slopes slopes;
    const bool valid = osw_lens_differentiate(lens, point, &slopes);
    for (int i = 0; i < 6; i++) {
        jacobian[i] = slopes.by_point[i];
    }
    return valid;
}

double osw_lens_density(const osw_lens *lens) {
    osw_slopes_d slopes;
    osw_find_slopes_d(lens, (osw_ray_d){0, 0, 1}, (osw_point_d){0, 0}, &slopes);
    const osw_point_d across = osw_in_pixels_d(lens, slopes.by_ray[0]);
    const osw_point_d down = osw_in_pixels_d(lens, slopes.by_ray[1]);
    return sqrt(across.x * down.y - across.y * down.x);
}
