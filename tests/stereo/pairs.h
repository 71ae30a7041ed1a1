/* Pairs for tests: patterns shifted by known amounts, and simulated scenes seen by two cameras. */
#ifndef OSW_TESTS_STEREO_PAIRS_H
#define OSW_TESTS_STEREO_PAIRS_H

#include <omnisweep/simulate.h>
#include <omnisweep/stereo.h>
#include <stdbool.h>

/* Left and top are inside, right and bottom outside. */
typedef struct region {
    int32_t left, top, right, bottom;
} region;

typedef enum pattern {
    NOISE,           /* every pixel on its own; for whole shifts */
    WAVES,           /* smooth, for any shift */
    BLACK_AND_WHITE, /* noise of the two extremes */
    STRIPES,         /* upright, of period 8 */
    BLANK,
    CLOUDS,        /* detail at every scale, as in a photograph; for any shift and offset */
    LEVEL_STRIPES, /* along the rows */
    CHEQUERS,      /* of period 22 */
    BURNT          /* far brighter than white */
} pattern;

typedef struct drawing {
    int32_t width;  /* default 160 */
    int32_t height; /* default 60 */
    int32_t channels;
    osw_type type;
    pattern pattern;
    uint32_t seed;
    double darkest;
    double brightest; /* default: the type's full scale */
    double shift;
    region card; /* of the left image: something in front, with its own shift */
    double card_shift;
    pattern card_pattern; /* default: the same */
    double noise;         /* each image's own, as a standard deviation in levels */
    double offset[3];     /* the right image's, as `vertical_offset` gives it; for CLOUDS */
} drawing;

/* The masks have no data until mask_out gives them some. */
typedef struct pair {
    osw_image images[2];
    osw_image masks[2];
    osw_rig *rig;
    osw_image distance; /* the first camera's truth, in a simulated pair */
} pair;

pair draw_pair(drawing how);

/* Gives a drawn pair parallel pinholes of focal length 400, 0.1 m apart, whose principal points lie
 * `offset` pixels apart. */
void add_parallel_rig(pair *taken, double offset);

/* Grey, with a little noise. */
pair shoot_pair(const osw_camera cameras[2], osw_scene_kind scene);

void mask_out(pair *taken, int32_t side, region unusable);

/* Makes that side's mask the rig's. */
void move_mask_to_rig(pair *taken, int32_t side);
void free_pair(pair *taken);

/* Two threads on the CPU, shared by all tests of a program. */
osw_context *usual_context(void);

#endif
