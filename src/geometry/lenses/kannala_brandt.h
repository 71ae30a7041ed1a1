/* Kannala and Brandt's fisheye: the radius is an odd polynomial in the angle from the axis. */
#ifdef LENS_FACTS
static const osw_lens_facts kannala_brandt_facts = {
    .name = "kannala_brandt",
    .counts = {4},
    .coefficients = {{.name = "k1"}, {.name = "k2"}, {.name = "k3"}, {.name = "k4"}}};
#endif

OSW_INLINE CURVE NAMED(kannala_brandt_radius)(const LENS *lens, REAL angle) {
    const SCALAR *k = lens->k;
    const REAL t2 = angle * angle;
    return NAMED(curve_at)(
        angle + angle * t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3]))),
        ONE + t2 * (3 * k[0] + t2 * (5 * k[1] + t2 * (7 * k[2] + t2 * (9 * k[3])))));
}

OSW_INLINE POINT NAMED(kannala_brandt_project)(const LENS *lens, RAY ray, REAL length) {
    (void)length;
    const REAL off_axis = NAMED(off_axis)(ray);
    return NAMED(towards)(ray, off_axis,
                          NAMED(kannala_brandt_radius)(lens, ANGLE(off_axis, ray.z)).value);
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(kannala_brandt_unproject)(const LENS *lens, POINT m) {
    return NAMED(ray_of_radius)(lens, m, NAMED(kannala_brandt_radius));
}

OSW_INLINE void NAMED(kannala_brandt_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    (void)m;
    const REAL angle = ANGLE(NAMED(off_axis)(ray), ray.z);
    const POINT out = NAMED(radial_slopes)(ray, NAMED(kannala_brandt_radius)(lens, angle), slopes);
    REAL power = angle;
    for (int i = 0; i < 4; i++) {
        power = power * angle * angle;
        slopes->by_k[i] = NAMED(scaled)(out, power);
    }
}

OSW_INLINE RIM NAMED(kannala_brandt_rim)(const LENS *lens, REAL angle) {
    return NAMED(rim_at)(angle, angle,
                         BELOW(ZERO, NAMED(kannala_brandt_radius)(lens, angle).slope));
}
#endif
