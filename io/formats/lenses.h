/* The ways that several formats spell lenses. */
#ifndef OSW_IO_FORMATS_LENSES_H
#define OSW_IO_FORMATS_LENSES_H

#include "io/formats/formats.h"

#define OSW_CAMERA_MATRIX_FORM "a matrix of the form [fx 0 cx; 0 fy cy; 0 0 1]"

/* Makes the camera a pinhole without distortion. Returns false for a matrix of any other form. */
bool osw_lens_from_matrix(const double matrix[9], osw_camera *camera);

void osw_lens_append(osw_camera *camera, const double *parameters, int count);

/* Makes the camera see the whole sphere in an image of this size. */
void osw_lens_make_panoramic(double width, double height, osw_camera *camera);

/* What a file says of its distortion coefficients. */
typedef enum osw_distortion {
    OSW_DISTORTION_UNSTATED,
    OSW_DISTORTION_PINHOLE,
    OSW_DISTORTION_FISHEYE
} osw_distortion;

enum { OSW_MAX_COEFFICIENTS = 14 };

/* From any of the names in use, such as "plumb_bob" or "equidistant". */
osw_distortion osw_distortion_named(const char *name);

/* Adds OpenCV's coefficients to a pinhole without any. Four of an unstated kind are guessed at,
 * with a note. */
osw_status osw_lens_distort(const osw_import *import, const char *place, osw_distortion kind,
                            const double *coefficients, int count, osw_camera *camera);

/* The focal length of one of PanoTools' models that sees `degrees` across `width` pixels. */
double osw_focal_of_field(osw_lens_model model, double width, double degrees);

/* Adds PanoTools' a, b and c to an ideal lens. */
osw_status osw_lens_add_abc(const osw_fields *fields, const double abc[3], double radius,
                            osw_camera *camera);

/* `edges` are left, top, right and bottom, with the image's corner at (0, 0). A circle is the
 * largest that fits in their middle. */
void osw_lens_crop(osw_camera *camera, const double edges[4], bool circular);

/* Sets the camera's `rectified` from a 3x4 projection matrix, unless that is no rectified camera's.
 */
void osw_keep_rectified(const double projection[12], osw_camera *camera);

#endif
