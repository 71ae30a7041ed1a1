/* Lenses in double precision, for set-up on the host. */
#ifndef OSW_GEOMETRY_LENS_HOST_H
#define OSW_GEOMETRY_LENS_HOST_H

#include "geometry/lens.h"

typedef struct osw_coefficient {
    const char *name;
    double least, most; /* both 0 where any value will do */
    bool is_convention; /* it only gives the others their meaning, so no fit should move it */
} osw_coefficient;

/* A model's coefficients are its parameters after fx, fy, cx and cy. */
typedef struct osw_lens_facts {
    const char *name;
    int8_t counts[OSW_LENS_COEFFICIENTS]; /* how many it may have, rising; the rest are 0 */
    int32_t named;                        /* the first so many are no part of its "distortion" */
    osw_coefficient coefficients[OSW_LENS_COEFFICIENTS];
    bool sees_everything;
} osw_lens_facts;

/* NULL for a model that does not exist. The models count from 0 without a gap. */
const osw_lens_facts *osw_lens_facts_of(osw_lens_model model);

bool osw_lens_takes(const osw_lens_facts *facts, int32_t coefficient_count);

/* One of the camera's parameters, by its place in osw_camera. */
double *osw_lens_parameter(osw_lens *lens, int32_t index);

/* Sets the domain from the model and its coefficients. */
void osw_lens_find_domain(osw_lens *lens);

/* Checks the camera's size, model and parameters, and works out the lens's domain. */
osw_status osw_lens_from_camera(const osw_camera *camera, osw_lens *lens, osw_error *error);

/* The lens of the image whose pixel (i, j) is centred on (x + i * spacing, y + j * spacing). */
osw_lens osw_lens_resampled(const osw_lens *lens, double x, double y, double spacing);
osw_lens_f osw_lens_to_float(const osw_lens *lens);

/* Each returns false, and gives NaN, outside the domain. Rays have unit length. */
bool osw_lens_project(const osw_lens *lens, const double point[3], double pixel[2]);
bool osw_lens_unproject(const osw_lens *lens, const double pixel[2], double ray[3]);

/* The derivative of the pixel by the point: 2×3, row-major. */
bool osw_lens_jacobian(const osw_lens *lens, const double point[3], double jacobian[6]);

/* The same with the pixel itself, and its derivative by each of the camera's parameters. */
typedef struct osw_lens_slopes {
    double pixel[2];
    double by_point[6];
    double by_parameter[4 + OSW_LENS_COEFFICIENTS][2];
} osw_lens_slopes;

bool osw_lens_differentiate(const osw_lens *lens, const double point[3], osw_lens_slopes *slopes);

/* Pixels per radian on the axis. */
double osw_lens_density(const osw_lens *lens);

#endif
