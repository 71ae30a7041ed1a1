/* A fresh working folder for each test, and files in it. */
#ifndef OSW_TESTS_IO_SCRATCH_H
#define OSW_TESTS_IO_SCRATCH_H

#include "support/expect.h"

#include <omnisweep/io.h>

int enter_scratch(void **state);
int leave_scratch(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* Every note since the test began, a line each, of calls that were given `noting`. */
extern char notes[4096];
extern const osw_read_options noting;

void write_bytes(const char *path, const void *bytes, size_t count);
void write_text(const char *path, const char *text);

/* The content, with a zero after it, valid until the next call. `count` may be NULL. */
const char *read_bytes(const char *path, size_t *count);

/* Hidden ones too; -1 if there is no such folder. */
int count_entries(const char *folder);

#endif
