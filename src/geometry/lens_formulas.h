/* Every lens's projection, written once for doubles, floats and vectors of floats.
 *
 * Include this after defining, and it undefines again:
 *   REAL, LENS       the number type, and osw_lens or osw_lens_f
 *   NAMED(name)      the name that a function gets
 *   SQRT(x)
 *   ANGLE(y, x)      atan2 for y >= 0
 *   IF_LESS(a, b, then, otherwise)
 *   CONSTANT(x)      a scalar as a REAL
 * Nothing here branches on a REAL, and the order of operations is part of the result. */

OSW_INLINE void NAMED(pinhole)(const LENS *lens, REAL x, REAL y, REAL z, REAL *mx, REAL *my) {
    const REAL one = CONSTANT(1);
    const REAL reciprocal = one / z;
    const REAL a = x * reciprocal;
    const REAL b = y * reciprocal;
    const REAL r2 = a * a + b * b;
    const REAL radial = (one + r2 * (lens->k[0] + r2 * (lens->k[1] + r2 * lens->k[4]))) /
                        (one + r2 * (lens->k[5] + r2 * (lens->k[6] + r2 * lens->k[7])));
    const REAL cross = (a + a) * b;
    *mx = a * radial + lens->k[2] * cross + lens->k[3] * (r2 + (a + a) * a);
    *my = b * radial + lens->k[3] * cross + lens->k[2] * (r2 + (b + b) * b);
}

OSW_INLINE void NAMED(kannala_brandt)(const LENS *lens, REAL x, REAL y, REAL z, REAL *mx,
                                      REAL *my) {
    const REAL radius = SQRT(x * x + y * y);
    const REAL theta = ANGLE(radius, z);
    const REAL t2 = theta * theta;
    const REAL series = lens->k[0] + t2 * (lens->k[1] + t2 * (lens->k[2] + t2 * lens->k[3]));
    const REAL scale =
        (theta + theta * t2 * series) / IF_LESS(CONSTANT(0), radius, radius, CONSTANT(1));
    *mx = x * scale;
    *my = y * scale;
}

OSW_INLINE void NAMED(double_sphere)(const LENS *lens, REAL x, REAL y, REAL z, REAL length,
                                     REAL *mx, REAL *my) {
    const REAL shifted = lens->k[0] * length + z;
    const REAL second = SQRT(x * x + y * y + shifted * shifted);
    const REAL scale = CONSTANT(1) / (shifted + lens->k[1] * (second - shifted));
    *mx = x * scale;
    *my = y * scale;
}

/* The pixel of a point in the camera's frame, `length` from its centre. Outside the lens's domain
 * `u` is NaN. */
OSW_INLINE void NAMED(project)(const LENS *lens, REAL x, REAL y, REAL z, REAL length, REAL *u,
                               REAL *v) {
    REAL mx;
    REAL my;
    switch (lens->model) {
    case OSW_LENS_KANNALA_BRANDT:
        NAMED(kannala_brandt)(lens, x, y, z, &mx, &my);
        break;
    case OSW_LENS_DOUBLE_SPHERE:
        NAMED(double_sphere)(lens, x, y, z, length, &mx, &my);
        break;
    default:
        NAMED(pinhole)(lens, x, y, z, &mx, &my);
        break;
    }
    *u = IF_LESS(lens->min_cosine * length, z, lens->fx * mx + lens->cx, CONSTANT(NAN));
    *v = lens->fy * my + lens->cy;
}

#undef REAL
#undef LENS
#undef NAMED
#undef SQRT
#undef ANGLE
#undef IF_LESS
#undef CONSTANT
