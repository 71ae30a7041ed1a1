/* What reading and writing TIFF share. It needs libtiff 4.5, the first whose handlers of errors are
 * not global. */
#ifndef OSW_IO_IMAGES_TIFF_FILE_H
#define OSW_IO_IMAGES_TIFF_FILE_H

#include "io/images/codecs.h"

#define OSW_NO_TIFF(error, path)                                                                   \
    OSW_FAIL((error), OSW_FILE_ERROR,                                                              \
             "%s: this build has no TIFF support; install libtiff 4.5 or later (libtiff-dev) and " \
             "build again",                                                                        \
             (path))

#ifdef OSW_HAVE_TIFF
#include <tiffio.h>

/* Opens the file from its start, with a mode of TIFFOpen, or returns NULL. From then on `cause`
 * gets the first complaint that means lost data. End with TIFFCleanup, which leaves the descriptor
 * open. */
TIFF *osw_tiff_open(int descriptor, const char *mode, int64_t largest_allocation, osw_error *cause);
#endif

#endif
