/* How close a stitch is to the truth, with each pixel weighted by its solid angle. */
#ifndef OSW_CLI_ACCURACY_H
#define OSW_CLI_ACCURACY_H

#include "cli/console.h"

typedef struct stitch_accuracy {
    double inverse_distance_error; /* the mean, in 1/m; unknown counts as infinite */
    double psnr;                   /* in dB, after matching the overall brightness */
} stitch_accuracy;

/* Each folder holds distance.pfm and an 8-bit colour panorama.png, all of one size. What is
 * too near is right if the truth is nearer than `near` too, and otherwise counts as that far. */
osw_status measure_accuracy(const char *result_folder, const char *truth_folder, double near,
                            stitch_accuracy *accuracy, cli_console *console);

#endif
