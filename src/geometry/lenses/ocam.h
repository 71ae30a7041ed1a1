/* Scaramuzza's model, from OCamCalib: m looks along (mx, my, height(|m|)). Projection solves that
 * exactly, so the fitted inverse polynomial that its files carry is not needed. */
#ifdef LENS_FACTS
static const osw_lens_facts ocam_facts = {.name = "ocam",
                                          .counts = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
                                          .coefficients = {{.name = "b1"},
                                                           {.name = "b2"},
                                                           {.name = "b3"},
                                                           {.name = "b4"},
                                                           {.name = "b5"},
                                                           {.name = "b6"},
                                                           {.name = "b7"},
                                                           {.name = "b8"},
                                                           {.name = "b9"},
                                                           {.name = "b10"},
                                                           {.name = "b11"},
                                                           {.name = "b12"}}};
#endif

OSW_INLINE CURVE NAMED(ocam_height)(const LENS *lens, REAL radius) {
    CURVE height = {ZERO, ZERO};
    for (int i = lens->count; i >= 0; i--) {
        height.slope = height.slope * radius + height.value;
        height.value = height.value * radius + (i > 0 ? lens->k[i - 1] : 1);
    }
    return height;
}

OSW_INLINE POINT NAMED(ocam_project)(const LENS *lens, RAY ray, REAL length) {
    const REAL off_axis = NAMED(off_axis)(ray);
    const REAL z = IF_LESS(lens->min_cosine * length, ray.z, ray.z, NOTHING);
    SEARCH search = NAMED(search_from)(ANGLE(off_axis, ray.z), lens->reach);
    CURVE height;
    do {
        height = NAMED(ocam_height)(lens, search.x);
    } while (NAMED(search_step)(&search, search.x * z - off_axis * height.value,
                                z - off_axis * height.slope, length));
    return NAMED(towards)(ray, off_axis, search.x);
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(ocam_unproject)(const LENS *lens, POINT m) {
    const REAL radius = SQRT(NAMED(square)(m));
    return NAMED(unit_ray)(
        m, IF_LESS(radius, CONSTANT(lens->reach), NAMED(ocam_height)(lens, radius).value, NOTHING));
}

OSW_INLINE void NAMED(ocam_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    const REAL radius = SQRT(NAMED(square)(m));
    const CURVE height = NAMED(ocam_height)(lens, radius);
    const REAL scale = ONE / (height.value - radius * height.slope);
    const CURVE curve = {radius, (radius * radius + height.value * height.value) * scale};
    POINT by_k = NAMED(scaled)(NAMED(radial_slopes)(ray, curve, slopes), radius * scale);
    for (int i = 0; i < 12; i++) {
        by_k = NAMED(scaled)(by_k, radius);
        slopes->by_k[i] = by_k;
    }
}

OSW_INLINE RIM NAMED(ocam_rim)(const LENS *lens, REAL t) {
    const REAL radius = SINE(t / 2) / COSINE(t / 2);
    const CURVE height = NAMED(ocam_height)(lens, radius);
    const REAL angle = ANGLE(radius, height.value);
    return NAMED(rim_at)(angle, radius,
                         BELOW(radius * height.slope, height.value) *
                             BELOW(angle + MARGIN, CONSTANT(OSW_PI)));
}
#endif
