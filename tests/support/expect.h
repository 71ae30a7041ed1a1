/* Assertions on numbers, which print them when they fail, and short forms for statuses. */
#ifndef OSW_TESTS_SUPPORT_EXPECT_H
#define OSW_TESTS_SUPPORT_EXPECT_H

#include "support/check.h"

#include <math.h>
#include <stdbool.h>

#define LENGTH_OF(array) ((int)COUNT_OF(array))

/* Pass this to the calls inside expect_ok and expect_refused. */
extern osw_error call_error;

#define expect_ok(call) assert_succeeds(call, &call_error)
#define expect_refused(call, words)                                                                \
    assert_refused((call_error.message[0] = 0, call), OSW_INVALID_ARGUMENT, &call_error, words)

/* NaN is in no range. */
#define expect_between(value, low, high)                                                           \
    expect_between_at((value), (low), (high), #value, __FILE__, __LINE__)
#define expect_at_most(value, high) expect_between(value, -INFINITY, high)
#define expect_at_least(value, low) expect_between(value, low, INFINITY)
#define expect_near(value, wanted, tolerance)                                                      \
    expect_between(value, (wanted) - (tolerance), (wanted) + (tolerance))

void expect_between_at(double value, double low, double high, const char *text, const char *file,
                       int line);

#endif
