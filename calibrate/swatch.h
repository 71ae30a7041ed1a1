/* Small parallelograms of a view: describing, aligning and comparing them. */
#ifndef OSW_CALIBRATE_SWATCH_H
#define OSW_CALIBRATE_SWATCH_H

#include "calibrate/view.h"

/* Sample (i, j) from the middle lies at centre + i axes[0] + j axes[1], in the image's pixels, and
 * further by i² bends[0] + j² bends[1] + i j bends[2]. */
typedef struct osw_swatch {
    double centre[2];
    double axes[2][2];
    float bends[3][2];
} osw_swatch;

/* Samples with the mean 0 and the length OSW_DESCRIPTOR_LENGTH, padded with zeros. */
enum { OSW_DESCRIPTOR_SIZE = 128, OSW_DESCRIPTOR_LENGTH = 4096 };
typedef int16_t osw_descriptor[OSW_DESCRIPTOR_SIZE];

/* False for a swatch that is blank or not wholly usable. */
bool osw_describe_swatch(const osw_view *view, const osw_swatch *swatch, osw_descriptor descriptor);

/* The correlation, from -1 to 1. */
double osw_likeness(const osw_descriptor a, const osw_descriptor b);

/* Moves and shears `swatch` until it shows what `model` does. False unless it ends close by, alike
 * and firmly placed. */
bool osw_align_swatch(const osw_view *model_view, const osw_swatch *model, const osw_view *view,
                      osw_swatch *swatch);

/* The logarithm of the mean red, green and blue. False if the swatch is dark or clipped. */
bool osw_swatch_colour(const osw_view *view, const osw_swatch *swatch, double logs[3]);

#endif
