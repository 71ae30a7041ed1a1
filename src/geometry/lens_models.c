/* Each model's domain, inverse and Jacobian, and the table of them. */
#include "geometry/lens_models.h"

#include "geometry/pose.h"

/* Single precision cannot tell rays apart any nearer to a projection's singularity. */
#define SINGULARITY_MARGIN (0.1 * OSW_PI / 180)
#define WIDEST_FORWARD_ANGLE (OSW_PI / 2 - SINGULARITY_MARGIN)
#define WIDEST_ANGLE (OSW_PI - SINGULARITY_MARGIN)

/* Newton's method squares its error, so a relative step this small leaves only rounding. */
#define LAST_STEP 1e-8

typedef struct curve_point {
    double value;
    double slope;
} curve_point;

typedef curve_point radial_curve(const double *k, double x);

/* The angle up to which `holds` is true without a break. */
static double first_failure(bool (*holds)(const double *k, double angle), const double *k,
                            double widest) {
    enum { SAMPLES = 4096, HALVINGS = 24 };
    int sample = 1;
    while (sample <= SAMPLES && holds(k, widest * sample / SAMPLES)) {
        sample++;
    }
    if (sample > SAMPLES) {
        return widest;
    }
    double good = widest * (sample - 1) / SAMPLES;
    double bad = widest * sample / SAMPLES;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (good + bad) / 2;
        *(holds(k, middle) ? &good : &bad) = middle;
    }
    return good;
}

/* Where a curve that rises from the origin with slope 1 reaches `target`, which it does before
 * `limit`. Bisection takes over whenever Newton's method strays or crawls. */
static inline double invert_curve(radial_curve *curve, const double *k, double target,
                                  double limit) {
    double low = 0;
    double high = limit;
    double x = target < limit ? target : limit / 2;
    double last_step = 2 * limit;
    for (int i = 0; i < 100; i++) {
        const curve_point at = curve(k, x);
        double step = (target - at.value) / at.slope;
        if (fabs(step) <= LAST_STEP * x && fabs(target - at.value) <= LAST_STEP * target) {
            return x + step;
        }
        *(at.value < target ? &low : &high) = x;
        if (!(x + step > low && x + step < high && 2 * fabs(step) < fabs(last_step))) {
            step = (low + high) / 2 - x;
        }
        x += step;
        last_step = step;
    }
    return x;
}

/* Pinhole. k is k1 k2 p1 p2 k3 k4 k5 k6, and distortion acts on the plane z = 1. */

static double pinhole_divisor(const double *k, double r2) {
    return 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]));
}

/* The radial factor and its derivative by r². */
static inline curve_point pinhole_factor(const double *k, double r2) {
    const double reciprocal = 1 / pinhole_divisor(k, r2);
    const double factor = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) * reciprocal;
    const double above = k[0] + r2 * (2 * k[1] + 3 * r2 * k[4]);
    const double below = k[5] + r2 * (2 * k[6] + 3 * r2 * k[7]);
    return (curve_point){factor, (above - factor * below) * reciprocal};
}

static inline curve_point pinhole_curve(const double *k, double r) {
    const curve_point factor = pinhole_factor(k, r * r);
    return (curve_point){r * factor.value, factor.value + 2 * r * r * factor.slope};
}

/* The distortion's derivative, which is symmetric. */
typedef struct plane_slopes {
    double xx, xy, yy;
} plane_slopes;

static inline plane_slopes pinhole_slopes(const double *k, double a, double b) {
    const curve_point factor = pinhole_factor(k, a * a + b * b);
    return (plane_slopes){
        .xx = factor.value + 2 * a * a * factor.slope + 2 * k[2] * b + 6 * k[3] * a,
        .xy = 2 * (a * b * factor.slope + k[2] * a + k[3] * b),
        .yy = factor.value + 2 * b * b * factor.slope + 6 * k[2] * b + 2 * k[3] * a};
}

/* A map whose derivative is positive definite on a disc is one-to-one there. Round a circle the
 * determinant is a parabola in the cosine of the angle from (p2, p1). */
