/* Brown's distortion of a plane, as OpenCV extends it. A part of formulas.h. */
#define PLANE NAMED(plane)

/* Radial terms in r², r⁴ and so on, above and below the line; tangential ones; and thin prism. */
typedef struct PLANE {
    SCALAR above[4], below[3], p[2], s[4];
    bool extended; /* there may be a fourth term above, or prism */
} PLANE;

OSW_INLINE REAL NAMED(plane_above)(const PLANE *plane, REAL r2) {
    const SCALAR *k = plane->above;
    REAL third = CONSTANT(k[2]);
    if (plane->extended) {
        third = third + r2 * k[3];
    }
    return ONE + r2 * (k[0] + r2 * (k[1] + r2 * third));
}

OSW_INLINE REAL NAMED(plane_below)(const PLANE *plane, REAL r2) {
    return ONE + r2 * (plane->below[0] + r2 * (plane->below[1] + r2 * plane->below[2]));
}

OSW_INLINE POINT NAMED(distort)(const PLANE *plane, POINT a) {
    const SCALAR *p = plane->p;
    const SCALAR *s = plane->s;
    const REAL r2 = NAMED(square)(a);
    const REAL radial = NAMED(plane_above)(plane, r2) / NAMED(plane_below)(plane, r2);
    const REAL cross = (a.x + a.x) * a.y;
    const POINT m = {a.x * radial + p[0] * cross + p[1] * (r2 + (a.x + a.x) * a.x),
                     a.y * radial + p[1] * cross + p[0] * (r2 + (a.y + a.y) * a.y)};
    return plane->extended
               ? NAMED(point_at)(m.x + r2 * (s[0] + r2 * s[1]), m.y + r2 * (s[2] + r2 * s[3]))
               : m;
}

#ifdef LENS_INVERSES
/* The radial factor, and its derivative by r². */
OSW_INLINE CURVE NAMED(plane_factor)(const PLANE *plane, REAL r2) {
    const SCALAR *a = plane->above;
    const SCALAR *b = plane->below;
    const REAL reciprocal = ONE / NAMED(plane_below)(plane, r2);
    const REAL factor = NAMED(plane_above)(plane, r2) * reciprocal;
    const REAL above = a[0] + r2 * (2 * a[1] + r2 * (3 * a[2] + r2 * (4 * a[3])));
    const REAL below = b[0] + r2 * (2 * b[1] + r2 * (3 * b[2]));
    return NAMED(curve_at)(factor, (above - factor * below) * reciprocal);
}

OSW_INLINE CURVE NAMED(plane_radius)(const PLANE *plane, REAL r) {
    const CURVE factor = NAMED(plane_factor)(plane, r * r);
    return NAMED(curve_at)(r * factor.value, factor.value + (r + r) * r * factor.slope);
}

/* Half the prism's derivative by r, over r. */
OSW_INLINE POINT NAMED(prism_slope)(const PLANE *plane, REAL r2) {
    return NAMED(point_at)(plane->s[0] + r2 * (2 * plane->s[1]),
                           plane->s[2] + r2 * (2 * plane->s[3]));
}

/* The distortion's derivatives by x and by y. */
OSW_INLINE void NAMED(plane_slopes)(const PLANE *plane, POINT a, POINT by[2]) {
    const SCALAR *p = plane->p;
    const CURVE factor = NAMED(plane_factor)(plane, NAMED(square)(a));
    const POINT prism = NAMED(prism_slope)(plane, NAMED(square)(a));
    const REAL x = a.x + a.x;
    const REAL y = a.y + a.y;
    const REAL both = x * a.y * factor.slope + p[0] * x + p[1] * y;
    by[0].x = factor.value + x * (a.x * factor.slope + 3 * p[1] + prism.x) + p[0] * y;
    by[0].y = both + x * prism.y;
    by[1].x = both + y * prism.x;
    by[1].y = factor.value + y * (a.y * factor.slope + 3 * p[0] + prism.y) + p[1] * x;
}

OSW_INLINE POINT NAMED(chained)(const POINT by[2], POINT change) {
    return NAMED(point_at)(by[0].x * change.x + by[1].x * change.y,
                           by[0].y * change.x + by[1].y * change.y);
}

/* Carries `count` derivatives of the point `a` through the distortion. */
OSW_INLINE void NAMED(distort_slopes)(const PLANE *plane, POINT a, POINT *slopes, int count) {
    POINT by[2];
    NAMED(plane_slopes)(plane, a, by);
    for (int i = 0; i < count; i++) {
        slopes[i] = NAMED(chained)(by, slopes[i]);
    }
}

/* The derivatives by k1 k2 p1 p2 k3, with which every such model's list begins. */
OSW_INLINE void NAMED(plane_first_slopes)(const PLANE *plane, POINT a, POINT by_k[5]) {
    const REAL r2 = NAMED(square)(a);
    const REAL cross = (a.x + a.x) * a.y;
    by_k[0] = NAMED(scaled)(a, r2 / NAMED(plane_below)(plane, r2));
    by_k[1] = NAMED(scaled)(by_k[0], r2);
    by_k[2] = NAMED(point_at)(cross, r2 + (a.y + a.y) * a.y);
    by_k[3] = NAMED(point_at)(r2 + (a.x + a.x) * a.x, cross);
    by_k[4] = NAMED(scaled)(by_k[1], r2);
}

