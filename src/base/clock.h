/* Elapsed time. */
#ifndef OSW_BASE_CLOCK_H
#define OSW_BASE_CLOCK_H

#include <time.h>

/* Since an arbitrary moment. Never runs backwards. */
static inline double osw_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
