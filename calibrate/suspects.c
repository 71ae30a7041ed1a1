#include "calibrate/suspects.h"

#include "base/error.h"
#include "calibrate/contest.h"
#include "geometry/pose.h"

#include <string.h>

static const osw_search ON_THE_LINE = {.corners = 150, .pixels = 3};

/* A merely turned camera still matches in this search, and a suspect must do nearly as well. */
static const osw_search NEAR_THE_LINE = {.corners = 150, .angle = 4 * OSW_DEGREE, .pixels = 3};

/* A camera matches poorly below this share of the corners that it tried. */
static const double POOR_SHARE = 0.15;

typedef uint32_t camera_set;

static camera_set only(int32_t camera) { return UINT32_C(1) << camera; }

typedef struct tally {
    int32_t matches[OSW_CAMERAS][OSW_CAMERAS];
    int32_t tried[OSW_CAMERAS][OSW_CAMERAS];
} tally;

typedef struct trial {
    osw_arena *arena; /* keeps the first failure, after which nothing matches */
    const osw_rig *rig;
    int32_t count;
    osw_eye *eyes;
    tally on_the_line;
    osw_diagnosis *diagnosis;
} trial;

static const char *name_of(const trial *t, int32_t camera) {
    return t->rig->cameras[camera].camera.name;
}
static camera_set everyone(const trial *t) { return UINT32_MAX >> (32 - t->count); }

/* Recounts the pairs that have a camera in the set. */
static void count_matches(const trial *t, const osw_eye *eyes, camera_set changed,
                          osw_search search, tally *counts) {
    osw_pairing pairings[OSW_MAX_PAIRS];
    int32_t count = 0;
    for (int32_t a = 0; a < t->count; a++) {
        for (int32_t b = a + 1; b < t->count; b++) {
            if ((changed & (only(a) | only(b))) != 0) {
                pairings[count++] = (osw_pairing){.cameras = {a, b}};
            }
        }
    }
    if (t->arena->status == OSW_OK) {
        t->arena->status =
            osw_match_pairs(t->arena->context, eyes, search, pairings, count, t->arena->error);
    }
    for (const osw_pairing *pair = pairings; pair < pairings + count; pair++) {
        counts->matches[pair->cameras[0]][pair->cameras[1]] = pair->count;
        counts->tried[pair->cameras[0]][pair->cameras[1]] = pair->tried;
    }
}

static int32_t sum_over(const trial *t, const int32_t table[OSW_CAMERAS][OSW_CAMERAS],
                        camera_set cameras) {
    int32_t sum = 0;
    for (int32_t a = 0; a < t->count; a++) {
        for (int32_t b = a + 1; b < t->count; b++) {
            sum += (cameras & (only(a) | only(b))) != 0 ? table[a][b] : 0;
        }
    }
    return sum;
}

static void recount(trial *t, camera_set changed) {
    count_matches(t, t->eyes, changed, ON_THE_LINE, &t->on_the_line);
}

static camera_set poor_cameras(const trial *t) {
    double shares[OSW_CAMERAS];
    double best = 0;
    for (int32_t i = 0; i < t->count; i++) {
        shares[i] = sum_over(t, t->on_the_line.matches, only(i)) /
                    (sum_over(t, t->on_the_line.tried, only(i)) + 10.0);
        best = fmax(best, shares[i]);
    }
    camera_set poor = 0;
    for (int32_t i = 0; i < t->count; i++) {
        poor |= shares[i] < fmax(POOR_SHARE, 0.5 * best) ? only(i) : 0;
    }
    return poor;
}

/* A calibration in which the cameras of `changed` differ. */
typedef struct suspect {
    osw_eye eyes[OSW_CAMERAS];
    camera_set changed;
    int32_t gain; /* in matches */
} suspect;

static suspect begin_suspect(const trial *t, camera_set changed) {
    suspect s = {.changed = changed};
    memcpy(s.eyes, t->eyes, t->count * sizeof *s.eyes);
    return s;
}

