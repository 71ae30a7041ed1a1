/* Frames whose names are the times at which they were taken. */
#ifndef OSW_IO_CAPTURE_TIMESTAMPS_H
#define OSW_IO_CAPTURE_TIMESTAMPS_H

#include "io/files/paths.h"

#include <omnisweep/io.h>

/* The longest number in the name, or -1. One with decimals is given in billionths. */
int64_t osw_name_number(const char *path);

/* If the frames' numbers are timestamps, sorts them by time, drops strays with a note, and returns
 * how many units make a second. Otherwise 0. */
double osw_find_timestamps(osw_paths *frames, const osw_read_options *options);

#endif
