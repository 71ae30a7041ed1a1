/* The extended unified model: an ellipsoid of shape beta takes the unit sphere's place. */
#ifdef LENS_FACTS
static const osw_lens_facts extended_unified_facts = {
    .name = "extended_unified",
    .counts = {2},
    .named = 2,
    .coefficients = {{.name = "alpha", .least = 0, .most = 1},
                     {.name = "beta", .least = 0.001, .most = 1000}}};
#endif

OSW_INLINE REAL NAMED(ellipsoid_length)(const LENS *lens, REAL off_axis2, REAL z) {
    return SQRT(lens->k[1] * off_axis2 + z * z);
}

OSW_INLINE POINT NAMED(extended_unified_project)(const LENS *lens, RAY ray, REAL length) {
    (void)length;
    const POINT sideways = NAMED(sideways)(ray);
    const REAL stretched = NAMED(ellipsoid_length)(lens, NAMED(square)(sideways), ray.z);
    return NAMED(scaled)(sideways, ONE / (ray.z + lens->k[0] * (stretched - ray.z)));
}

#ifdef LENS_INVERSES
OSW_INLINE CURVE NAMED(extended_unified_divisor)(const LENS *lens, REAL sine, REAL cosine) {
    const SCALAR alpha = lens->k[0];
    const REAL stretched = NAMED(ellipsoid_length)(lens, sine * sine, cosine);
    return NAMED(curve_at)(cosine + alpha * (stretched - cosine),
                           sine * (alpha * (lens->k[1] - 1) * cosine / stretched + (alpha - 1)));
}

OSW_INLINE RAY NAMED(extended_unified_unproject)(const LENS *lens, POINT m) {
    const SCALAR alpha = lens->k[0];
    const REAL r2 = lens->k[1] * NAMED(square)(m);
    return NAMED(unit_ray)(m, (ONE - alpha * alpha * r2) /
                                  (alpha * SQRT(ONE - (2 * alpha - 1) * r2) + (1 - alpha)));
}

OSW_INLINE void NAMED(extended_unified_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    const REAL sine = NAMED(off_axis)(ray);
    const REAL stretched = NAMED(ellipsoid_length)(lens, sine * sine, ray.z);
    const CURVE divisor = NAMED(extended_unified_divisor)(lens, sine, ray.z);
    NAMED(radial_slopes)(ray, NAMED(sine_over)(sine, ray.z, divisor), slopes);
    slopes->by_k[0] = NAMED(scaled)(m, (ray.z - stretched) / divisor.value);
    slopes->by_k[1] = NAMED(scaled)(m, -lens->k[0] * sine * sine / (2 * stretched * divisor.value));
}

OSW_INLINE RIM NAMED(extended_unified_rim)(const LENS *lens, REAL angle) {
    return NAMED(rim_of_divisor)(lens, angle, NAMED(extended_unified_divisor));
}
#endif
