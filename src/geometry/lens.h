/* Lenses as the kernels hold them, and their projection in single precision. */
#ifndef OSW_GEOMETRY_LENS_H
#define OSW_GEOMETRY_LENS_H

#include "geometry/scalar.h"

#include <omnisweep/rig.h>

#define OSW_LENS_COEFFICIENTS 14

/* Single precision cannot tell rays apart any nearer to a projection's singularity. */
#define OSW_SINGULARITY_MARGIN (0.1 * OSW_PI / 180)

/* A min_cosine that leaves no ray out. */
#define OSW_WHOLE_SPHERE (-2)

/* `k` holds the `count` parameters after fx, fy, cx, cy, padded with zeros. The domain is the cone
 * of rays whose cosine to the axis exceeds `min_cosine`: inside it no two rays share a pixel.
 * `reach` is the model's own measure of where that ends. */
#define OSW_LENS_FIELDS(real)                                                                      \
    real fx, fy, cx, cy;                                                                           \
    real skew[2];                                                                                  \
    real min_cosine;                                                                               \
    osw_lens_model model;                                                                          \
    real k[OSW_LENS_COEFFICIENTS];                                                                 \
    real reach;                                                                                    \
    int32_t count;

typedef struct osw_lens {
    OSW_LENS_FIELDS(double)
    double max_angle; /* whose cosine is min_cosine */
} osw_lens;

typedef struct osw_lens_f {
    OSW_LENS_FIELDS(float)
} osw_lens_f;

#define REAL float
#define SCALAR float
#define LENS osw_lens_f
#define NAMED(name) osw_##name##_f
#define SQRT sqrtf
#define SINE osw_sine_f
#define COSINE osw_cosine_f
#define ANGLE osw_angle_f
#define IF_LESS(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))
#define ANY_LESS(a, b) ((a) < (b))
#define CONSTANT(x) ((float)(x))
#include "geometry/float_angles.h"
#include "geometry/lenses/formulas.h"

#endif
