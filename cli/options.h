/* One option of the command line, and how its value is read. */
#ifndef OSW_CLI_OPTIONS_H
#define OSW_CLI_OPTIONS_H

#include "cli/settings.h"

#include <stddef.h>

typedef enum option_kind {
    OPTION_FLAG,       /* bool */
    OPTION_TEXT,       /* const char * */
    OPTION_TEXTS,      /* text_list */
    OPTION_CHOICE,     /* int32_t: an index into `choices` */
    OPTION_CHOICES,    /* int32_t: a bit for each of `choices` given, with commas or apart */
    OPTION_INTEGER,    /* int32_t */
    OPTION_SWITCHABLE, /* int32_t; OSW_OFF for "off", and for 0 if that is the lowest */
    OPTION_SIGNED,     /* optional_integer */
    OPTION_BYTES,      /* int64_t */
    OPTION_SEED,       /* uint64_t */
    OPTION_REAL,       /* double; "inf" too, if that is the highest */
    OPTION_AMOUNT,     /* optional_real: the same, where 0 is not the default */
    OPTION_REALS,      /* real_list */
    OPTION_RANGE,      /* frame_choice */
    OPTION_RATE,       /* frame_rate */
    OPTION_SIZE,       /* image_size */
    OPTION_POINT       /* optional_point */
} option_kind;

typedef struct cli_option {
    const char *name;
    const char *value_name;
    unsigned commands;
    option_kind kind;
    size_t offset; /* in cli_settings */
    const char *help;
    double lowest;
    double highest;
    const char *const *choices; /* ending with NULL; "" holds a place that no word selects */
} cli_option;

/* `text` is NULL if the option has no value. */
bool read_option(const cli_option *option, const char *text, cli_settings *settings,
                 osw_error *mistake);

/* Reads A:B, of which either may be left out. */
bool read_span(const char *text, frame_span *span);

/* "N", or "a|b|c" for a choice. Returns `text`. */
const char *describe_value(const cli_option *option, char *text, size_t size);

#endif
