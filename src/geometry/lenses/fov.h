/* Devernay and Faugeras's field-of-view model: the radius is atan(2 tan(w/2) tan θ) / w. */
#ifdef LENS_FACTS
static const osw_lens_facts fov_facts = {.name = "fov",
                                         .counts = {1},
                                         .named = 1,
                                         .coefficients = {{.name = "w", .least = 1e-6, .most = 3}}};
#endif

OSW_INLINE REAL NAMED(fov_stretch)(const LENS *lens) {
    const REAL half = CONSTANT(lens->k[0] / 2);
    return 2 * SINE(half) / COSINE(half);
}

OSW_INLINE POINT NAMED(fov_project)(const LENS *lens, RAY ray, REAL length) {
    (void)length;
    const REAL off_axis = NAMED(off_axis)(ray);
    return NAMED(towards)(ray, off_axis,
                          ANGLE(NAMED(fov_stretch)(lens) * off_axis, ray.z) / lens->k[0]);
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(fov_unproject)(const LENS *lens, POINT m) {
    const REAL radius = SQRT(NAMED(square)(m));
    const REAL angle = radius * lens->k[0];
    const RAY stretched =
        NAMED(ray_towards)(m, radius, IF_LESS(angle, CONSTANT(OSW_PI), angle, NOTHING));
    return NAMED(unit_ray)(NAMED(sideways)(stretched), stretched.z * NAMED(fov_stretch)(lens));
}

OSW_INLINE void NAMED(fov_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    const SCALAR w = lens->k[0];
    const REAL stretch = NAMED(fov_stretch)(lens);
    const REAL sine = NAMED(off_axis)(ray);
    const REAL scale = ONE / (w * (stretch * sine * stretch * sine + ray.z * ray.z));
    const CURVE radius = {SQRT(NAMED(square)(m)), stretch * scale};
    const POINT out = NAMED(radial_slopes)(ray, radius, slopes);
    slopes->by_k[0] =
        NAMED(scaled)(out, sine * ray.z * (ONE + stretch * stretch / 4) * scale - radius.value / w);
}

OSW_INLINE RIM NAMED(fov_rim)(const LENS *lens, REAL angle) {
    (void)lens;
    return NAMED(rim_at)(angle, angle, ONE);
}
#endif