OSW_INLINE REAL NAMED(plane_tangential)(const PLANE *plane) {
    return SQRT(CONSTANT(plane->p[0] * plane->p[0] + plane->p[1] * plane->p[1]));
}

/* The most that the terms that are not radial move a point within radius r. */
OSW_INLINE REAL NAMED(plane_stray)(const PLANE *plane, REAL r) {
    const SCALAR *s = plane->s;
    const REAL r2 = r * r;
    return r2 * (3 * NAMED(plane_tangential)(plane) + SQRT(CONSTANT(s[0] * s[0] + s[2] * s[2])) +
                 r2 * SQRT(CONSTANT(s[1] * s[1] + s[3] * s[3])));
}

/* Whether the derivative's determinant is positive all round the circle of radius r. There it is a
 * parabola in the cosine of the angle from (p2, p1); prism is counted at its worst. */
OSW_OUT_OF_LINE REAL NAMED(plane_is_unfolded)(const PLANE *plane, REAL r) {
    const REAL prism = (r + r) * SQRT(NAMED(square)(NAMED(prism_slope)(plane, r * r)));
    const REAL across = NAMED(plane_factor)(plane, r * r).value;
    const REAL along = NAMED(plane_radius)(plane, r).slope - prism;
    const REAL skew = r * NAMED(plane_tangential)(plane);
    const REAL vertex = (along + 3 * across) / 16;
    const REAL worst = IF_LESS(skew, vertex, skew, vertex);
    return BELOW(ZERO, NAMED(plane_below)(plane, r * r)) * BELOW(ZERO, across) *
           BELOW(ZERO, along) *
           BELOW(4 * (skew * skew - worst * worst) + 2 * skew * prism,
                 (along - 6 * worst) * (across - 2 * worst));
}

OSW_INLINE POINT NAMED(plane_miss)(const PLANE *plane, POINT m, POINT a) {
    const POINT reached = NAMED(distort)(plane, a);
    return NAMED(point_at)(m.x - reached.x, m.y - reached.y);
}

/* Newton's method in the plane, with each step halved until it stays in the disc and gains. */
OSW_INLINE POINT NAMED(plane_refine)(const PLANE *plane, POINT m, POINT a, SCALAR reach) {
    const REAL tolerance = LAST_STEP * LAST_STEP * NAMED(square)(m);
    POINT found = {NOTHING, NOTHING};
    REAL share = ONE;
    REAL open = ONE;
    for (int i = 0; i < 64 && ANY_LESS(ZERO, open); i++) {
        POINT by[2];
        NAMED(plane_slopes)(plane, a, by);
        const POINT miss = NAMED(plane_miss)(plane, m, a);
        const REAL scale = share / (by[0].x * by[1].y - by[1].x * by[0].y);
        const POINT next = {a.x + (by[1].y * miss.x - by[1].x * miss.y) * scale,
                            a.y + (by[0].x * miss.y - by[0].y * miss.x) * scale};
        const REAL going = BELOW(tolerance, NAMED(square)(miss));
        found.x = IF_LESS(going, open, next.x, found.x);
        found.y = IF_LESS(going, open, next.y, found.y);
        open = open * going * BELOW(ONE / 4096, share);
        if (ANY_LESS(ZERO, open)) {
            const REAL gains =
                BELOW(NAMED(square)(next), CONSTANT(reach * reach)) *
                BELOW(NAMED(square)(NAMED(plane_miss)(plane, m, next)), NAMED(square)(miss));
            a = NAMED(point_at)(WHEN(gains, next.x, a.x), WHEN(gains, next.y, a.y));
            share = WHEN(gains, ONE, share / 2);
        }
    }
    return found;
}

/* The point within `reach` of the centre that is distorted to m, or NaN. */
OSW_OUT_OF_LINE POINT NAMED(undistort)(const PLANE *plane, POINT m, SCALAR reach) {
    const REAL radius = SQRT(NAMED(square)(m));
    const REAL stray = NAMED(plane_stray)(plane, CONSTANT(reach));
    const bool radial = !ANY_LESS(ZERO, stray);
    /* The derivative is singular on the rim, so refining starts inside it. */
    const SCALAR limit = radial ? reach : reach * (SCALAR)0.95;
    const REAL target =
        IF_LESS(radius, NAMED(plane_radius)(plane, CONSTANT(limit)).value, radius, NOTHING);
    SEARCH search = NAMED(search_from)(radius, limit);
    CURVE at;
    do {
        at = NAMED(plane_radius)(plane, search.x);
    } while (NAMED(search_step)(&search, at.value - target, at.slope, target));
    if (radial) {
        return NAMED(scaled)(m, search.x / NAMED(nonzero)(radius));
    }
    const REAL farthest = NAMED(plane_radius)(plane, CONSTANT(reach)).value + stray;
    const REAL start = IF_LESS(search.x, CONSTANT(limit), search.x,
                               IF_LESS(radius, farthest, CONSTANT(limit), NOTHING));
    return NAMED(plane_refine)(plane, m, NAMED(scaled)(m, start / NAMED(nonzero)(radius)), reach);
}
#endif
