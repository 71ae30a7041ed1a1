#include "io/files/notes.h"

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
