/* Finding the rig in a reconstruction, where each camera has a pose at every instant. */
#include "io/formats/colmap/model.h"

#include "geometry/pose.h"
#include "io/formats/poses.h"

#include <stdlib.h>

/* How far a reconstruction that knows of no rig lets its cameras stray from their places. */
static const double stray_degrees = 2;
static const double stray_share_of_baseline = 0.15;
static const double stray_share_of_travel = 0.001;

/* The typical pose is sought among this many. */
enum { CANDIDATES = 16 };

size_t osw_colmap_prefix_length(osw_colmap_track track) {
    const char *first = track.images[0].name;
    size_t length = (size_t)(osw_path_extension(first) - first);
    for (int32_t i = 1; i < track.count; i++) {
        size_t same = 0;
        while (same < length && track.images[i].name[same] == first[same]) {
            same++;
        }
        length = same;
    }
    while (length > 0 && osw_is_digit(first[length - 1])) {
        length--;
    }
    return length;
}

/* Both tracks are in order, so one pass finds the names that end alike. */
static int32_t pair_by_name(osw_colmap_track reference, osw_colmap_track track, osw_pose *poses) {
    const size_t skipped[2] = {osw_colmap_prefix_length(reference),
                               osw_colmap_prefix_length(track)};
    int32_t count = 0;
    for (int32_t i = 0, j = 0; i < reference.count && j < track.count;) {
        const int order = osw_compare_naturally(reference.images[i].name + skipped[0],
                                                track.images[j].name + skipped[1]);
        if (order == 0) {
            poses[count++] = osw_pose_relative(&track.images[j].pose, &reference.images[i].pose);
        }
        i += order <= 0;
        j += order >= 0;
    }
    return count;
}

static bool agree(const osw_pose *a, const osw_pose *b, double travel) {
    return osw_pose_angle(a, b) <= stray_degrees &&
           osw_pose_distance(a, b) <=
               stray_share_of_baseline * osw_length(a->position) + stray_share_of_travel * travel;
}

/* Rotations this close can be averaged as matrices, and then squared up. */
static int32_t average_near(const osw_pose *poses, int32_t count, const osw_pose *typical,
                            double travel, osw_pose *mean) {
    *mean = (osw_pose){0};
    int32_t agreeing = 0;
    for (int32_t i = 0; i < count; i++) {
        if (&poses[i] == typical || agree(typical, &poses[i], travel)) {
            agreeing++;
            for (int k = 0; k < 3; k++) {
                mean->position[k] += (poses[i].position[k] - mean->position[k]) / agreeing;
            }
            for (int k = 0; k < 6; k++) {
                mean->rotation[k] += poses[i].rotation[k];
            }
        }
    }
    double *rows = mean->rotation;
    osw_cross(rows, rows + 3, rows + 6);
    osw_normalise(rows);
    osw_normalise(rows + 6);
    osw_cross(rows + 6, rows, rows + 3);
    return agreeing;
}

osw_status osw_colmap_relate(osw_colmap_track reference, osw_colmap_track track, osw_pose *pose,
                             int32_t *pairs, bool *rigid, osw_error *error) {
    *pairs = 0;
    *rigid = false;
    if (reference.count == 0 || track.count == 0) {
        return OSW_OK;
    }
    osw_pose *poses = malloc((size_t)track.count * sizeof *poses);
    if (poses == NULL) {
        return OSW_NO_MEMORY(error);
    }
    int32_t count = pair_by_name(reference, track, poses);
    /* Names may be each camera's own time stamps. */
    if (count < 2 && reference.count == track.count) {
        for (count = 0; count < track.count; count++) {
            poses[count] =
                osw_pose_relative(&track.images[count].pose, &reference.images[count].pose);
        }
    }
    const double travel =
        osw_pose_distance(&reference.images[0].pose, &reference.images[reference.count / 2].pose);
    int32_t most = 0;
    for (int32_t i = 0; i < count; i += count / CANDIDATES + 1) {
        osw_pose mean;
        const int32_t agreeing = average_near(poses, count, &poses[i], travel, &mean);
        if (agreeing > most) {
            most = agreeing;
            *pose = mean;
        }
    }
    free(poses);
    *pairs = count;
    *rigid = most > 1 && 2 * most > count;
    return OSW_OK;
}
