/* Every lens's formulas, written once for doubles, floats and vectors of floats.
 *
 * Include this after defining, and it undefines again:
 *   REAL, SCALAR, LENS   the number type, that of one lane, and osw_lens or osw_lens_f
 *   NAMED(name)          the name that a function or type gets
 *   SQRT(x), SINE(x), COSINE(x)
 *   ANGLE(y, x)          atan2 for y >= 0
 *   IF_LESS(a, b, then, otherwise), ANY_LESS(a, b)
 *   CONSTANT(x)          a scalar as a REAL
 *   LENS_INVERSES        optional: for more than projection
 * No lane's result depends on another's, and the order of operations is part of the result. */
#include "geometry/lenses/tools.h"

#include "geometry/lenses/list.h"

/* Out of line, so that a CPU kernel's loop does not grow with the list. */
OSW_OUT_OF_LINE POINT NAMED(project_any)(const LENS *lens, REAL x, REAL y, REAL z, REAL length) {
    const RAY ray = {x, y, z};
    switch (lens->model) {
#define OSW_CASE(value, facts, family)                                                             \
    case value:                                                                                    \
        return NAMED(family##_project)(lens, ray, length);
        OSW_LENS_MODELS(OSW_CASE) // NOLINT(bugprone-branch-clone): one family has several models
#undef OSW_CASE
    }
    return NAMED(point_at)(NOTHING, NOTHING);
}

OSW_INLINE POINT NAMED(project_ray)(const LENS *lens, RAY ray, REAL length) {
    if (lens->model == OSW_LENS_DOUBLE_SPHERE) {
        return NAMED(double_sphere_project)(lens, ray, length);
    }
    if (lens->model == OSW_LENS_KANNALA_BRANDT) {
        return NAMED(kannala_brandt_project)(lens, ray, length);
    }
    if (lens->model == OSW_LENS_PINHOLE && lens->count <= 8) {
        return NAMED(pinhole_project)(lens, ray, length);
    }
    return NAMED(project_any)(lens, ray.x, ray.y, ray.z, length);
}

/* What m, or a change in it, comes to in pixels from the principal point. */
OSW_INLINE POINT NAMED(in_pixels)(const LENS *lens, POINT m) {
    return NAMED(point_at)(lens->fx * (m.x + lens->skew[0] * m.y),
                           lens->fy * (m.y + lens->skew[1] * m.x));
}

/* The pixel of a point in the camera's frame, `length` from its centre. Outside the lens's domain
 * `u` is NaN. */
OSW_INLINE void NAMED(project)(const LENS *lens, REAL x, REAL y, REAL z, REAL length, REAL *u,
                               REAL *v) {
    const RAY ray = {x, y, z};
    const POINT offset = NAMED(in_pixels)(lens, NAMED(project_ray)(lens, ray, length));
    *u = IF_LESS(lens->min_cosine * length, z, offset.x + lens->cx, NOTHING);
    *v = offset.y + lens->cy;
}

#ifdef LENS_INVERSES
/* m, from pixels off the principal point over the focal lengths. */
OSW_INLINE POINT NAMED(unskewed)(const LENS *lens, POINT a) {
    const SCALAR *skew = lens->skew;
    const POINT m = {a.x - skew[0] * a.y, a.y - skew[1] * a.x};
    return NAMED(scaled)(m, CONSTANT(1 / (1 - skew[0] * skew[1])));
}

OSW_OUT_OF_LINE RAY NAMED(unproject_anywhere)(const LENS *lens, POINT m) {
    switch (lens->model) {
#define OSW_CASE(value, facts, family)                                                             \
    case value:                                                                                    \
        return NAMED(family##_unproject)(lens, m);
        OSW_LENS_MODELS(OSW_CASE) // NOLINT(bugprone-branch-clone)
#undef OSW_CASE
    }
    return NAMED(ray_at)(NOTHING, NOTHING, NOTHING);
}

/* The unit ray of m. Outside the domain its z is NaN. */
OSW_INLINE RAY NAMED(unproject)(const LENS *lens, POINT m) {
    const RAY ray = NAMED(unproject_anywhere)(lens, m);
    const REAL z = IF_LESS(CONSTANT(lens->min_cosine), ray.z, ray.z, NOTHING);
    return NAMED(ray_at)(ray.x, ray.y, IF_LESS(CONSTANT(0.5), NAMED(ray_square)(ray), z, NOTHING));
}

/* For a unit ray of the domain, and its m. Only the lens's `count` of by_k mean anything. */
OSW_OUT_OF_LINE void NAMED(find_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    for (int i = 0; i < OSW_LENS_COEFFICIENTS; i++) {
        slopes->by_k[i] = NAMED(point_at)(ZERO, ZERO);
    }
    for (int i = 0; i < 3; i++) {
        slopes->by_ray[i] = NAMED(point_at)(ZERO, ZERO);
    }
    switch (lens->model) {
#define OSW_CASE(value, facts, family)                                                             \
    case value:                                                                                    \
        NAMED(family##_slopes)(lens, ray, m, slopes);                                              \
        break;
        OSW_LENS_MODELS(OSW_CASE) // NOLINT(bugprone-branch-clone)
#undef OSW_CASE
    }
}

/* The domain is the last rim before the first that is folded. */
OSW_INLINE RIM NAMED(find_rim)(const LENS *lens, REAL t) {
    switch (lens->model) {
#define OSW_CASE(value, facts, family)                                                             \
    case value:                                                                                    \
        return NAMED(family##_rim)(lens, t);
        OSW_LENS_MODELS(OSW_CASE) // NOLINT(bugprone-branch-clone)
#undef OSW_CASE
    }
    return NAMED(rim_at)(t, t, ZERO);
}
#endif

#undef REAL
#undef SCALAR
#undef LENS
#undef NAMED
#undef SQRT
#undef SINE
#undef COSINE
#undef ANGLE
#undef IF_LESS
#undef ANY_LESS
#undef CONSTANT
#undef LENS_INVERSES
#undef POINT
#undef RAY
#undef CURVE
#undef SEARCH
#undef SLOPES
#undef RIM
#undef PLANE
#undef ZERO
#undef ONE
#undef NOTHING
#undef BELOW
#undef WHEN
#undef LAST_STEP
#undef MARGIN