static bool pinhole_is_unfolded(const double *k, double angle) {
    const double r = tan(angle);
    const double across = pinhole_factor(k, r * r).value;
    const double along = pinhole_curve(k, r).slope;
    if (!(pinhole_divisor(k, r * r) > 0 && across > 0 && along > 0)) {
        return false;
    }
    const double skew = r * hypot(k[2], k[3]);
    const double worst = -fmin(skew, (along + 3 * across) / 16);
    return (along + 6 * worst) * (across + 2 * worst) > 4 * (skew * skew - worst * worst);
}

static double pinhole_max_angle(const double *k) {
    return first_failure(pinhole_is_unfolded, k, WIDEST_FORWARD_ANGLE);
}

/* The squared length of what distorting `plane` leaves to reach `m`. */
static inline double pinhole_miss(const osw_lens *lens, const double m[2], const double plane[2],
                                  double miss[2]) {
    osw_pinhole_d(lens, plane[0], plane[1], 1, &miss[0], &miss[1]);
    miss[0] = m[0] - miss[0];
    miss[1] = m[1] - miss[1];
    return miss[0] * miss[0] + miss[1] * miss[1];
}

/* Newton's method in the plane, with each step halved until it stays in the disc and gains. */
static bool pinhole_refine(const osw_lens *lens, const double m[2], double limit, double plane[2]) {
    const double tolerance = LAST_STEP * LAST_STEP * (m[0] * m[0] + m[1] * m[1]);
    double miss[2];
    double error = pinhole_miss(lens, m, plane, miss);
    for (int i = 0; i < 40; i++) {
        const plane_slopes slopes = pinhole_slopes(lens->k, plane[0], plane[1]);
        const double reciprocal = 1 / (slopes.xx * slopes.yy - slopes.xy * slopes.xy);
        const double from[2] = {plane[0], plane[1]};
        double step[2] = {(slopes.yy * miss[0] - slopes.xy * miss[1]) * reciprocal,
                          (slopes.xx * miss[1] - slopes.xy * miss[0]) * reciprocal};
        const double before = error;
        for (int halvings = 0;; halvings++) {
            plane[0] = from[0] + step[0];
            plane[1] = from[1] + step[1];
            if (before <= tolerance) {
                return true;
            }
            if (plane[0] * plane[0] + plane[1] * plane[1] < limit * limit) {
                error = pinhole_miss(lens, m, plane, miss);
                if (error < before) {
                    break;
                }
            }
            if (halvings == 12) {
                return false;
            }
            step[0] /= 2;
            step[1] /= 2;
        }
    }
    return false;
}

static bool pinhole_undistort(const osw_lens *lens, const double m[2], double plane[2]) {
    const double *k = lens->k;
    const double radius = sqrt(m[0] * m[0] + m[1] * m[1]);
    const double limit = sqrt(1 / (lens->min_cosine * lens->min_cosine) - 1);
    const double reach = pinhole_curve(k, limit).value;
    const double tangential_reach = 3 * (fabs(k[2]) + fabs(k[3])) * limit * limit;
    if (!(radius < reach + tangential_reach)) {
        return false;
    }
    /* Mild distortion is nearly undone by one division, which saves the search along the radius. */
    const double factor = pinhole_factor(k, radius * radius).value;
    if (tangential_reach > 0 && fabs(factor - 1) < 0.25 && radius < 0.9 * limit * factor) {
        plane[0] = m[0] / factor;
        plane[1] = m[1] / factor;
        if (pinhole_refine(lens, m, limit, plane)) {
            return true;
        }
    }
    double r = radius < reach ? invert_curve(pinhole_curve, k, radius, limit) : limit;
    if (tangential_reach > 0 && r > 0.95 * limit) {
        r = 0.95 * limit; /* the derivative is singular on the rim */
    }
    const double scale = radius > 0 ? r / radius : 1;
    plane[0] = m[0] * scale;
    plane[1] = m[1] * scale;
    return tangential_reach == 0 || pinhole_refine(lens, m, limit, plane);
}

