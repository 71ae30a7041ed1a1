/* A panorama as a camera: m is longitude and latitude. */
#ifdef LENS_FACTS
static const osw_lens_facts equirectangular_facts = {.name = "equirectangular",
                                                     .sees_everything = true};
#endif

OSW_INLINE POINT NAMED(equirectangular_project)(const LENS *lens, RAY ray, REAL length) {
    (void)lens;
    (void)length;
    return NAMED(point_at)(NAMED(bearing)(ray.x, ray.z),
                           NAMED(bearing)(ray.y, SQRT(ray.x * ray.x + ray.z * ray.z)));
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(equirectangular_unproject)(const LENS *lens, POINT m) {
    (void)lens;
    /* The picture's own edges have rays, however they are rounded. */
    const REAL half_turn = CONSTANT(OSW_PI + 1e-6);
    const REAL inside =
        BELOW(NAMED(magnitude)(m.x), half_turn) * BELOW(NAMED(magnitude)(m.y + m.y), half_turn);
    const REAL level = WHEN(inside, COSINE(m.y), NOTHING);
    return NAMED(ray_at)(level * SINE(m.x), SINE(m.y), level * COSINE(m.x));
}

/* At a pole longitude has no derivative, and gets 0. */
OSW_INLINE void NAMED(equirectangular_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    (void)lens;
    const REAL level = SQRT(ray.x * ray.x + ray.z * ray.z);
    const REAL turn = WHEN(level, ONE / level, ZERO);
    const REAL sine = SINE(m.x);
    const REAL cosine = COSINE(m.x);
    slopes->by_ray[0] = NAMED(point_at)(cosine * turn, ZERO - ray.y * sine);
    slopes->by_ray[1].y = level;
    slopes->by_ray[2] = NAMED(point_at)(ZERO - sine * turn, ZERO - ray.y * cosine);
}

OSW_INLINE RIM NAMED(equirectangular_rim)(const LENS *lens, REAL angle) {
    (void)lens;
    return NAMED(rim_at)(angle, angle, ONE);
}
#endif