/* Makes it the `best` if it is convincing, and gains more. */
static bool try_suspect(const trial *t, suspect *s, suspect *best) {
    tally counts;
    count_matches(t, s->eyes, s->changed, ON_THE_LINE, &counts);
    const tally *found = &counts;
    const int32_t after = sum_over(t, found->matches, s->changed);
    const int32_t before = sum_over(t, t->on_the_line.matches, s->changed);
    s->gain = after - before;
    if (s->gain <= best->gain || after < 1.6 * before + 15 ||
        after < 0.08 * sum_over(t, found->tried, s->changed)) {
        return false;
    }
    count_matches(t, t->eyes, s->changed, NEAR_THE_LINE, &counts);
    if (after < 0.8 * sum_over(t, found->matches, s->changed)) {
        return false;
    }
    *best = *s;
    return true;
}

static void convict(trial *t, const suspect *s) {
    memcpy(t->eyes, s->eyes, t->count * sizeof *s->eyes);
    recount(t, s->changed);
}

static void scale_lens(osw_lens *lens, double factor) {
    *lens = osw_lens_resampled(lens, 0.5 / factor - 0.5, 0.5 / factor - 0.5, 1 / factor);
}

/* The ways in which an image may have come by another size than its calibration's. */
enum { SCALED, MISLABELLED, CROPPED, SCALED_AND_CROPPED, SIZE_STORIES };

static osw_lens lens_by_story(const osw_rig_camera *calibrated, const osw_camera *now, int story) {
    osw_lens lens = calibrated->lens;
    const double factor = story == SCALED_AND_CROPPED
                              ? fmax((double)now->width / calibrated->camera.width,
                                     (double)now->height / calibrated->camera.height)
                              : 1;
    if (story != MISLABELLED) {
        scale_lens(&lens, factor);
        lens.cx += (now->width - factor * calibrated->camera.width) / 2;
        lens.cy += (now->height - factor * calibrated->camera.height) / 2;
    }
    return lens;
}

static void try_stated_sizes(trial *t, const osw_rig *calibrated) {
    static const char *const remedies[SIZE_STORIES] = {
        "Use images of that size, or calibrate at this one. Stitching can scale a lens only to "
        "images that were resized and kept their shape.",
        "The lens fits the images as it is, so correct the size in the calibration.",
        "The images were cropped about their middle: use whole ones, or move the principal point "
        "and correct the size.",
        "The images were resized and cropped about their middle: use whole ones, or calibrate at "
        "this size."};
    camera_set resized = 0;
    for (int32_t i = 0; i < t->count; i++) {
        const osw_camera *was = &calibrated->cameras[i].camera;
        const osw_camera *now = &t->rig->cameras[i].camera;
        resized |= was->width > 0 && (was->width != now->width || was->height != now->height)
                       ? only(i)
                       : 0;
    }
    suspect best = {.gain = 0};
    int likeliest = SCALED;
    for (int story = MISLABELLED; story < SIZE_STORIES && resized != 0; story++) {
        suspect s = begin_suspect(t, resized);
        for (int32_t i = 0; i < t->count; i++) {
            if ((resized & only(i)) != 0) {
                s.eyes[i].lens =
                    lens_by_story(&calibrated->cameras[i], &t->rig->cameras[i].camera, story);
            }
        }
        likeliest = try_suspect(t, &s, &best) ? story : likeliest;
    }
    for (int32_t i = 0; i < t->count; i++) {
        const osw_camera *was = &calibrated->cameras[i].camera;
        const osw_camera *now = &t->rig->cameras[i].camera;
        if ((resized & only(i)) != 0) {
            osw_find(t->diagnosis, "size", i,
                     "Camera %s was calibrated at %dx%d, but its images are %dx%d. %s", now->name,
                     was->width, was->height, now->width, now->height, remedies[likeliest]);
        }
    }
    if (best.gain > 0) {
        convict(t, &best);
    }
}

/* A lens for images of another size has its principal point that far from the middle. Returns the
 * factor that would put it back, rounded to a likely one, or 1. */
