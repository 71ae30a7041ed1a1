/* The types and steps that lens models share. A part of formulas.h. */
#define POINT NAMED(point)
#define RAY NAMED(ray)
#define CURVE NAMED(curve)
#define SEARCH NAMED(search)
#define SLOPES NAMED(slopes)
#define RIM NAMED(rim)

#define ZERO CONSTANT(0)
#define ONE CONSTANT(1)
#define NOTHING CONSTANT(NAN)

/* A condition is a REAL of 0 or 1, so a product is an "and". */
#define BELOW(a, b) IF_LESS(a, b, ONE, ZERO)
#define WHEN(condition, then, otherwise) IF_LESS(ZERO, condition, then, otherwise)

/* Newton's method squares its error, so a relative step this small leaves only rounding. */
#define LAST_STEP ((SCALAR)(sizeof(SCALAR) == sizeof(double) ? 1e-8 : 3e-4))
#define MARGIN ((SCALAR)OSW_SINGULARITY_MARGIN)

typedef struct POINT {
    REAL x, y;
} POINT;

typedef struct RAY {
    REAL x, y, z;
} RAY;

typedef struct CURVE {
    REAL value, slope;
} CURVE;

OSW_INLINE POINT NAMED(point_at)(REAL x, REAL y) {
    const POINT point = {x, y};
    return point;
}

OSW_INLINE RAY NAMED(ray_at)(REAL x, REAL y, REAL z) {
    const RAY ray = {x, y, z};
    return ray;
}

OSW_INLINE CURVE NAMED(curve_at)(REAL value, REAL slope) {
    const CURVE curve = {value, slope};
    return curve;
}

OSW_INLINE REAL NAMED(magnitude)(REAL a) { return IF_LESS(a, ZERO, ZERO - a, a); }
OSW_INLINE REAL NAMED(nonzero)(REAL a) { return IF_LESS(ZERO, a, a, ONE); }
OSW_INLINE REAL NAMED(square)(POINT a) { return a.x * a.x + a.y * a.y; }
OSW_INLINE POINT NAMED(scaled)(POINT a, REAL by) { return NAMED(point_at)(a.x * by, a.y * by); }
OSW_INLINE POINT NAMED(sideways)(RAY ray) { return NAMED(point_at)(ray.x, ray.y); }
OSW_INLINE REAL NAMED(off_axis)(RAY ray) { return SQRT(ray.x * ray.x + ray.y * ray.y); }

/* atan2 over the whole circle. */
OSW_INLINE REAL NAMED(bearing)(REAL y, REAL x) {
    const REAL angle = ANGLE(NAMED(magnitude)(y), x);
    return IF_LESS(y, ZERO, ZERO - angle, angle);
}

/* The point that is `radius` out in the direction of a ray `off_axis` from the axis. */
OSW_INLINE POINT NAMED(towards)(RAY ray, REAL off_axis, REAL radius) {
    return NAMED(scaled)(NAMED(sideways)(ray), radius / NAMED(nonzero)(off_axis));
}

/* Newton's method for a curve that crosses 0 once, upwards, between 0 and a limit. Bisection takes
 * over whenever it strays or crawls. Repeat search_step while it returns true. */
typedef struct SEARCH {
    REAL x, low, high, last_step, open;
    int steps;
} SEARCH;

OSW_INLINE SEARCH NAMED(search_from)(REAL guess, SCALAR limit) {
    const REAL high = CONSTANT(limit);
    const SEARCH search = {IF_LESS(guess, high, guess, high / 2), ZERO, high, high + high, ONE, 0};
    return search;
}

/* `miss` is the curve at search->x, and is judged against `size`. NaN ends the search with NaN. */
OSW_INLINE bool NAMED(search_step)(SEARCH *search, REAL miss, REAL slope, REAL size) {
    const REAL x = search->x;
    const REAL newton = x - miss / slope;
    const REAL step = NAMED(magnitude)(newton - x);
    search->low = IF_LESS(miss, ZERO, x, search->low);
    search->high = IF_LESS(miss, ZERO, search->high, x);
    const REAL going =
        IF_LESS(LAST_STEP * x, step, ONE, BELOW(LAST_STEP * size, NAMED(magnitude)(miss)));
    const REAL trusted = BELOW(search->low, newton) * BELOW(newton, search->high) *
                         BELOW(step + step, search->last_step);
    const REAL next = IF_LESS(trusted, going, (search->low + search->high) / 2, newton);
    search->last_step = NAMED(magnitude)(next - x);
    search->x = WHEN(search->open, next, x);
    search->open = search->open * going;
    return ++search->steps < 64 && ANY_LESS(ZERO, search->open);
}

