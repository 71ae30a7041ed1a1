/* What the host knows about each lens model. A new model needs its projection in lens_formulas.h
 * and a row in the table of lens_models.c. */
#ifndef OSW_GEOMETRY_LENS_MODELS_H
#define OSW_GEOMETRY_LENS_MODELS_H

#include "geometry/lens.h"

#define REAL double
#define LENS osw_lens
#define NAMED(name) osw_##name##_d
#define SQRT sqrt
#define ANGLE atan2
#define IF_LESS(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))
#define CONSTANT(x) ((double)(x))
#include "geometry/lens_formulas.h"

/* `m` is a pixel with the principal point and the focal lengths taken out. */
typedef struct osw_lens_methods {
    const char *name;
    uint64_t parameter_counts;  /* bit n is set if n parameters are allowed */
    const char *parameter_list; /* the same, for messages */

    /* Why these finite coefficients make no lens, or NULL. May itself be NULL. */
    const char *(*fault)(const double *k);

    /* The half angle of the widest cone on which the projection is one-to-one. */
    double (*max_angle)(const double *k);

    /* False if no ray is found. The caller checks a found one against the domain. */
    bool (*unproject)(const osw_lens *lens, const double m[2], double ray[3]);

    /* The derivative of m by a point of the domain: 2×3, row-major. */
    void (*jacobian)(const double *k, const double point[3], double jacobian[6]);
} osw_lens_methods;

/* NULL for a model that does not exist. */
const osw_lens_methods *osw_lens_methods_of(osw_lens_model model);

#endif