static double suspected_scale(const osw_lens *lens, const osw_camera *camera) {
    const double across = camera->width / (2 * lens->cx + 1);
    const double down = camera->height / (2 * lens->cy + 1);
    const double factor = sqrt(across * down);
    if (!(across > 0 && fabs(log(across / down)) < 0.1 && fabs(log(factor)) > 0.08)) {
        return 1;
    }
    for (int below = 1; below <= 5; below++) {
        const double above = round(factor * below);
        if (fabs(above / below / factor - 1) < 0.04) {
            return above / below;
        }
    }
    return factor;
}

static void try_unstated_sizes(trial *t) {
    double factors[OSW_CAMERAS];
    suspect s = begin_suspect(t, 0);
    for (int32_t i = 0; i < t->count; i++) {
        factors[i] = suspected_scale(&t->eyes[i].lens, &t->rig->cameras[i].camera);
        s.changed |= factors[i] != 1 ? only(i) : 0;
        scale_lens(&s.eyes[i].lens, factors[i]);
    }
    suspect best = {.gain = 0};
    const bool convicted = s.changed != 0 && try_suspect(t, &s, &best);
    for (int32_t i = 0; i < t->count; i++) {
        /* Parallel cameras match whatever their common scale, so there the middle alone must tell.
         */
        const osw_camera *camera = &t->rig->cameras[i].camera;
        if (factors[i] != 1 && (convicted || fabs(log(factors[i])) > log(1.3))) {
            osw_find(t->diagnosis, "size", i,
                     "Camera %s's lens %s for images of about %.0fx%.0f, not %dx%d. Put the size "
                     "that it was calibrated at into the calibration, or pass it as --size.",
                     camera->name, convicted ? "is" : "seems to be", camera->width / factors[i],
                     camera->height / factors[i], camera->width, camera->height);
        }
    }
    if (convicted) {
        convict(t, &best);
    }
}

/* Ways in which a pose is read the wrong way round. */
enum { WHOLE_POSE, ROTATION_ALONE, POSITION_ALONE, INVERSIONS };

static suspect inverted(const trial *t, camera_set cameras, int way) {
    const osw_pose identity = {{0, 0, 0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    suspect s = begin_suspect(t, cameras);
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
        *pose = (cameras & only(i)) != 0 ? inverse : *pose;
    }
    return s;
}

typedef struct verdict {
    suspect best;
    int inversion; /* or -1 for a swap */
    int32_t first; /* the camera, or -1 for all */
    int32_t second;
} verdict;

/* The fit finds such a change, and more surely: along the epipolar lines, many a wrong turn matches
 * as well as the truth. */
static bool is_mere_turn(const trial *t, const suspect *s) {
    bool mere = true;
    for (int32_t i = 0; i < t->count; i++) {
        const osw_pose change = osw_pose_relative(&s->eyes[i].pose, &t->eyes[i].pose);
        const double *turn = change.rotation;
        mere &= turn[0] + turn[4] + turn[8] > 1 + 2 * cos(15 * OSW_DEGREE) &&
                osw_length(change.position) <= 0.3 * osw_nearest_neighbour(t->eyes, t->count, i);
    }
    return mere;
}

static void try_inversions(const trial *t, camera_set poor, verdict *v) {
    for (int32_t camera = -1; camera < t->count; camera++) {
        const bool worth_trying = camera < 0 || (poor & only(camera)) != 0;
        for (int way = 0; way < (camera < 0 ? INVERSIONS : 1) && worth_trying; way++) {
            suspect s = inverted(t, camera < 0 ? everyone(t) : only(camera), way);
            if ((way == ROTATION_ALONE || t->count == 2) && is_mere_turn(t, &s)) {
                continue;
            }
            /* The commonest mistake comes first, and another must be clearly likelier. */
            suspect bar = {.gain = v->best.gain * 11 / 10};
            if (try_suspect(t, &s, &bar)) {
                *v = (verdict){s, way, camera, -1};
            }
        }
    }
}

static bool are_swappable(const trial *t, int32_t a, int32_t b) {
    const osw_image *images[2] = {t->eyes[a].view->image, t->eyes[b].view->image};
    return images[0]->width == images[1]->width && images[0]->height == images[1]->height;
}

static suspect swapped(const trial *t, int32_t a, int32_t b) {
    suspect s = begin_suspect(t, only(a) | only(b));
    s.eyes[a].view = t->eyes[b].view;
    s.eyes[b].view = t->eyes[a].view;
    return s;
}

static void try_swaps(const trial *t, camera_set poor, verdict *v) {
    for (int32_t a = 0; a < t->count; a++) {
        for (int32_t b = a + 1; b < t->count && (poor & only(a)) != 0; b++) {
            if ((poor & only(b)) == 0 || !are_swappable(t, a, b)) {
                continue;
            }
            suspect s = swapped(t, a, b);
            /* A like pair's swap cannot be told from its inversion, and is the commoner mistake. */
            suspect bar = {.gain = v->inversion >= 0 && t->count == 2 ? v->best.gain * 9 / 10
                                                                      : v->best.gain};
            if (try_suspect(t, &s, &bar)) {
                *v = (verdict){s, -1, a, b};
            }
        }
    }
}

/* Counting misjudges a pair. Toe-in puts far points beyond infinity, as a reversed baseline does,
 * and back-to-back lenses match nearly as well swapped. The errors that a fit leaves can tell. */
static void review_pair(const trial *t, verdict *v) {
    const bool face_apart = osw_pose_relative(&t->eyes[1].pose, &t->eyes[0].pose).rotation[8] < 0;
    if (v->best.gain > 0) {
        v->best.gain = osw_pair_fits_far_better(t->arena, t->eyes, v->best.eyes) ? 0 : v->best.gain;
    } else if (are_swappable(t, 0, 1) && face_apart) {
        *v = (verdict){swapped(t, 0, 1), -1, 0, 1};
        v->best.gain = osw_pair_fits_far_better(t->arena, v->best.eyes, t->eyes);
    }
}

static void report_inversion(const trial *t, const verdict *v) {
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
                 name_of(t, v->first));
    }
}

