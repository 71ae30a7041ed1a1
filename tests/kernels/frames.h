/* Callers' pictures for a trial, and the cameras that took them. */
#ifndef OSW_TESTS_KERNELS_FRAMES_H
#define OSW_TESTS_KERNELS_FRAMES_H

#include "planes.h"

osw_format draw_format(trial *t);

/* Poisoned, with a random stride that is a multiple of the sample's size. */
buffer *add_picture(trial *t, const char *name, int32_t width, int32_t height, int32_t pixel_bytes,
                    osw_picture *picture);
osw_picture result_picture(trial *t, const char *name, int32_t width, int32_t height,
                           int32_t pixel_bytes);

/* The same, but now and then with no data. */
osw_picture optional_result_picture(trial *t, const char *name, osw_extent extent,
                                    int32_t pixel_bytes);
osw_picture draw_picture(trial *t, int32_t width, int32_t height, osw_format format);

/* About a quarter of it is 0. */
osw_picture draw_patchy_mask(trial *t, int32_t width, int32_t height);

/* Pictures of mixed sizes, from 2×2: without their data, and with it. */
osw_pictures draw_frame_shape(trial *t);
osw_pictures draw_frame(trial *t);

/* Some cameras lie exactly along the axes, so that rays meet the poles and the wrap. */
void draw_placements(trial *t, int32_t cameras, osw_placement *placements);

/* Any model, for a picture of this size. */
osw_lens_f draw_lens(trial *t, const osw_picture *picture);

/* Each of these fills a new table, and returns the device's pointer. */
const osw_optics *draw_optics(trial *t, const osw_pictures *frame);
const osw_health *draw_health(trial *t, int32_t cameras);
const osw_exposure *draw_exposure(trial *t, const osw_pictures *frame);

/* A panorama's sines and cosines, padded to whole vectors. */
void tabulate_angles(trial *t, int32_t count, double span, const float *tables[2]);

/* Grids within the cells' extent that cover most of each picture. */
buffer *draw_grids(trial *t, const osw_pictures *frame, osw_extent cells);

#endif
