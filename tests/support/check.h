/* cmocka, with the headers that it needs first, and assertions on statuses and messages. */
#ifndef OSW_TESTS_SUPPORT_CHECK_H
#define OSW_TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <omnisweep/status.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* `call` reports into the osw_error that `error` points to. */
#define assert_succeeds(call, error) check_status((call), OSW_OK, (error), "", __FILE__, __LINE__)
#define assert_refused(call, status, error, words)                                                 \
    check_status((call), (status), (error), (words), __FILE__, __LINE__)
#define assert_mentions(text, words) check_mentions((text), (words), __FILE__, __LINE__)

void check_status(osw_status status, osw_status expected, const osw_error *error, const char *words,
                  const char *file, int line);
void check_mentions(const char *text, const char *words, const char *file, int line);

#endif
