#include "base/error.h"
#include "support/check.h"

#include <string.h>

typedef struct old_options {
    uint32_t size;
    int32_t first;
} old_options;

typedef struct new_options {
    uint32_t size;
    int32_t first;
    double second;
} new_options;

static void a_message_can_quote_the_one_before(void **state) {
    (void)state;
    osw_error error;
    assert_int_equal(OSW_FAIL(&error, OSW_FILE_ERROR, "%d bytes short", 3), OSW_FILE_ERROR);
    osw_set_message(&error, "a.png: %s", error.message);
    assert_string_equal(error.message, "a.png: 3 bytes short");
    assert_int_equal(OSW_FAIL(NULL, OSW_FILE_ERROR, "unheard"), OSW_FILE_ERROR);
}

static void a_long_message_is_cut_between_characters(void **state) {
    (void)state;
    osw_error error;
    const int room = (int)sizeof error.message - 1;
    for (int free_bytes = 0; free_bytes <= 3; free_bytes++) {
        osw_set_message(&error, "%*s€ and more", room - free_bytes, "");
        assert_int_equal(strlen(error.message), free_bytes == 3 ? room : room - free_bytes);
    }
}

static void an_older_caller_gets_defaults_for_newer_fields(void **state) {
    (void)state;
    osw_error error;
    const old_options theirs = {sizeof theirs, 7};
    new_options ours = {1, 2, 3};
    assert_succeeds(osw_read_struct(&theirs, &ours, sizeof ours, "options", &error), &error);
    assert_int_equal(ours.size, sizeof ours);
    assert_int_equal(ours.first, 7);
    assert_true(ours.second == 0);

    assert_succeeds(osw_read_struct(NULL, &ours, sizeof ours, "options", &error), &error);
    assert_int_equal(ours.first, 0);
}

static void a_newer_caller_is_refused_only_for_a_field_that_it_sets(void **state) {
    (void)state;
    osw_error error;
    new_options theirs = {sizeof theirs, 7, 0};
    old_options ours;
    assert_succeeds(osw_read_struct(&theirs, &ours, sizeof ours, "options", &error), &error);
    assert_int_equal(ours.first, 7);
    theirs.second = 1;
    assert_refused(osw_read_struct(&theirs, &ours, sizeof ours, "options", &error),
                   OSW_INVALID_ARGUMENT, &error, "newer library");
}

static void an_unset_size_is_refused(void **state) {
    (void)state;
    osw_error error;
    const uint32_t sizes[] = {0, 3, 0xCDCDCDCC};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        old_options theirs = {sizes[i], 7};
        old_options ours = {0};
        assert_refused(osw_read_struct(&theirs, &ours, sizeof ours, "options", &error),
                       OSW_INVALID_ARGUMENT, &error, "options has size");
        assert_refused(osw_write_struct(&theirs, &ours, sizeof ours, "info", &error),
                       OSW_INVALID_ARGUMENT, &error, "info has size");
    }
}

static void results_fill_exactly_the_callers_struct(void **state) {
    (void)state;
    osw_error error;
    const new_options newer = {sizeof newer, 7, 8};
    new_options theirs = {sizeof(old_options), 0, -1};
    assert_succeeds(osw_write_struct(&theirs, &newer, sizeof newer, "info", &error), &error);
    assert_int_equal(theirs.size, sizeof(old_options));
    assert_int_equal(theirs.first, 7);
    assert_true(theirs.second == -1);

    const old_options older = {sizeof older, 9};
    theirs.size = sizeof theirs;
    assert_succeeds(osw_write_struct(&theirs, &older, sizeof older, "info", &error), &error);
    assert_int_equal(theirs.size, sizeof theirs);
    assert_int_equal(theirs.first, 9);
    assert_true(theirs.second == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_can_quote_the_one_before),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(an_older_caller_gets_defaults_for_newer_fields),
        cmocka_unit_test(a_newer_caller_is_refused_only_for_a_field_that_it_sets),
        cmocka_unit_test(an_unset_size_is_refused),
        cmocka_unit_test(results_fill_exactly_the_callers_struct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
