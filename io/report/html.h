/* Writing HTML, whatever the locale. */
#ifndef OSW_IO_REPORT_HTML_H
#define OSW_IO_REPORT_HTML_H

#include "io/files/staged.h"

#include <omnisweep/image.h>

/* Writes markup, in which each of these takes an argument:
 *
 *     $s        a string, which stays text in an element or a quoted attribute
 *     $m        a string of markup
 *     $d        an int
 *     $0 to $9  a double with so many decimals; a dash if it is not finite */
void osw_put_html(osw_staged *page, const char *markup, ...);

/* Writes a picture as a data URI: a PNG if it must be exact, and else a JPEG. */
osw_status osw_put_data_uri(osw_staged *page, const osw_image *picture, bool exact,
                            osw_error *error);

#endif
