/* The double sphere: the unit sphere is seen from xi behind its centre, through a unified camera
 * with that alpha. */
#ifdef LENS_FACTS
static const osw_lens_facts double_sphere_facts = {
    .name = "double_sphere",
    .counts = {2},
    .named = 2,
    .coefficients = {{.name = "xi", .least = -0.999, .most = 10},
                     {.name = "alpha", .least = 0, .most = 1}}};
#endif

OSW_INLINE POINT NAMED(double_sphere_project)(const LENS *lens, RAY ray, REAL length) {
    const REAL shifted = lens->k[0] * length + ray.z;
    const REAL second = SQRT(ray.x * ray.x + ray.y * ray.y + shifted * shifted);
    return NAMED(scaled)(NAMED(sideways)(ray), ONE / (shifted + lens->k[1] * (second - shifted)));
}

#ifdef LENS_INVERSES
OSW_INLINE CURVE NAMED(double_sphere_divisor)(const LENS *lens, REAL sine, REAL cosine) {
    const SCALAR xi = lens->k[0];
    const SCALAR alpha = lens->k[1];
    const REAL shifted = xi + cosine;
    const REAL second = SQRT(sine * sine + shifted * shifted);
    return NAMED(curve_at)(shifted + alpha * (second - shifted),
                           sine * (alpha - 1 - alpha * xi / second));
}

OSW_INLINE RAY NAMED(double_sphere_unproject)(const LENS *lens, POINT m) {
    const SCALAR xi = lens->k[0];
    const SCALAR alpha = lens->k[1];
    const REAL r2 = NAMED(square)(m);
    const REAL z =
        (ONE - alpha * alpha * r2) / (alpha * SQRT(ONE - (2 * alpha - 1) * r2) + (1 - alpha));
    const REAL far = (z * xi + SQRT(z * z + (1 - xi * xi) * r2)) / (z * z + r2);
    return NAMED(ray_at)(far * m.x, far * m.y, WHEN(far, far * z - xi, NOTHING));
}

OSW_INLINE void NAMED(double_sphere_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    const SCALAR alpha = lens->k[1];
    const REAL sine = NAMED(off_axis)(ray);
    const REAL shifted = lens->k[0] + ray.z;
    const REAL second = SQRT(sine * sine + shifted * shifted);
    const CURVE divisor = NAMED(double_sphere_divisor)(lens, sine, ray.z);
    NAMED(radial_slopes)(ray, NAMED(sine_over)(sine, ray.z, divisor), slopes);
    slopes->by_k[0] = NAMED(scaled)(m, (alpha - 1 - alpha * shifted / second) / divisor.value);
    slopes->by_k[1] = NAMED(scaled)(m, (shifted - second) / divisor.value);
}

/* The bound published with the model is exact only for xi = 0. */
OSW_INLINE RIM NAMED(double_sphere_rim)(const LENS *lens, REAL angle) {
    return NAMED(rim_of_divisor)(lens, angle, NAMED(double_sphere_divisor));
}
#endif
