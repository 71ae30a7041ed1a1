/* Vectors, row-major rotations and poses on the host. No output may overlap an input. */
#ifndef OSW_GEOMETRY_POSE_H
#define OSW_GEOMETRY_POSE_H

#include "geometry/scalar.h"

#include <omnisweep/rig.h>

static inline double osw_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double osw_length(const double a[3]) { return sqrt(osw_dot(a, a)); }

static inline void osw_subtract(const double a[3], const double b[3], double out[3]) {
    for (int i = 0; i < 3; i++) {
        out[i] = a[i] - b[i];
    }
}

static inline void osw_cross(const double a[3], const double b[3], double out[3]) {
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
}

/* Returns the length it had. The zero vector stays. */
static inline double osw_normalise(double a[3]) {
    const double length = osw_length(a);
    for (int i = 0; i < 3 && length > 0; i++) {
        a[i] /= length;
    }
    return length;
}

static inline void osw_rotate(const double rotation[9], const double a[3], double out[3]) {
    for (size_t i = 0; i < 3; i++) {
        out[i] = osw_dot(rotation + 3 * i, a);
    }
}

static inline void osw_rotate_back(const double rotation[9], const double a[3], double out[3]) {
    for (int i = 0; i < 3; i++) {
        out[i] = rotation[i] * a[0] + rotation[3 + i] * a[1] + rotation[6 + i] * a[2];
    }
}

static inline double osw_pose_distance(const osw_pose *a, const osw_pose *b) {
    double offset[3];
    osw_subtract(a->position, b->position, offset);
    return osw_length(offset);
}

/* Some unit vector at right angles to a unit one. */
static inline void osw_perpendicular(const double a[3], double out[3]) {
    const double other[3] = {fabs(a[0]) < 0.5, fabs(a[0]) >= 0.5, 0};
    osw_cross(a, other, out);
    osw_normalise(out);
}

/* Where `pose` stands in the frame of `frame`. */
static inline osw_pose osw_pose_relative(const osw_pose *pose, const osw_pose *frame) {
    osw_pose relative;
    double offset[3];
    osw_subtract(pose->position, frame->position, offset);
    osw_rotate_back(frame->rotation, offset, relative.position);
    for (int i = 0; i < 9; i++) {
        const double *row = frame->rotation + i / 3;
        const double *column = pose->rotation + i % 3;
        relative.rotation[i] = row[0] * column[0] + row[3] * column[3] + row[6] * column[6];
    }
    return relative;
}

#endif
