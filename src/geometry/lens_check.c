/* From a caller's camera to a lens, refusing what no real camera can be. */
#include "geometry/lens_host.h"

#include "base/error.h"
#include "geometry/lens_models.h"

#define REFUSE(format, ...)                                                                        \
    OSW_FAIL(error, OSW_INVALID_ARGUMENT, "camera %.*s: " format, OSW_MAX_NAME, camera->name,      \
             __VA_ARGS__)

/* Rational fits of long lenses have coefficients in the millions. This only keeps floats finite. */
#define LARGEST_PARAMETER 1e9

static osw_status check_parameters(const osw_camera *camera, const osw_lens_methods *methods,
                                   osw_error *error) {
    const int32_t count = camera->parameter_count;
    if (count < 0 || count > OSW_MAX_LENS_PARAMETERS ||
        (methods->parameter_counts >> count & 1) == 0) {
        return REFUSE("has %d lens parameters, but a %s lens takes %s", count, methods->name,
                      methods->parameter_list);
    }
    for (int32_t i = 0; i < count; i++) {
        if (!(fabs(camera->parameters[i]) <= LARGEST_PARAMETER)) {
            return REFUSE("lens parameter %d of %d is %g, which is %s", i + 1, count,
                          camera->parameters[i],
                          isfinite(camera->parameters[i]) ? "absurdly large" : "not finite");
        }
    }
    const char *fault = methods->fault != NULL ? methods->fault(camera->parameters + 4) : NULL;
    return fault == NULL ? OSW_OK : REFUSE("in a %s lens, %s", methods->name, fault);
}

/* The limits are far from any real lens; they catch wrong units and misplaced numbers. */
static osw_status check_fit(const osw_camera *camera, const osw_lens *lens, osw_error *error) {
    if (lens->fx <= 0 || lens->fy <= 0) {
        return REFUSE("the focal lengths (%g, %g) must be positive", lens->fx, lens->fy);
    }
    const double side = osw_max(camera->width, camera->height);
    const double density = osw_lens_density(lens);
    if (density < side / 100 || density > side * 1000 || lens->fx > 10 * lens->fy ||
        lens->fy > 10 * lens->fx) {
        return REFUSE("the focal lengths (%g, %g) are absurd for a %dx%d image; give them in "
                      "pixels",
                      lens->fx, lens->fy, camera->width, camera->height);
    }
    if (hypot(lens->cx - camera->width / 2.0, lens->cy - camera->height / 2.0) > 10 * side) {
        return REFUSE("the principal point (%g, %g) is absurdly far outside the %dx%d image",
                      lens->cx, lens->cy, camera->width, camera->height);
    }
    if (density * lens->max_angle < side / 50) {
        return REFUSE("the distortion folds the picture back %.2g degrees from the axis; check the "
                      "coefficients and their order",
                      lens->max_angle * 180 / OSW_PI);
    }
    return OSW_OK;
}

osw_status osw_lens_from_camera(const osw_camera *camera, osw_lens *lens, osw_error *error) {
    const osw_lens_methods *methods = osw_lens_methods_of(camera->model);
    if (methods == NULL) {
        return REFUSE("unknown lens model %d", (int)camera->model);
    }
    if (osw_min(camera->width, camera->height) < 2 ||
        osw_max(camera->width, camera->height) > OSW_MAX_IMAGE_SIDE) {
        return REFUSE("the image size is %dx%d, but each side must be 2 to %d pixels",
                      camera->width, camera->height, OSW_MAX_IMAGE_SIDE);
    }
    OSW_TRY(check_parameters(camera, methods, error));
    const double *parameters = camera->parameters;
    *lens = (osw_lens){.fx = parameters[0],
                       .fy = parameters[1],
                       .cx = parameters[2],
                       .cy = parameters[3],
                       .model = camera->model};
    for (int32_t i = 4; i < camera->parameter_count; i++) {
        lens->k[i - 4] = parameters[i];
    }
    lens->max_angle = methods->max_angle(lens->k);
    lens->min_cosine = cos(lens->max_angle);
    return check_fit(camera, lens, error);
}
