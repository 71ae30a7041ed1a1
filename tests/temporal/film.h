/* Simulated sequences, and playing them through a stitcher or a stereo plan alike. */
#ifndef OSW_TESTS_TEMPORAL_FILM_H
#define OSW_TESTS_TEMPORAL_FILM_H

#include <omnisweep/simulate.h>
#include <omnisweep/stereo.h>
#include <omnisweep/stitch.h>
#include <stdbool.h>

enum { FRAMES = 14, MOST_CAMERAS = 4 };

typedef struct script {
    bool is_pair; /* else four fisheyes */
    double noise;
    int32_t first_moving_frame; /* 0: nothing moves */
    double turn;                /* the rig's degrees a frame */
} script;

typedef struct film {
    script how;
    osw_rig *rig;
    int32_t count;
    osw_image images[FRAMES][MOST_CAMERAS];
    osw_image truths[FRAMES]; /* a panorama's distance, or a pair's depth */
} film;

film shoot_film(script how);
void free_film(film *shot);

/* Each frame's results: metres as in `truths`, confidence, and a stitch's panorama. */
typedef struct showing {
    osw_image metres[FRAMES];
    osw_image confidences[FRAMES];
    osw_image panoramas[FRAMES];
} showing;

/* One of the two is NULL. */
typedef struct player {
    osw_context *context;
    osw_stitcher *stitcher;
    osw_stereo *stereo;
} player;

player create_player(const film *shot, const char *device);
void set_temporal(const player *plan, bool on);
void free_player(player *plan);

/* From frame `first` to the end. Earlier frames' results have no data. */
showing play(const player *plan, const film *shot, int32_t first);
showing show(const film *shot, bool temporal);
void free_showing(showing *shown);
bool same_frame(const showing *a, const showing *b, int32_t frame);

#endif
