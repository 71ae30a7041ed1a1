/* How close a stitch is to the truth, with each pixel weighted by its solid angle. */
#ifndef OSW_CLI_ACCURACY_H
#define OSW_CLI_ACCURACY_H

#include "cli/console.h"

typedef struct stitch_accuracy {
    double inverse_distance_error; /* the mean, in 1/m; unknown and too near count as infinite */
    double psnr;                   /* in dB, after matching the overall brightness */
} stitch_accuracy;

/* Each folder holds distance.pfm and an 8-bit colour panorama.png, all of one size. */
osw_status measure_accuracy(const char *result_folder, const char *truth_folder,
                            stitch_accuracy *accuracy, cli_console *console);

#endif
