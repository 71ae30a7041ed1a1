/* OpenCV's pinhole: the plane z = 1 is distorted, and then seen on a tilted sensor. */
#ifdef LENS_FACTS
static const osw_lens_facts pinhole_facts = {
    .name = "pinhole",
    .counts = {0, 4, 5, 8, 12, 14},
    .coefficients = {{.name = "k1"},
                     {.name = "k2"},
                     {.name = "p1"},
                     {.name = "p2"},
                     {.name = "k3"},
                     {.name = "k4"},
                     {.name = "k5"},
                     {.name = "k6"},
                     {.name = "s1"},
                     {.name = "s2"},
                     {.name = "s3"},
                     {.name = "s4"},
                     {.name = "tx", .least = -1, .most = 1},
                     {.name = "ty", .least = -1, .most = 1}}};
#endif

OSW_INLINE PLANE NAMED(pinhole_plane)(const LENS *lens) {
    const SCALAR *k = lens->k;
    const PLANE plane = {{k[0], k[1], k[4], 0},
                         {k[5], k[6], k[7]},
                         {k[2], k[3]},
                         {k[8], k[9], k[10], k[11]},
                         lens->count > 8};
    return plane;
}

typedef struct NAMED(tilt) {
    REAL sx, cx, sy, cy;
} NAMED(tilt);

OSW_INLINE NAMED(tilt) NAMED(tilt_of)(const LENS *lens) {
    const REAL x = CONSTANT(lens->k[12]);
    const REAL y = CONSTANT(lens->k[13]);
    const NAMED(tilt) tilt = {SINE(x), COSINE(x), SINE(y), COSINE(y)};
    return tilt;
}

OSW_INLINE REAL NAMED(tilt_divisor)(NAMED(tilt) t, POINT a) {
    return t.sy * a.x + t.cy * (t.cx - t.sx * a.y);
}

OSW_INLINE POINT NAMED(pinhole_project)(const LENS *lens, RAY ray, REAL length) {
    (void)length;
    const POINT ideal = NAMED(scaled)(NAMED(sideways)(ray), ONE / ray.z);
    if (lens->count == 0) {
        return ideal;
    }
    const PLANE plane = NAMED(pinhole_plane)(lens);
    const POINT a = NAMED(distort)(&plane, ideal);
    if (lens->count <= 12) {
        return a;
    }
    const NAMED(tilt) t = NAMED(tilt_of)(lens);
    const POINT above = {t.cx * a.x, t.cy * a.y - t.sx * t.sy * a.x};
    return NAMED(scaled)(above, ONE / NAMED(tilt_divisor)(t, a));
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(pinhole_unproject)(const LENS *lens, POINT m) {
    if (lens->count > 12) {
        const NAMED(tilt) t = NAMED(tilt_of)(lens);
        const REAL x = m.x / t.cx;
        const POINT a = {x, (m.y + t.sx * t.sy * x) / t.cy};
        const REAL rest = ONE - t.sy * a.x + t.cy * t.sx * a.y;
        m = NAMED(scaled)(a, WHEN(rest, t.cx * t.cy / rest, NOTHING));
    }
    const PLANE plane = NAMED(pinhole_plane)(lens);
    return NAMED(unit_ray)(lens->count > 0 ? NAMED(undistort)(&plane, m, lens->reach) : m, ONE);
}

/* Carries the slopes of the distorted point `a` to m, and adds the tilt's own. */
OSW_INLINE void NAMED(tilt_slopes)(NAMED(tilt) t, POINT a, POINT m, SLOPES *slopes) {
    const REAL scale = ONE / NAMED(tilt_divisor)(t, a);
    const POINT by[2] = {{(t.cx - m.x * t.sy) * scale, ZERO - t.sy * (t.sx + m.y) * scale},
                         {m.x * t.cy * t.sx * scale, t.cy * (ONE + m.y * t.sx) * scale}};
    for (int i = 0; i < 3; i++) {
        slopes->by_ray[i] = NAMED(chained)(by, slopes->by_ray[i]);
    }
    for (int i = 0; i < 12; i++) {
        slopes->by_k[i] = NAMED(chained)(by, slopes->by_k[i]);
    }
    const REAL falls = t.cy * (t.cx * a.y + t.sx);
    const REAL rises = t.cy * a.x + t.sy * (t.sx * a.y - t.cx);
    slopes->by_k[12] = NAMED(point_at)((m.x * falls - t.sx * a.x) * scale,
                                       (m.y * falls - t.cx * t.sy * a.x) * scale);
    slopes->by_k[13] = NAMED(scaled)(
        NAMED(point_at)(m.x * rises, m.y * rises + t.sx * t.cy * a.x + t.sy * a.y), ZERO - scale);
}

OSW_INLINE void NAMED(pinhole_slopes)(const LENS *lens, RAY ray, POINT m, SLOPES *slopes) {
    const REAL reciprocal = ONE / ray.z;
    const POINT ideal = NAMED(scaled)(NAMED(sideways)(ray), reciprocal);
    slopes->by_ray[0].x = reciprocal;
    slopes->by_ray[1].y = reciprocal;
    slopes->by_ray[2] = NAMED(scaled)(ideal, ZERO - reciprocal);
    if (lens->count == 0) {
        return;
    }
    const PLANE plane = NAMED(pinhole_plane)(lens);
    const REAL r2 = NAMED(square)(ideal);
    POINT *by_k = slopes->by_k;
    NAMED(distort_slopes)(&plane, ideal, slopes->by_ray, 3);
    NAMED(plane_first_slopes)(&plane, ideal, by_k);
    by_k[5] = NAMED(scaled)(by_k[0], ZERO - NAMED(plane_factor)(&plane, r2).value);
    by_k[6] = NAMED(scaled)(by_k[5], r2);
    by_k[7] = NAMED(scaled)(by_k[6], r2);
    by_k[8].x = by_k[10].y = r2;
    by_k[9].x = by_k[11].y = r2 * r2;
    if (lens->count > 12) {
        NAMED(tilt_slopes)(NAMED(tilt_of)(lens), NAMED(distort)(&plane, ideal), m, slopes);
    }
}

OSW_INLINE RIM NAMED(pinhole_rim)(const LENS *lens, REAL angle) {
    const PLANE plane = NAMED(pinhole_plane)(lens);
    const REAL r = SINE(angle) / COSINE(angle);
    /* A tilted sensor has a horizon of its own. */
    const NAMED(tilt) t = NAMED(tilt_of)(lens);
    const REAL slope = SQRT(t.sy * t.sy + t.cy * t.sx * t.cy * t.sx);
    const REAL drop =
        slope * (NAMED(plane_radius)(&plane, r).value + NAMED(plane_stray)(&plane, r));
    return NAMED(rim_at)(angle, r,
                         BELOW(angle + MARGIN, CONSTANT(OSW_PI / 2)) *
                             NAMED(plane_is_unfolded)(&plane, r) *
                             BELOW(drop, (SCALAR)0.99 * t.cx * t.cy));
}
#endif
