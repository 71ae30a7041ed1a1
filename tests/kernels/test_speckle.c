/* The reference of speckle removal, against a plain flood fill. */
#include "devices.h"
#include "support/check.h"
#include "trial.h"

#include <stdlib.h>

/* Lists the patch that holds `start`, and returns its size. */
static int32_t flood(const osw_speckle_args *args, int32_t start, bool *seen, int32_t *patch) {
    const int32_t pitch = osw_match_pitch(args->width);
    int32_t count = 0;
    patch[count++] = start;
    seen[start] = true;
    for (int32_t next = 0; next < count; next++) {
        const int32_t from = patch[next];
        const bool inside[] = {from % pitch > 0, from % pitch<args->width - 1, from / pitch> 0,
                               from / pitch < args->height - 1};
        const int32_t neighbours[] = {from - 1, from + 1, from - pitch, from + pitch};
        for (int32_t i = 0; i < 4; i++) {
            const int32_t to = neighbours[i];
            if (inside[i] && !seen[to] && args->speckled[to] != OSW_NO_MATCH &&
                abs(args->speckled[to] % 65536 - args->speckled[from] % 65536) <= args->tolerance) {
                seen[to] = true;
                patch[count++] = to;
            }
        }
    }
    return count;
}

/* Counts the patches that were removed, kept, and within one pixel of the limit. */
static void assert_like_flood_fill(const osw_speckle_args *args, int32_t tallies[3]) {
    const int32_t pitch = osw_match_pitch(args->width);
    bool *seen = test_calloc((size_t)pitch * args->height, sizeof *seen);
    int32_t *patch = test_calloc((size_t)pitch * args->height, sizeof *patch);
    for (int32_t pixel = 0; pixel < pitch * args->height; pixel++) {
        if (pixel % pitch >= args->width || seen[pixel]) {
            continue;
        }
        if (args->speckled[pixel] == OSW_NO_MATCH) {
            assert_int_equal(args->matches[pixel], OSW_NO_MATCH);
            continue;
        }
        const int32_t count = flood(args, pixel, seen, patch);
        const bool kept = count > args->size;
        for (int32_t i = 0; i < count; i++) {
            assert_int_equal(args->matches[patch[i]],
                             kept ? args->speckled[patch[i]] : OSW_NO_MATCH);
        }
        tallies[kept]++;
        tallies[2] += count == args->size || count - 1 == args->size;
    }
    test_free(seen);
    test_free(patch);
}

static void random_planes_lose_exactly_their_small_patches(void **state) {
    (void)state;
    osw_context *context = open_reference();
    int32_t tallies[3] = {0};
    for (uint64_t seed = 1; seed <= 300; seed++) {
        trial *t = create_trial(context, (trial_settings){.op = OSW_OP_speckle, .seed = seed});
        run_trial(t);
        assert_like_flood_fill(&t->arguments.speckle, tallies);
        destroy_trial(t);
    }
    osw_context_destroy(context);
    assert_true(tallies[0] > 1000 && tallies[1] > 1000 && tallies[2] > 1000);
}

static void a_line_through_several_bands_is_counted_whole(void **state) {
    (void)state;
    enum { PITCH = 64, HEIGHT = 5 * OSW_SPECKLE_BAND, LENGTH = 3 * OSW_SPECKLE_BAND };
    static int32_t speckled[PITCH * HEIGHT];
    static int32_t matches[PITCH * HEIGHT];
    const int32_t top = OSW_SPECKLE_BAND - 1;
    for (int32_t y = 0; y < HEIGHT; y++) {
        speckled[y * PITCH] = y >= top && y < top + LENGTH ? y : OSW_NO_MATCH;
    }
    for (int32_t size = LENGTH - 1; size <= LENGTH; size++) {
        const osw_speckle_args args = {1, HEIGHT, size, 1, speckled, matches, NULL};
        RUN_REFERENCE(speckle, &args);
        for (int32_t y = top; y < top + LENGTH; y++) {
            assert_int_equal(matches[y * PITCH], size < LENGTH ? y : OSW_NO_MATCH);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_planes_lose_exactly_their_small_patches),
        cmocka_unit_test(a_line_through_several_bands_is_counted_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
