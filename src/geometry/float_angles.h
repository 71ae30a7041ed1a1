/* Trigonometry from + - * / alone, so that every back end gets the same bits. Within 4e-7.
 * Takes the macros of lenses/formulas.h, and leaves them defined. */

/* atan2, for y >= 0. */
OSW_INLINE REAL NAMED(angle)(REAL y, REAL x) {
    const REAL zero = CONSTANT(0);
    const REAL across = IF_LESS(x, zero, zero - x, x);
    const REAL larger = IF_LESS(across, y, y, across);
    const REAL smaller = IF_LESS(across, y, across, y);
    const REAL t = smaller / IF_LESS(zero, larger, larger, CONSTANT(1));
    const REAL s = t * t;
    const REAL s2 = s * s;
    const REAL low = (0.999999336F - 0.333298608F * s) + s2 * (0.199465655F - 0.139086286F * s);
    const REAL high =
        (0.0964219405F - 0.0559122743F * s) + s2 * (0.0218629173F - 0.00405455501F * s);
    const REAL octant = t * (low + s2 * s2 * high);
    const REAL quadrant = IF_LESS(across, y, (float)(OSW_PI / 2) - octant, octant);
    return IF_LESS(x, zero, (float)OSW_PI - quadrant, quadrant);
}

/* For angles from -3π/2 to 3π/2. */
OSW_INLINE REAL NAMED(sine)(REAL angle) {
    const float pi = (float)OSW_PI;
    const REAL x = IF_LESS(CONSTANT(pi / 2), angle, pi - angle,
                           IF_LESS(angle, CONSTANT(-pi / 2), -pi - angle, angle));
    const REAL s = x * x;
    const REAL high = 1.0F / 362880 - s * (1.0F / 39916800 - s * (1.0F / 6227020800.0F));
    return x - x * s * (1.0F / 6 - s * (1.0F / 120 - s * (1.0F / 5040 - s * high)));
}

/* For angles from -2π to 2π. */
OSW_INLINE REAL NAMED(cosine)(REAL angle) {
    return NAMED(sine)((float)(OSW_PI / 2) - IF_LESS(angle, CONSTANT(0), 0.0F - angle, angle));
}
