#include "io/files/notes.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void osw_note(const osw_read_options *options, const char *format, ...) {
    if (options->note == NULL) {
        return;
    }
    osw_error note;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    options->note(options->user, note.message);
}

osw_status osw_check_cancelled(const osw_read_options *options, const char *name,
                               osw_error *error) {
    return options->cancelled != NULL && options->cancelled(options->user) != 0
               ? OSW_FAIL(error, OSW_FILE_ERROR, "%s: reading was interrupted", name)
               : OSW_OK;
}
