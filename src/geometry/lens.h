/* Lenses as the kernels hold them, and their projection in single precision. */
#ifndef OSW_GEOMETRY_LENS_H
#define OSW_GEOMETRY_LENS_H

#include "geometry/scalar.h"

#include <omnisweep/rig.h>

#define OSW_LENS_COEFFICIENTS 8

/* `k` holds the parameters after fx, fy, cx, cy, padded with zeros. The domain is the cone of rays
 * whose cosine to the axis exceeds `min_cosine`: inside it no two rays share a pixel. */
#define OSW_LENS_FIELDS(real)                                                                      \
    real fx, fy, cx, cy;                                                                           \
    real k[OSW_LENS_COEFFICIENTS];                                                                 \
    real min_cosine;                                                                               \
    osw_lens_model model;

typedef struct osw_lens {
    OSW_LENS_FIELDS(double)
    double max_angle; /* whose cosine is min_cosine */
} osw_lens;

typedef struct osw_lens_f {
    OSW_LENS_FIELDS(float)
} osw_lens_f;

#define REAL float
#define LENS osw_lens_f
#define NAMED(name) osw_##name##_f
#define SQRT sqrtf
#define ANGLE osw_angle_f
#define IF_LESS(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))
#define CONSTANT(x) ((float)(x))
#include "geometry/angle_formula.h"
#include "geometry/lens_formulas.h"

#endif
