#include "support/expect.h"

osw_error call_error;

void expect_between_at(double value, double low, double high, const char *text, const char *file,
                       int line) {
    if (!(value >= low && value <= high)) {
        print_error("%s is %.12g, outside [%.12g, %.12g]\n", text, value, low, high);
        _fail(file, line);
    }
}
