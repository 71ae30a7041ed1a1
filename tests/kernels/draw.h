/* A trial's random numbers. Each draw advances its state, so put one at most among the arguments of
 * a call: a seed then means the same to every compiler. */
#ifndef OSW_TESTS_KERNELS_DRAW_H
#define OSW_TESTS_KERNELS_DRAW_H

#include "trial.h"

/* Ranges include both ends. */
int32_t draw(trial *t, int32_t low, int32_t high);
float draw_real(trial *t, double low, double high);

/* A realistic trial takes `usual`. Any other often takes an end of the range. */
int32_t draw_setting(trial *t, int32_t low, int32_t high, int32_t usual);

/* For special cases: true once in so many times, and never in a realistic trial. */
bool one_in(trial *t, int32_t times);

/* Mostly a few, and now and then up to the limit. */
int32_t draw_camera_count(trial *t);
int32_t draw_steps(trial *t);

/* Values over planes, in slanted patches: flat ones, slopes, noise, and both extremes. Kernels take
 * other branches on an outline than inside a patch, and plain noise is all outline. */
typedef struct terrain {
    uint64_t key;
    int32_t side; /* of a patch */
} terrain;

terrain draw_terrain(trial *t);

/* From 0 to `top`. */
int32_t terrain_at(terrain ground, int32_t x, int32_t y, int32_t layer, int32_t top);

/* From 0 to count - 1, and the same all over a patch. */
int32_t patch_kind(terrain ground, int32_t x, int32_t y, int32_t layer, int32_t count);

#endif
