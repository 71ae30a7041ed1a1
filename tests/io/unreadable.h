/* Image files that must be refused. */
#ifndef OSW_TESTS_IO_UNREADABLE_H
#define OSW_TESTS_IO_UNREADABLE_H

#include "scratch.h"

static inline void assert_unreadable(const char *path, const char *cause) {
    osw_image image;
    assert_int_equal(osw_image_read(path, &image, &call_error), OSW_FILE_ERROR);
    assert_null(image.data);
    assert_mentions(call_error.message, path);
    assert_mentions(call_error.message, cause);
}

#endif
