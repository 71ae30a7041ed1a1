#include "support/check.h"

#include <string.h>

void check_status(osw_status status, osw_status expected, const osw_error *error, const char *words,
                  const char *file, int line) {
    if (status != expected) {
        print_error("status %d, not %d: %s\n", (int)status, (int)expected,
                    status == OSW_OK ? "no failure" : error->message);
        _fail(file, line);
    }
    if (status != OSW_OK) {
        check_mentions(error->message, words, file, line);
    }
}

void check_mentions(const char *text, const char *words, const char *file, int line) {
    if (strstr(text, words) == NULL) {
        print_error("\"%s\" does not mention \"%s\"\n", text, words);
        _fail(file, line);
    }
}
