/* Numbers with decimal points, though the host program may have asked for commas. */
#ifndef OSW_IO_FILES_PLAIN_LOCALE_H
#define OSW_IO_FILES_PLAIN_LOCALE_H

#include "io/files/paths.h"

#include <locale.h>

/* Switches only the calling thread. After a success, hand `theirs` to osw_leave_plain_locale. */
static inline osw_status osw_enter_plain_locale(locale_t *theirs, osw_error *error) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return OSW_NO_MEMORY(error);
    }
    *theirs = uselocale(plain);
    return OSW_OK;
}

static inline void osw_leave_plain_locale(locale_t theirs) { freelocale(uselocale(theirs)); }

#endif
