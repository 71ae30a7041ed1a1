#ifndef OSW_BASE_MEDIAN_H
#define OSW_BASE_MEDIAN_H

#include <stddef.h>

/* For qsort, on doubles and on floats. */
int osw_ascending(const void *a, const void *b);
int osw_ascending_floats(const void *a, const void *b);

/* Sorts the values. NaN if there are none. */
double osw_median_of(double *values, size_t count);

#endif
