/* Packed lists give back what went in, and are small. */
#include "support/expect.h"

#include "io/files/packed.h"

#include <stdio.h>

enum { COUNT = 1000 };

static uint64_t scrambled(uint64_t i) { return (i + 1) * 0x9e3779b97f4a7c15; }

static int64_t number_at(int32_t i, bool even) {
    return even ? 1000 + i * 1001 / 30 : (int64_t)scrambled((uint64_t)i) >> (i % 64);
}

static void numbers_come_back(void **state) {
    (void)state;
    for (int even = 0; even < 2; even++) {
        osw_series series = {0};
        for (int32_t i = 0; i < COUNT; i++) {
            expect_ok(osw_series_add(&series, number_at(i, even), &call_error));
        }
        for (int32_t i = 0; i < COUNT; i++) {
            assert_true(osw_series_at(&series, i) == number_at(i, even));
        }
        assert_true(!even || series.list.length < 1.1 * COUNT);
        osw_packed_free(&series.list);
    }
}

static void paths_come_back(void **state) {
    (void)state;
    for (int even = 0; even < 2; even++) {
        osw_paths paths = {0};
        char path[OSW_PATH_SIZE];
        for (int32_t i = 0; i < COUNT; i++) {
            snprintf(path, sizeof path, "a/long/way/to/cam0/%d.png", i);
            /* Short words of two letters overlap in every way. */
            const uint64_t bits = scrambled((uint64_t)i);
            for (uint64_t j = 0; j <= bits >> 61 && !even; j++) {
                path[j] = j < bits >> 61 ? "1b"[bits >> (40 + j) & 1] : '\0';
            }
            expect_ok(osw_paths_add(&paths, path, &call_error));
        }
        osw_packed list = {0};
        expect_ok(osw_pack_paths(&paths, &list, &call_error));
        for (int32_t i = 0; i < COUNT; i++) {
            assert_string_equal(osw_packed_path(&list, i, path), paths.items[i]);
        }
        assert_true(!even || list.length < 2.5 * COUNT);
        osw_packed_free(&list);
        osw_paths_free(&paths);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_come_back),
                                       cmocka_unit_test(paths_come_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
