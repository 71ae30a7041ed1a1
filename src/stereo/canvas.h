/* The range that a pair is matched over, and the rectified pixels that this takes. */
#ifndef OSW_STEREO_CANVAS_H
#define OSW_STEREO_CANVAS_H

#include "stereo/pair.h"

/* The size and place of the two rectified images. Only the first four fields hold for a pair that
 * is not resampled. */
typedef struct osw_canvas {
    int32_t width;
    int32_t height;
    int32_t coarseness; /* pixels of the full-sized pair to a side of one here */
    int32_t
        shift; /* the second image is moved right by this, so the matcher finds that much less */
    double focal[2];  /* pixels per unit of column and of row */
    double centre[2]; /* the first image's pixel of column and row 0 */
} osw_canvas;

/* Disparities that leave the views a fair overlap; with a rig, from a pixel beyond infinity. */
osw_interval osw_plausible_disparities(const osw_pair *pair);

/* For the matcher on a full-sized canvas: from infinity, or from 0 without a rig, to the nearest
 * that is plausible. */
osw_interval osw_possible_disparities(const osw_pair *pair, const osw_canvas *canvas);

/* Crops a canvas to the options' range, which is in its own pixels, and settles the options: they
 * get the first image's size and lose the rig. A rig's default range needs coarseness 1. */
osw_status osw_canvas_settle(const osw_pair *pair, int32_t coarseness, osw_stereo_options *options,
                             osw_canvas *canvas, osw_error *error);

/* The same options, for the matcher. */
osw_stereo_options osw_canvas_options(const osw_canvas *canvas, osw_stereo_options options);

#endif
