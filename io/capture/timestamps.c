#include "io/capture/timestamps.h"

#include "io/capture/names.h"
#include "io/files/notes.h"

#include <stdlib.h>
#include <string.h>

enum { DECIMALS = 9, LEAST_TIMESTAMP = 1000000 };

static const char digits[] = "0123456789";

/* -1 for a number that does not fit. */
static int64_t append_digit(int64_t value, char digit) {
    return value < 0 || value > (INT64_MAX - 9) / 10 ? -1 : 10 * value + (digit - '0');
}

/* In cam1.0001 the point is no decimal point. */
static int64_t find_number(const char *path, bool *has_decimals) {
    char stem[OSW_STEM_SIZE];
    osw_stem_of(path, stem);
    int64_t found = -1;
    size_t longest = 0;
    for (const char *at = strpbrk(stem, digits); at != NULL; at = strpbrk(at, digits)) {
        const size_t whole = strspn(at, digits);
        const bool apart = at == stem || strchr("_- ", at[-1]) != NULL;
        const size_t decimals = apart && at[whole] == '.' ? strspn(at + whole + 1, digits) : 0;
        int64_t value = 0;
        for (size_t i = 0; i < whole; i++) {
            value = append_digit(value, at[i]);
        }
        for (size_t i = 0; i < DECIMALS && decimals > 0; i++) {
            value = append_digit(value, i < decimals ? at[whole + 1 + i] : '0');
        }
        if (whole + decimals >= longest) {
            longest = whole + decimals;
            found = value;
            *has_decimals = decimals > 0;
        }
        at += whole + decimals + (decimals > 0);
    }
    return found;
}

int64_t osw_name_number(const char *path) { return find_number(path, &(bool){false}); }

/* A time since 1970 shows its unit by its size. Any other shows it by the step between frames,
 * unless that is as small as a counter's. */
static double units_per_second(int64_t number, int64_t step, bool has_decimals) {
    static const double units[] = {1e9, 1e6, 1e3, 1};
    if (has_decimals) {
        return step >= 1000000 ? 1e9 : 0;
    }
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        const double seconds = (double)number / units[i];
        const double apart = (double)step / units[i];
        if (seconds >= 9e8 && seconds < 4e9 && apart >= 1e-3 && apart <= 3600) {
            return units[i];
        }
    }
    return number < LEAST_TIMESTAMP || step < 1000 ? 0 : step < 1000000 ? 1e6 : 1e9;
}

static int compare_times(const void *a, const void *b) {
    const int64_t first = osw_name_number(*(char *const *)a);
    const int64_t second = osw_name_number(*(char *const *)b);
    return (first > second) - (first < second);
}

typedef struct family {
    const osw_read_options *options;
    char pattern[OSW_STEM_SIZE];
} family;

static bool is_member(const char *path, const family *frames) {
    char pattern[OSW_STEM_SIZE];
    return strcmp(osw_stem_pattern(path, pattern), frames->pattern) == 0;
}

static bool keep_member(const char *path, const void *frames) {
    return osw_keep_frame_if(is_member(path, frames), path, ((const family *)frames)->options);
}

double osw_find_timestamps(osw_paths *frames, const osw_read_options *options) {
    if (frames->count < 2) {
        return 0;
    }
    char *const *middle = frames->items + (frames->count - 1) / 2 - (frames->count == 3);
    family alike = {.options = options};
    osw_stem_pattern(middle[0], alike.pattern);
    bool has_decimals = false;
    const int64_t number = find_number(middle[1], &has_decimals);
    const int64_t before = osw_name_number(middle[0]);
    const double units = number < 0 || before < 0 || !is_member(middle[1], &alike)
                             ? 0
                             : units_per_second(number, llabs(number - before), has_decimals);
    if (units == 0) {
        return 0;
    }
    /* Decimals of several lengths are not in natural order. Whole numbers are, if they are times.
     */
    int64_t last = -1;
    bool ascend = true;
    for (int32_t i = 0; i < frames->count; i++) {
        if (is_member(frames->items[i], &alike)) {
            const int64_t own = osw_name_number(frames->items[i]);
            ascend &= own > last;
            last = own;
        }
    }
    if (!ascend && !has_decimals) {
        return 0;
    }
    osw_paths_keep(frames, keep_member, &alike);
    if (!ascend) {
        qsort(frames->items, (size_t)frames->count, sizeof *frames->items, compare_times);
    }
    return units;
}
