/* Mei's unified model: the unit sphere is seen from xi behind its centre, and that is distorted. */
#ifdef LENS_FACTS
static const osw_lens_facts unified_facts = {
    .name = "unified",
    .counts = {1, 5, 6},
    .named = 1,
    .coefficients = {{.name = "xi", .least = -0.999, .most = 100},
                     {.name = "k1"},
                     {.name = "k2"},
                     {.name = "p1"},
                     {.name = "p2"},
                     {.name = "k3"}}};
#endif

OSW_INLINE PLANE NAMED(unified_plane)(const LENS *lens) {
    const SCALAR *k = lens->k;
    const PLANE plane = {{k[1], k[2], k[5], 0}, {0, 0, 0}, {k[3], k[4]}, {0, 0, 0, 0}, false};
    return plane;
}

OSW_INLINE POINT NAMED(unified_project)(const LENS *lens, RAY ray, REAL length) {
    const PLANE plane = NAMED(unified_plane)(lens);
    return NAMED(distort)(&plane,
                          NAMED(scaled)(NAMED(sideways)(ray), ONE / (ray.z + lens->k[0] * length)));
}

#ifdef LENS_INVERSES
OSW_INLINE CURVE NAMED(unified_divisor)(const LENS *lens, REAL sine, REAL cosine) {
    return NAMED(curve_at)(cosine + lens->k[0], ZERO - sine);
}

OSW_INLINE RAY NAMED(unified_unproject)(const LENS *lens, POINT m) {
    const SCALAR xi = lens->k[0];
    const PLANE plane = NAMED(unified_plane)(lens);
    const POINT ideal = lens->count > 1 ? NAMED(undistort)(&plane, m, lens->reach) : m;
    const REAL r2 = NAMED(square)(ideal);
    const REAL far = (xi + SQRT(ONE + (1 - xi * xi) * r2)) / (ONE + r2);
    return NAMED(ray_at)(far * ideal.x, far * ideal.y, far - xi);
}

OSW_INLINE void NAMED(unified_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    (void)m;
    const PLANE plane = NAMED(unified_plane)(lens);
    const REAL sine = NAMED(off_axis)(ray);
    const CURVE divisor = NAMED(unified_divisor)(lens, sine, ray.z);
    const POINT ideal = NAMED(scaled)(NAMED(sideways)(ray), ONE / divisor.value);
    NAMED(radial_slopes)(ray, NAMED(sine_over)(sine, ray.z, divisor), slopes);
    slopes->by_k[0] = NAMED(scaled)(ideal, CONSTANT(-1) / divisor.value);
    NAMED(distort_slopes)(&plane, ideal, slopes->by_ray, 3);
    NAMED(distort_slopes)(&plane, ideal, slopes->by_k, 1);
    NAMED(plane_first_slopes)(&plane, ideal, slopes->by_k + 1);
}

OSW_INLINE RIM NAMED(unified_rim)(const LENS *lens, REAL angle) {
    const PLANE plane = NAMED(unified_plane)(lens);
    RIM rim = NAMED(rim_of_divisor)(lens, angle, NAMED(unified_divisor));
    rim.unfolded = rim.unfolded * NAMED(plane_is_unfolded)(&plane, rim.reach);
    return rim;
}
#endif
