#include "geometry/lens_host.h"

#include "geometry/lens_models.h"
#include "geometry/pose.h"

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
                         .min_cosine = (float)lens->min_cosine,
                         .model = lens->model};
    for (int i = 0; i < OSW_LENS_COEFFICIENTS; i++) {
        single.k[i] = (float)lens->k[i];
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
    const double m[2] = {(pixel[0] - lens->cx) / lens->fx, (pixel[1] - lens->cy) / lens->fy};
    if (osw_lens_methods_of(lens->model)->unproject(lens, m, ray) && in_domain(lens, ray[2], 1)) {
        return true;
    }
    ray[0] = ray[1] = ray[2] = NAN;
    return false;
}

bool osw_lens_jacobian(const osw_lens *lens, const double point[3], double jacobian[6]) {
    if (!in_domain(lens, point[2], osw_length(point))) {
        for (int i = 0; i < 6; i++) {
            jacobian[i] = NAN;
        }
        return false;
    }
    osw_lens_methods_of(lens->model)->jacobian(lens->k, point, jacobian);
    for (int i = 0; i < 3; i++) {
        jacobian[i] *= lens->fx;
        jacobian[3 + i] *= lens->fy;
    }
    return true;
}

double osw_lens_density(const osw_lens *lens) {
    const double axis[3] = {0, 0, 1};
    double jacobian[6];
    osw_lens_methods_of(lens->model)->jacobian(lens->k, axis, jacobian);
    return sqrt(lens->fx * lens->fy * (jacobian[0] * jacobian[4] - jacobian[1] * jacobian[3]));
}