static void report_order(const trial *t, const osw_view *const *views) {
    for (int32_t given = 0; given < t->count; given++) {
        for (int32_t owner = 0; owner < t->count; owner++) {
            if (owner != given && t->eyes[owner].view == views[given]) {
                const bool mutual = t->eyes[given].view == views[owner];
                osw_find(
                    t->diagnosis, "order", given,
                    "The image given for camera %s is camera %s's. %s%s", name_of(t, given),
                    name_of(t, owner),
                    mutual ? "Swap their folders, or their places in the calibration."
                           : "Put the images in the calibration's order.",
                    t->count == 2
                        ? " In a pair, a pose that goes from the rig to the camera looks the same."
                        : "");
            }
        }
    }
}

osw_status osw_try_suspects(osw_arena *arena, const osw_rig *rig, const osw_rig *calibrated,
                            osw_eye *eyes, osw_diagnosis *diagnosis) {
    trial t = {
        .arena = arena, .rig = rig, .count = rig->count, .eyes = eyes, .diagnosis = diagnosis};
    const osw_view *views[OSW_CAMERAS];
    for (int32_t i = 0; i < t.count; i++) {
        views[i] = eyes[i].view;
    }
    recount(&t, everyone(&t));
    if (calibrated != NULL) {
        try_stated_sizes(&t, calibrated);
    }
    if (diagnosis->info.finding_count == 0) {
        try_unstated_sizes(&t);
    }
    for (int32_t round = 0; round < t.count; round++) {
        /* A pair has no other camera to be compared with. */
        const camera_set poor = t.count == 2 ? everyone(&t) : poor_cameras(&t);
        verdict v = {.inversion = -1};
        if (poor != 0 && round == 0) {
            try_inversions(&t, poor, &v);
        }
        try_swaps(&t, poor, &v);
        if (t.count == 2 && round == 0) {
            review_pair(&t, &v);
        }
        if (v.best.gain == 0) {
            break;
        }
        if (v.inversion >= 0) {
            report_inversion(&t, &v);
        }
        convict(&t, &v.best);
    }
    report_order(&t, views);
    return arena->status;
}