#ifdef LENS_INVERSES
/* The derivatives of m. */
typedef struct SLOPES {
    POINT by_ray[3];
    POINT by_k[OSW_LENS_COEFFICIENTS];
} SLOPES;

typedef struct RIM {
    REAL angle;    /* from the axis */
    REAL reach;    /* whatever bounds the model's search for an inverse there */
    REAL unfolded; /* a condition: the picture still grows outward */
} RIM;

OSW_INLINE RIM NAMED(rim_at)(REAL angle, REAL reach, REAL unfolded) {
    const RIM rim = {angle, reach, unfolded};
    return rim;
}

OSW_INLINE REAL NAMED(ray_square)(RAY a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

OSW_INLINE RAY NAMED(unit_ray)(POINT sideways, REAL z) {
    const REAL scale = ONE / SQRT(NAMED(square)(sideways) + z * z);
    return NAMED(ray_at)(sideways.x * scale, sideways.y * scale, z * scale);
}

/* The unit ray at `angle` from the axis, towards a point `radius` from the centre. */
OSW_INLINE RAY NAMED(ray_towards)(POINT m, REAL radius, REAL angle) {
    const REAL scale = SINE(angle) / NAMED(nonzero)(radius);
    return NAMED(ray_at)(m.x * scale, m.y * scale, COSINE(angle));
}

/* The inverse of a lens whose radius is this curve of the angle, up to the angle lens->reach. */
OSW_INLINE RAY NAMED(ray_of_radius)(const LENS *lens, POINT m, CURVE (*curve)(const LENS *, REAL)) {
    const REAL radius = SQRT(NAMED(square)(m));
    const REAL target = IF_LESS(radius, curve(lens, CONSTANT(lens->reach)).value, radius, NOTHING);
    SEARCH search = NAMED(search_from)(radius, lens->reach);
    CURVE at;
    do {
        at = curve(lens, search.x);
    } while (NAMED(search_step)(&search, at.value - target, at.slope, target));
    return NAMED(ray_towards)(m, radius, search.x);
}

/* Fills by_ray for a lens whose radius is this curve of the angle from the axis, and returns the
 * outward direction. On the axis any direction serves. */
OSW_INLINE POINT NAMED(radial_slopes)(RAY ray, CURVE radius, SLOPES *slopes) {
    const REAL sine = NAMED(off_axis)(ray);
    const REAL reciprocal = ONE / NAMED(nonzero)(sine);
    const POINT out = {WHEN(sine, ray.x * reciprocal, ONE), ray.y * reciprocal};
    const REAL along = radius.slope * ray.z;
    const REAL across = WHEN(sine, radius.value * reciprocal, along);
    const REAL both = (along - across) * out.x * out.y;
    slopes->by_ray[0] = NAMED(point_at)(along * out.x * out.x + across * out.y * out.y, both);
    slopes->by_ray[1] = NAMED(point_at)(both, along * out.y * out.y + across * out.x * out.x);
    slopes->by_ray[2] = NAMED(scaled)(out, ZERO - radius.slope * sine);
    return out;
}

/* The radius sin θ / divisor. */
OSW_INLINE CURVE NAMED(sine_over)(REAL sine, REAL cosine, CURVE divisor) {
    const REAL radius = sine / divisor.value;
    return NAMED(curve_at)(radius, (cosine - radius * divisor.slope) / divisor.value);
}

/* The rim of such a lens, whose divisor is this curve of the angle's sine and cosine. */
OSW_INLINE RIM NAMED(rim_of_divisor)(const LENS *lens, REAL angle,
                                     CURVE (*divisor)(const LENS *, REAL, REAL)) {
    const REAL sine = SINE(angle);
    const REAL cosine = COSINE(angle);
    const CURVE radius = NAMED(sine_over)(sine, cosine, divisor(lens, sine, cosine));
    const REAL ahead = divisor(lens, SINE(angle + MARGIN), COSINE(angle + MARGIN)).value;
    return NAMED(rim_at)(angle, radius.value, BELOW(ZERO, radius.slope) * BELOW(ZERO, ahead));
}
#endif
