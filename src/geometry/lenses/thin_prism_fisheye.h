/* COLMAP's thin prism fisheye: an equidistant picture is distorted as a plane. */
#ifdef LENS_FACTS
static const osw_lens_facts thin_prism_fisheye_facts = {.name = "thin_prism_fisheye",
                                                        .counts = {8},
                                                        .coefficients = {{.name = "k1"},
                                                                         {.name = "k2"},
                                                                         {.name = "p1"},
                                                                         {.name = "p2"},
                                                                         {.name = "k3"},
                                                                         {.name = "k4"},
                                                                         {.name = "sx1"},
                                                                         {.name = "sy1"}}};
#endif

OSW_INLINE PLANE NAMED(thin_prism_plane)(const LENS *lens) {
    const SCALAR *k = lens->k;
    const PLANE plane = {
        {k[0], k[1], k[4], k[5]}, {0, 0, 0}, {k[2], k[3]}, {k[6], 0, k[7], 0}, true};
    return plane;
}

OSW_INLINE POINT NAMED(thin_prism_fisheye_project)(const LENS *lens, RAY ray, REAL length) {
    (void)length;
    const PLANE plane = NAMED(thin_prism_plane)(lens);
    const REAL off_axis = NAMED(off_axis)(ray);
    return NAMED(distort)(&plane, NAMED(towards)(ray, off_axis, ANGLE(off_axis, ray.z)));
}

#ifdef LENS_INVERSES
OSW_INLINE RAY NAMED(thin_prism_fisheye_unproject)(const LENS *lens, POINT m) {
    const PLANE plane = NAMED(thin_prism_plane)(lens);
    const POINT ideal = NAMED(undistort)(&plane, m, lens->reach);
    const REAL angle = SQRT(NAMED(square)(ideal));
    return NAMED(ray_towards)(ideal, angle, angle);
}

OSW_INLINE void NAMED(thin_prism_fisheye_slopes)(const LENS *lens, RAY ray, POINT m,
                                                 SLOPES *slopes) {
    (void)m;
    const PLANE plane = NAMED(thin_prism_plane)(lens);
    const REAL angle = ANGLE(NAMED(off_axis)(ray), ray.z);
    const POINT ideal =
        NAMED(scaled)(NAMED(radial_slopes)(ray, NAMED(curve_at)(angle, ONE), slopes), angle);
    NAMED(distort_slopes)(&plane, ideal, slopes->by_ray, 3);
    NAMED(plane_first_slopes)(&plane, ideal, slopes->by_k);
    slopes->by_k[5] = NAMED(scaled)(slopes->by_k[4], angle * angle);
    slopes->by_k[6].x = slopes->by_k[7].y = angle * angle;
}

OSW_INLINE RIM NAMED(thin_prism_fisheye_rim)(const LENS *lens, REAL angle) {
    const PLANE plane = NAMED(thin_prism_plane)(lens);
    return NAMED(rim_at)(angle, angle, NAMED(plane_is_unfolded)(&plane, angle));
}
#endif
