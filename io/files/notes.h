/* Telling the caller what a reader assumed. */
#ifndef OSW_IO_FILES_NOTES_H
#define OSW_IO_FILES_NOTES_H

#include <omnisweep/io.h>

void osw_note(const osw_read_options *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fails if the caller has asked for the work on `name` to stop. */
osw_status osw_check_cancelled(const osw_read_options *options, const char *name, osw_error *error);

#endif
