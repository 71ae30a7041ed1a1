#include "cli/options.h"

#include "cli/console.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void list_choices(const cli_option *option, char *text, size_t size) {
    text[0] = '\0';
    for (const char *const *word = option->choices; word != NULL && *word != NULL; word++) {
        const size_t used = strlen(text);
        snprintf(text + used, size - used, used > 0 && **word != '\0' ? "|%s" : "%s", *word);
    }
}

const char *describe_value(const cli_option *option, char *text, size_t size) {
    if (option->value_name != NULL) {
        snprintf(text, size, "%s", option->value_name);
    } else {
        list_choices(option, text, size);
    }
    return text;
}

/* Reads a decimal number that ends at `last`, and steps past both. strtod alone would also take
 * spaces, hexadecimal and NaN. */
static bool read_decimal(const char **text, char last, double *number) {
    const size_t length = strspn(*text, "+-.0123456789eE");
    char *end = NULL;
    *number = strtod(*text, &end);
    const bool whole = length > 0 && end == *text + length && *end == last;
    *text = end + 1;
    return whole && isfinite(*number);
}

static bool read_unsigned(const char *text, uint64_t *number) {
    errno = 0;
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0;
}

static bool read_integer(const cli_option *option, const char *text, int32_t *integer) {
    const bool negative = text[0] == '-';
    uint64_t magnitude = 0;
    if (!read_unsigned(text + negative, &magnitude)) {
        return false;
    }
    const double number = negative ? -(double)magnitude : (double)magnitude;
    if (number < option->lowest || number > option->highest) {
        return false;
    }
    *integer = (int32_t)number;
    return true;
}

static bool read_switchable(const cli_option *option, const char *text, int32_t *value) {
    int32_t number = 0;
    if (strcmp(text, "off") != 0 && !read_integer(option, text, &number)) {
        return false;
    }
    *value = number == 0 ? OSW_OFF : number;
    return true;
}

/* "2G" and "2GB" are powers of 1000, and "2GiB" of 1024. */
static bool read_bytes(const char *text, int64_t *bytes) {
    static const char prefixes[] = "KMGT";
    const char *unit = text + strspn(text, ".0123456789");
    double number = 0;
    if (!read_decimal(&text, *unit, &number)) {
        return false;
    }
    const char *prefix = *unit != '\0' ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    const char *rest = prefix != NULL ? unit + 1 : unit;
    const bool binary = prefix != NULL && strcasecmp(rest, "iB") == 0;
    if (prefix != NULL) {
        number *= pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
    }
    if (!(binary || *rest == '\0' || strcasecmp(rest, "B") == 0) || number < 1 || number > 1e18) {
        return false;
    }
    *bytes = llround(number);
    return true;
}

static bool read_real(const cli_option *option, const char *text, double *number) {
    if (strcmp(text, "inf") == 0 || strcmp(text, "infinity") == 0) {
        *number = INFINITY;
    } else if (!read_decimal(&text, '\0', number)) {
        return false;
    }
    return *number >= option->lowest && *number <= option->highest;
}

static bool read_point(const char *text, optional_point *point) {
    point->given = read_decimal(&text, ',', &point->value[0]) &&
                   read_decimal(&text, ',', &point->value[1]) &&
                   read_decimal(&text, '\0', &point->value[2]);
    return point->given;
}

static bool read_reals(const char *text, real_list *list) {
    list->count = 0;
    for (char last = ','; last == ','; list->count++) {
        last = text[strcspn(text, ",")];
        if (list->count == OSW_MAX_STITCH_CAMERAS ||
            !read_decimal(&text, last, &list->values[list->count])) {
            return false;
        }
    }
    return true;
}

/* Reads the digits up to `last`, if there are any, and steps past both. */
static bool read_index(const char **text, char last, int64_t *index) {
    enum { MOST_DIGITS = 15 };
    const size_t length = strspn(*text, "0123456789");
    const bool sound = length <= MOST_DIGITS && (*text)[length] == last;
    if (sound && length > 0) {
        *index = strtoll(*text, NULL, 10);
    }
    *text += length + 1;
    return sound;
}

bool read_span(const char *text, frame_span *span) {
    *span = (frame_span){0, OPEN_END};
    return read_index(&text, ':', &span->first) && read_index(&text, '\0', &span->end) &&
           span->first <= span->end;
}

static bool read_range(const char *text, frame_choice *range) {
    range->given = true;
    range->piped = strcmp(text, "-") == 0;
    return read_span(range->piped ? ":" : text, &range->span);
}

/* A fraction, or a decimal number. 29.97 and its kin stand for television's exact rates. */
static bool read_rate(const cli_option *option, const char *text, frame_rate *rate) {
    const bool is_fraction = strchr(text, '/') != NULL;
    double above = 0;
    double below = 1;
    if (!read_decimal(&text, is_fraction ? '/' : '\0', &above) ||
        (is_fraction && !read_decimal(&text, '\0', &below))) {
        return false;
    }
    const double value = above / below;
    if (!(value >= option->lowest && value <= option->highest)) {
        return false;
    }
    const double television = round(value * 1.001);
    if (above == round(above) && below == round(below) && above > 0 && above < 1e9 && below < 1e9) {
        *rate = (frame_rate){(int32_t)above, (int32_t)below};
    } else if (television >= 24 && fabs(value - television / 1.001) < 0.005) {
        *rate = (frame_rate){1000 * (int32_t)television, 1001};
    } else {
        *rate = (frame_rate){(int32_t)lround(value * 1000), 1000};
    }
    return true;
}

