#ifndef OSW_BASE_RANGE_H
#define OSW_BASE_RANGE_H

#include "base/error.h"

#include <stdint.h>

/* Refuses an option outside its range, which includes both ends. */
static inline osw_status osw_check_range(const char *name, int32_t value, int32_t lowest,
                                         int32_t highest, osw_error *error) {
    if (value < lowest || value > highest) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "%s is %d, but must lie between %d and %d",
                        name, value, lowest, highest);
    }
    return OSW_OK;
}

#endif