static bool pinhole_unproject(const osw_lens *lens, const double m[2], double ray[3]) {
    bool distorted = false;
    for (int i = 0; i < OSW_LENS_COEFFICIENTS; i++) {
        distorted |= lens->k[i] != 0;
    }
    double plane[2] = {m[0], m[1]};
    if (distorted && !pinhole_undistort(lens, m, plane)) {
        return false;
    }
    ray[2] = 1 / sqrt(plane[0] * plane[0] + plane[1] * plane[1] + 1);
    ray[0] = plane[0] * ray[2];
    ray[1] = plane[1] * ray[2];
    return true;
}

static void pinhole_jacobian(const double *k, const double point[3], double jacobian[6]) {
    const double reciprocal = 1 / point[2];
    const double a = point[0] * reciprocal;
    const double b = point[1] * reciprocal;
    const plane_slopes slopes = pinhole_slopes(k, a, b);
    jacobian[0] = slopes.xx * reciprocal;
    jacobian[1] = slopes.xy * reciprocal;
    jacobian[2] = -(slopes.xx * a + slopes.xy * b) * reciprocal;
    jacobian[3] = slopes.xy * reciprocal;
    jacobian[4] = slopes.yy * reciprocal;
    jacobian[5] = -(slopes.xy * a + slopes.yy * b) * reciprocal;
}

/* Kannala–Brandt: the radius is an odd polynomial in the angle from the axis. */

static inline curve_point kannala_brandt_curve(const double *k, double theta) {
    const double t2 = theta * theta;
    return (curve_point){theta * (1 + t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3])))),
                         1 + t2 * (3 * k[0] + t2 * (5 * k[1] + t2 * (7 * k[2] + t2 * 9 * k[3])))};
}

static bool kannala_brandt_is_rising(const double *k, double angle) {
    return kannala_brandt_curve(k, angle).slope > 0;
}

static double kannala_brandt_max_angle(const double *k) {
    return first_failure(kannala_brandt_is_rising, k, WIDEST_ANGLE);
}

static bool kannala_brandt_unproject(const osw_lens *lens, const double m[2], double ray[3]) {
    const double radius = sqrt(m[0] * m[0] + m[1] * m[1]);
    if (!(radius < kannala_brandt_curve(lens->k, lens->max_angle).value)) {
        return false;
    }
    const double theta = invert_curve(kannala_brandt_curve, lens->k, radius, lens->max_angle);
    const double sine = sin(theta);
    ray[2] = cos(theta);
    const double scale = radius > 0 ? sine / radius : 0;
    ray[0] = m[0] * scale;
    ray[1] = m[1] * scale;
    return true;
}

static void kannala_brandt_jacobian(const double *k, const double point[3], double jacobian[6]) {
    const double radius = sqrt(point[0] * point[0] + point[1] * point[1]);
    const double length2 = osw_dot(point, point);
    const curve_point at = kannala_brandt_curve(k, atan2(radius, point[2]));
    /* On the axis `along` equals `across`, so any direction serves. */
    const double c = radius > 0 ? point[0] / radius : 1;
    const double s = radius > 0 ? point[1] / radius : 0;
    const double along = at.slope * point[2] / length2;
    const double across = radius > 0 ? at.value / radius : along;
    const double by_z = -at.slope * radius / length2;
    jacobian[0] = along * c * c + across * s * s;
    jacobian[1] = (along - across) * c * s;
    jacobian[2] = by_z * c;
    jacobian[3] = jacobian[1];
    jacobian[4] = along * s * s + across * c * c;
    jacobian[5] = by_z * s;
}

/* Double sphere. k is xi, alpha: the unit sphere is seen from xi behind its centre, through a
 * unified camera with that alpha. */

static const char *double_sphere_fault(const double *k) {
    if (k[0] <= -1 || k[0] > 10) {
        return "xi must be above -1 and at most 10";
    }
    return k[1] < 0 || k[1] > 1 ? "alpha must be between 0 and 1" : NULL;
}

