/* Images and poses that do not belong together: inverted poses, and swapped cameras. */
#include "calibrate/contest.h"
#include "calibrate/suspects.h"
#include "geometry/pose.h"

#include <string.h>

/* Ways in which a pose is read the wrong way round. */
enum { WHOLE_POSE, ROTATION_ALONE, POSITION_ALONE, INVERSIONS };

static osw_suspect inverted(const osw_trial *t, osw_camera_set cameras, int way) {
    const osw_pose identity = {{0, 0, 0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    osw_suspect s = osw_begin_suspect(t, cameras);
    for (int32_t i = 0; i < t->count; i++) {
        osw_pose *pose = &s.eyes[i].pose;
        osw_pose inverse = osw_pose_relative(&identity, pose);
        if (way == ROTATION_ALONE) {
            memcpy(inverse.position, pose->position, sizeof inverse.position);
        } else if (way == POSITION_ALONE) {
            memcpy(inverse.rotation, pose->rotation, sizeof inverse.rotation);
            osw_rotate(pose->rotation,
                       (double[]){-pose->position[0], -pose->position[1], -pose->position[2]},
                       inverse.position);
        }
        *pose = (cameras & osw_only(i)) != 0 ? inverse : *pose;
    }
    return s;
}

/* One arrangement's error over another's. */
static const double CLEARLY_CLOSER = 0.75;

typedef struct verdict {
    osw_suspect best;
    int inversion; /* or -1 for a swap */
    int32_t first; /* the camera, or -1 for all */
    int32_t second;
} verdict;

/* The fit finds such a change, and more surely: along the epipolar lines, many a wrong turn matches
 * as well as the truth. */
static bool is_mere_turn(const osw_trial *t, const osw_suspect *s) {
    bool mere = true;
    for (int32_t i = 0; i < t->count; i++) {
        const osw_pose change = osw_pose_relative(&s->eyes[i].pose, &t->eyes[i].pose);
        const double *turn = change.rotation;
        mere &= turn[0] + turn[4] + turn[8] > 1 + 2 * cos(15 * OSW_DEGREE) &&
                osw_length(change.position) <= 0.3 * osw_nearest_neighbour(t->eyes, t->count, i);
    }
    return mere;
}

static void try_inversions(const osw_trial *t, osw_camera_set poor, verdict *v) {
    for (int32_t camera = -1; camera < t->count; camera++) {
        const bool worth_trying = camera < 0 || (poor & osw_only(camera)) != 0;
        for (int way = 0; way < (camera < 0 ? INVERSIONS : 1) && worth_trying; way++) {
            osw_suspect s = inverted(t, camera < 0 ? osw_everyone(t) : osw_only(camera), way);
            if ((way == ROTATION_ALONE || t->count == 2) && is_mere_turn(t, &s)) {
                continue;
            }
            /* The commonest mistake comes first, and another must be clearly likelier. */
            osw_suspect bar = {.gain = v->best.gain * 11 / 10};
            if (osw_try_suspect(t, &s, &bar)) {
                *v = (verdict){s, way, camera, -1};
            }
        }
    }
}

static bool are_swappable(const osw_trial *t, int32_t a, int32_t b) {
    const osw_image *images[2] = {t->eyes[a].view->image, t->eyes[b].view->image};
    return images[0]->width == images[1]->width && images[0]->height == images[1]->height;
}

static osw_suspect swapped(const osw_trial *t, int32_t a, int32_t b) {
    osw_suspect s = osw_begin_suspect(t, osw_only(a) | osw_only(b));
    s.eyes[a].view = t->eyes[b].view;
    s.eyes[b].view = t->eyes[a].view;
    return s;
}

static void try_swaps(const osw_trial *t, osw_camera_set poor, verdict *v) {
    for (int32_t a = 0; a < t->count; a++) {
        for (int32_t b = a + 1; b < t->count && (poor & osw_only(a)) != 0; b++) {
            if ((poor & osw_only(b)) == 0 || !are_swappable(t, a, b)) {
                continue;
            }
            osw_suspect s = swapped(t, a, b);
            /* A like pair's swap cannot be told from its inversion, and is the commoner mistake. */
            osw_suspect bar = {.gain = v->inversion >= 0 && t->count == 2 ? v->best.gain * 9 / 10
                                                                          : v->best.gain};
            if (osw_try_suspect(t, &s, &bar)) {
                *v = (verdict){s, -1, a, b};
            }
        }
    }
}

/* In a ring of four, exchanging two opposite cameras is the same as exchanging the other two and
 * turning the ring round. Only the lenses' small differences tell which it was. If they do not, the
 * first camera is taken to be in its place, and this returns false. */
static bool review_four(const osw_trial *t, verdict *v) {
    const osw_camera_set others = osw_everyone(t) & ~v->best.changed;
    const int32_t a = __builtin_ctz(others);
    const int32_t b = __builtin_ctz(others & ~osw_only(a));
    osw_suspect s = swapped(t, a, b);
    osw_suspect bar = {.gain = v->best.gain * 8 / 10};
    if (!are_swappable(t, a, b) || !osw_try_suspect(t, &s, &bar)) {
        return true;
    }
    const double ratio = osw_arrangement_error(t->arena, s.eyes, t->count) /
                         osw_arrangement_error(t->arena, v->best.eyes, t->count);
    const bool certain = fmin(ratio, 1 / ratio) < CLEARLY_CLOSER;
    if (certain ? ratio < 1 : v->first == 0) {
        *v = (verdict){s, -1, a, b};
    }
    return certain;
}

/* Counting misjudges a pair. Toe-in puts far points beyond infinity, as a reversed baseline does,
 * and back-to-back lenses match nearly as well swapped. The errors that a fit leaves can tell. */
static void review_pair(const osw_trial *t, verdict *v) {
    const bool face_apart = osw_pose_relative(&t->eyes[1].pose, &t->eyes[0].pose).rotation[8] < 0;
    if (v->best.gain > 0) {
        v->best.gain = osw_pair_fits_far_better(t->arena, t->eyes, v->best.eyes) ? 0 : v->best.gain;
    } else if (are_swappable(t, 0, 1) && face_apart) {
        *v = (verdict){swapped(t, 0, 1), -1, 0, 1};
        v->best.gain = osw_pair_fits_far_better(t->arena, v->best.eyes, t->eyes);
    }
}

static void report_inversion(const osw_trial *t, const verdict *v) {
    static const char *const remedies[INVERSIONS] = {
        "Replace each rotation R by its transpose, and each position t by -(R transposed) t.",
        "Transpose each rotation, and keep the positions.",
        "The rotations are right, but each position is the t of the inverse: replace it by -R t."};
    if (v->first < 0) {
        osw_find(
            t->diagnosis, "inverted", t->count == 2 ? 1 : -1,
            "The poses go from the rig to the camera, but must go from the camera to the rig. %s",
            remedies[v->inversion]);
    } else {
        osw_find(t->diagnosis, "inverted", v->first,
                 "Camera %s's pose goes from the rig to the camera, but must go from the camera to "
                 "the rig. Replace its rotation R by the transpose, and its position t by -(R "
                 "transposed) t.",
                 osw_name_of(t->rig, v->first));
    }
}

static void report_order(const osw_trial *t, const osw_view *const *views, bool certain) {
    const char *caveat =
        t->count == 2 ? " In a pair, a pose that goes from the rig to the camera looks the same."
        : certain     ? ""
                      : " In so even a ring, a swap of the other two looks the same.";
    for (int32_t given = 0; given < t->count; given++) {
        for (int32_t owner = 0; owner < t->count; owner++) {
            if (owner != given && t->eyes[owner].view == views[given]) {
                const bool mutual = t->eyes[given].view == views[owner];
                osw_find(t->diagnosis, "order", given,
                         "The image given for camera %s is camera %s's. %s%s",
                         osw_name_of(t->rig, given), osw_name_of(t->rig, owner),
                         mutual ? "Swap their folders, or their places in the calibration."
                                : "Put the images in the calibration's order.",
                         caveat);
            }
        }
    }
}

void osw_try_poses(osw_trial *t) {
    const osw_view *views[OSW_CAMERAS];
    for (int32_t i = 0; i < t->count; i++) {
        views[i] = t->eyes[i].view;
    }
    bool certain = true;
    for (int32_t round = 0; round < t->count; round++) {
        /* A pair has no other camera to be compared with. */
        const osw_camera_set poor = t->count == 2 ? osw_everyone(t) : osw_poor_cameras(t);
        verdict v = {.inversion = -1};
        if (poor != 0 && round == 0) {
            try_inversions(t, poor, &v);
        }
        try_swaps(t, poor, &v);
        if (t->count == 2 && round == 0) {
            review_pair(t, &v);
        }
        if (t->count == 4 && v.best.gain > 0 && v.inversion < 0) {
            certain &= review_four(t, &v);
        }
        if (v.best.gain == 0) {
            break;
        }
        if (v.inversion >= 0) {
            report_inversion(t, &v);
        }
        osw_convict(t, &v.best);
    }
    report_order(t, views, certain);
}
