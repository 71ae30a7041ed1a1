/* PanoTools' ideal lenses and its polynomial in a, b and c, with three even terms beside it. */
#define OSW_PANOTOOLS_MODELS(X)                                                                    \
    X(OSW_LENS_RECTILINEAR, rectilinear, panotools)                                                \
    X(OSW_LENS_EQUIDISTANT, equidistant, panotools)                                                \
    X(OSW_LENS_STEREOGRAPHIC, stereographic, panotools)                                            \
    X(OSW_LENS_EQUISOLID, equisolid, panotools)                                                    \
    X(OSW_LENS_ORTHOGRAPHIC, orthographic, panotools)                                              \
    X(OSW_LENS_THOBY, thoby, panotools)

#ifdef LENS_FACTS
#define PANOTOOLS_FACTS(value, facts, family)                                                      \
    static const osw_lens_facts facts##_facts = {                                                  \
        .name = #facts,                                                                            \
        .counts = {0, 4, 7},                                                                       \
        .named = 4,                                                                                \
        .coefficients = {{.name = "a"},                                                            \
                         {.name = "b"},                                                            \
                         {.name = "c"},                                                            \
                         {.name = "radius", .least = 1e-4, .most = 1e4, .is_convention = true},    \
                         {.name = "k1"},                                                           \
                         {.name = "k2"},                                                           \
                         {.name = "k3"}}};
OSW_PANOTOOLS_MODELS(PANOTOOLS_FACTS)
#endif

OSW_INLINE CURVE NAMED(panotools_ideal)(const LENS *lens, REAL angle) {
    const osw_lens_model model = lens->model;
    if (model == OSW_LENS_EQUIDISTANT) {
        return NAMED(curve_at)(angle, ONE);
    }
    const bool halves = model == OSW_LENS_STEREOGRAPHIC || model == OSW_LENS_EQUISOLID;
    const SCALAR plain_rate = halves ? (SCALAR)0.5 : 1;
    const SCALAR rate = model == OSW_LENS_THOBY ? (SCALAR)0.713 : plain_rate;
    const SCALAR size = model == OSW_LENS_THOBY ? (SCALAR)1.47 : 1 / plain_rate;
    const REAL sine = SINE(angle * rate);
    const REAL cosine = COSINE(angle * rate);
    return model == OSW_LENS_RECTILINEAR || model == OSW_LENS_STEREOGRAPHIC
               ? NAMED(curve_at)(size * sine / cosine, ONE / (cosine * cosine))
               : NAMED(curve_at)(size * sine, size * rate * cosine);
}

OSW_INLINE CURVE NAMED(panotools_radius)(const LENS *lens, REAL angle) {
    const CURVE ideal = NAMED(panotools_ideal)(lens, angle);
    if (lens->count == 0) {
        return ideal;
    }
    const SCALAR *k = lens->k;
    const SCALAR d = 1 - k[0] - k[1] - k[2];
    const REAL s = ideal.value / k[3];
    const REAL r2 = ideal.value * ideal.value;
    const REAL factor =
        d + s * (k[2] + s * (k[1] + s * k[0])) + r2 * (k[4] + r2 * (k[5] + r2 * k[6]));
    const REAL slope = d + s * (2 * k[2] + s * (3 * k[1] + s * (4 * k[0]))) +
                       r2 * (3 * k[4] + r2 * (5 * k[5] + r2 * (7 * k[6])));
    return NAMED(curve_at)(ideal.value * factor, ideal.slope * slope);
}

OSW_INLINE POINT NAMED(panotools_project)(const LENS *lens, RAY ray, REAL length) {
    (void)length;
    const REAL off_axis = NAMED(off_axis)(ray);
    return NAMED(towards)(ray, off_axis,
                          NAMED(panotools_radius)(lens, ANGLE(off_axis, ray.z)).value);
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(panotools_unproject)(const LENS *lens, POINT m) {
    return NAMED(ray_of_radius)(lens, m, NAMED(panotools_radius));
}

OSW_INLINE void NAMED(panotools_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    (void)m;
    const REAL angle = ANGLE(NAMED(off_axis)(ray), ray.z);
    const POINT out = NAMED(radial_slopes)(ray, NAMED(panotools_radius)(lens, angle), slopes);
    if (lens->count == 0) {
        return;
    }
    const SCALAR *k = lens->k;
    const REAL r = NAMED(panotools_ideal)(lens, angle).value;
    const REAL s = r / k[3];
    const POINT ideal = NAMED(scaled)(out, r);
    slopes->by_k[0] = NAMED(scaled)(ideal, s * s * s - ONE);
    slopes->by_k[1] = NAMED(scaled)(ideal, s * s - ONE);
    slopes->by_k[2] = NAMED(scaled)(ideal, s - ONE);
    slopes->by_k[3] = NAMED(scaled)(ideal, s * (k[2] + s * (2 * k[1] + s * (3 * k[0]))) / -k[3]);
    slopes->by_k[4] = NAMED(scaled)(ideal, r * r);
    slopes->by_k[5] = NAMED(scaled)(slopes->by_k[4], r * r);
    slopes->by_k[6] = NAMED(scaled)(slopes->by_k[5], r * r);
}

OSW_INLINE RIM NAMED(panotools_rim)(const LENS *lens, REAL angle) {
    const REAL in_front =
        lens->model == OSW_LENS_RECTILINEAR ? BELOW(angle + MARGIN, CONSTANT(OSW_PI / 2)) : ONE;
    return NAMED(rim_at)(angle, angle,
                         in_front * BELOW(ZERO, NAMED(panotools_ideal)(lens, angle).slope) *
                             BELOW(ZERO, NAMED(panotools_radius)(lens, angle).slope));
}
#endif