/* The unified camera's limit, carried back to the first sphere. The bound published with the model
 * is exact only for xi = 0. */
static double double_sphere_max_angle(const double *k) {
    const double xi = k[0];
    const double alpha = k[1];
    if (xi >= 1) {
        return fmin(acos(-1 / xi), WIDEST_ANGLE); /* the sphere's outline, seen from outside */
    }
    const double cosine = alpha > 0.5 ? (alpha - 1) / alpha : alpha / (alpha - 1);
    const double reach = xi * cosine + sqrt(1 - xi * xi * (1 - cosine * cosine));
    const double angle = acos(fmax(reach * cosine - xi, -1));
    return alpha > 0.5 ? fmin(angle, WIDEST_ANGLE) : angle - SINGULARITY_MARGIN;
}

static bool double_sphere_unproject(const osw_lens *lens, const double m[2], double ray[3]) {
    const double xi = lens->k[0];
    const double alpha = lens->k[1];
    const double r2 = m[0] * m[0] + m[1] * m[1];
    const double second = 1 - (2 * alpha - 1) * r2;
    if (!(second > 0)) {
        return false;
    }
    const double z = (1 - alpha * alpha * r2) / (alpha * sqrt(second) + 1 - alpha);
    const double first = z * z + (1 - xi * xi) * r2;
    if (!(first > 0)) {
        return false;
    }
    const double reach = (z * xi + sqrt(first)) / (z * z + r2);
    ray[0] = reach * m[0];
    ray[1] = reach * m[1];
    ray[2] = reach * z - xi;
    return reach > 0;
}

static void double_sphere_jacobian(const double *k, const double point[3], double jacobian[6]) {
    const double xi = k[0];
    const double alpha = k[1];
    const double length = osw_length(point);
    const double shifted = xi * length + point[2];
    const double second = sqrt(point[0] * point[0] + point[1] * point[1] + shifted * shifted);
    const double scale = 1 / (alpha * second + (1 - alpha) * shifted);
    const double by_shifted = alpha * shifted / second + 1 - alpha;
    for (int i = 0; i < 3; i++) {
        const double divisor_slope =
            by_shifted * xi * point[i] / length + (i < 2 ? alpha * point[i] / second : by_shifted);
        jacobian[i] = scale * ((i == 0) - point[0] * scale * divisor_slope);
        jacobian[3 + i] = scale * ((i == 1) - point[1] * scale * divisor_slope);
    }
}

#define COUNT(n) (UINT64_C(1) << (n))

static const osw_lens_methods models[] = {
    [OSW_LENS_PINHOLE] =
        {
            .name = "pinhole",
            .parameter_counts = COUNT(4) | COUNT(8) | COUNT(9) | COUNT(12),
            .parameter_list = "4, 8, 9 or 12 (fx fy cx cy, k1 k2 p1 p2, k3, k4 k5 k6)",
            .max_angle = pinhole_max_angle,
            .unproject = pinhole_unproject,
            .jacobian = pinhole_jacobian,
        },
    [OSW_LENS_KANNALA_BRANDT] =
        {
            .name = "Kannala-Brandt",
            .parameter_counts = COUNT(8),
            .parameter_list = "8 (fx fy cx cy k1 k2 k3 k4)",
            .max_angle = kannala_brandt_max_angle,
            .unproject = kannala_brandt_unproject,
            .jacobian = kannala_brandt_jacobian,
        },
    [OSW_LENS_DOUBLE_SPHERE] =
        {
            .name = "double sphere",
            .parameter_counts = COUNT(6),
            .parameter_list = "6 (fx fy cx cy xi alpha)",
            .fault = double_sphere_fault,
            .max_angle = double_sphere_max_angle,
            .unproject = double_sphere_unproject,
            .jacobian = double_sphere_jacobian,
        },
};

const osw_lens_methods *osw_lens_methods_of(osw_lens_model model) {
    return (size_t)model < sizeof models / sizeof *models ? &models[model] : NULL;
}
