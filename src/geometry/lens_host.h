/* Lenses in double precision, for set-up on the host. */
#ifndef OSW_GEOMETRY_LENS_HOST_H
#define OSW_GEOMETRY_LENS_HOST_H

#include "geometry/lens.h"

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

/* Pixels per radian on the axis. */
double osw_lens_density(const osw_lens *lens);

#endif