static bool read_size(const cli_option *option, const char *text, image_size *size) {
    const size_t length = strcspn(text, "xX");
    char width[16];
    return text[length] != '\0' &&
           snprintf(width, sizeof width, "%.*s", (int)length, text) < (int)sizeof width &&
           read_integer(option, width, &size->width) &&
           read_integer(option, text + length + 1, &size->height);
}

static bool read_choice(const cli_option *option, const char *text, int32_t *choice) {
    for (int32_t i = 0; option->choices[i] != NULL; i++) {
        if (strcmp(text, option->choices[i]) == 0) {
            *choice = i;
            return true;
        }
    }
    return false;
}

static bool read_choices(const cli_option *option, const char *text, int32_t *bits) {
    for (;; text++) {
        const size_t length = strcspn(text, ",");
        char word[32];
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        int32_t choice = 0;
        if (length == 0 || !read_choice(option, word, &choice)) {
            return false;
        }
        *bits |= 1 << choice;
        text += length;
        if (*text == '\0') {
            return true;
        }
    }
}

static bool read_value(const cli_option *option, const char *text, void *target) {
    switch (option->kind) {
    case OPTION_TEXT:
        *(const char **)target = text;
        return true;
    case OPTION_TEXTS: {
        text_list *list = target;
        if (list->count == MOST_TEXTS) {
            return false;
        }
        list->items[list->count++] = text;
        return true;
    }
    case OPTION_CHOICE:
        return read_choice(option, text, target);
    case OPTION_INTEGER:
        return read_integer(option, text, target);
    case OPTION_CHOICES:
        return read_choices(option, text, target);
    case OPTION_REALS:
        return read_reals(text, target);
    case OPTION_RATE:
        return read_rate(option, text, target);
    case OPTION_RANGE:
        return read_range(text, target);
    case OPTION_SWITCHABLE:
        return read_switchable(option, text, target);
    case OPTION_SIGNED: {
        optional_integer *integer = target;
        integer->given = read_integer(option, text, &integer->value);
        return integer->given;
    }
    case OPTION_BYTES:
        return read_bytes(text, target);
    case OPTION_SEED:
        return read_unsigned(text, target);
    case OPTION_REAL:
        return read_real(option, text, target);
    case OPTION_AMOUNT: {
        optional_real *real = target;
        real->given = read_real(option, text, &real->value);
        return real->given;
    }
    case OPTION_SIZE:
        return read_size(option, text, target);
    case OPTION_POINT:
        return read_point(text, target);
    default:
        return false;
    }
}

static void describe_wanted(const cli_option *option, osw_error *wanted) {
    if (option->kind == OPTION_INTEGER || option->kind == OPTION_SIGNED) {
        explain(wanted, "a whole number from %.0f to %.0f", option->lowest, option->highest);
    } else if (option->kind == OPTION_SWITCHABLE) {
        explain(wanted, "a whole number from %.0f to %.0f, or off", option->lowest,
                option->highest);
    } else if (option->kind == OPTION_BYTES) {
        explain(wanted, "a size such as 500M, 2G or 1.5GiB");
    } else if (option->kind == OPTION_SIZE) {
        explain(wanted, "a size such as 1280x720, each side from %.0f to %.0f", option->lowest,
                option->highest);
    } else if (option->kind == OPTION_SEED) {
        explain(wanted, "a whole number that is not negative");
    } else if (option->kind == OPTION_REAL || option->kind == OPTION_AMOUNT) {
        explain(wanted, "a number from %g to %g", option->lowest, option->highest);
    } else if (option->kind == OPTION_REALS) {
        explain(wanted, "a number for each camera, such as 0,0.5,-0.1");
    } else if (option->kind == OPTION_RATE) {
        explain(wanted, "a rate such as 25, 29.97 or 30000/1001, from %g to %g", option->lowest,
                option->highest);
    } else if (option->kind == OPTION_RANGE) {
        explain(wanted, "a range such as 100:200, 100: or :200 that does not run backwards, or -");
    } else if (option->choices != NULL) {
        list_choices(option, wanted->message, sizeof wanted->message);
    } else if (option->kind == OPTION_TEXTS) {
        explain(wanted, "%s, at most %d times", option->value_name, MOST_TEXTS);
    } else {
        describe_value(option, wanted->message, sizeof wanted->message);
    }
}

bool read_option(const cli_option *option, const char *text, cli_settings *settings,
                 osw_error *mistake) {
    void *target = (char *)settings + option->offset;
    if (option->kind == OPTION_FLAG) {
        *(bool *)target = true;
        if (text != NULL) {
            explain(mistake, "%s takes no value", option->name);
        }
        return text == NULL;
    }
    const bool given = text != NULL && text[0] != '\0';
    if (given && read_value(option, text, target)) {
        return true;
    }
    osw_error wanted;
    describe_wanted(option, &wanted);
    if (given) {
        explain(mistake, "%s takes %s, not \"%s\"", option->name, wanted.message, text);
    } else {
        explain(mistake, "%s needs a value: %s", option->name, wanted.message);
    }
    return false;
}
