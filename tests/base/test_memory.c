#include "base/memory.h"
#include "support/check.h"

#include <string.h>
#include <sys/resource.h>

static void memory_is_zeroed_and_aligned_even_when_reused(void **state) {
    (void)state;
    const size_t sizes[] = {0, 1, 63, 4097, (2 << 20) - 1, 2 << 20, (5 << 20) + 3};
    for (size_t round = 0; round < 2 * COUNT_OF(sizes); round++) {
        const size_t bytes = sizes[round / 2];
        unsigned char *memory = osw_allocate(bytes, 1);
        assert_non_null(memory);
        assert_int_equal((uintptr_t)memory % 64, 0);
        unsigned bits = 0;
        for (size_t i = 0; i < bytes; i++) {
            bits |= memory[i];
        }
        assert_int_equal(bits, 0);
        memset(memory, 0xFF, bytes);
        osw_free(memory);
    }
}

static void impossible_sizes_give_null(void **state) {
    (void)state;
    assert_null(osw_allocate(SIZE_MAX / 2 + 2, 2)); /* the product wraps round to 2 */
    assert_null(osw_allocate(SIZE_MAX - 8, 1));
}

static long peak_kib(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static void large_blocks_cost_only_what_is_touched_and_are_returned(void **state) {
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip();
#endif
    const long before = peak_kib();
    for (int round = 0; round < 16; round++) {
        char *memory = osw_allocate(256, 1 << 20);
        assert_non_null(memory);
        memset(memory, 1, 8 << 20);
        osw_free(memory);
    }
    assert_in_range(peak_kib() - before, 0, 32 << 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_zeroed_and_aligned_even_when_reused),
        cmocka_unit_test(impossible_sizes_give_null),
        cmocka_unit_test(large_blocks_cost_only_what_is_touched_and_are_returned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
