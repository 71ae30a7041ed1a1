/* A pair's semi-global matching, with a pixel's disparities striped over a few vectors.
 *
 * A band is crossed twice. On the way up, the paths that run up and right leave their sum in the
 * workspace. On the way down, the others join them and the winners are picked. Costs are cheaper to
 * make twice than to keep. */
#include "kernels/simd/path.h"

#include "kernels/lanes/check.h"
#include "kernels/variants.h"

#include <string.h>

enum { BYTES = sizeof(vb), MAX_VECTORS = OSW_MAX_DISPARITIES / BYTES, BATCH = 32 };

typedef struct band {
    osw_pair_sgm_args args;
    vb *sums;
    vb *crossing[3];          /* the paths that cross rows: straight, then the two diagonals */
    uint8_t *features;        /* of the right row: [feature][phase][stripe] */
    int32_t stripe;           /* bytes to a phase */
    uint8_t *penalties;       /* [along the row, then each crossing path][x] */
    vb idle[MAX_VECTORS];     /* 255 at the steps past the paths' */
    vb unwanted[MAX_VECTORS]; /* and past the range */
    uint8_t differences[2 * OSW_FLAT + 1][16];
} band;

/* Left pixel x meets, at step d, entry (width - 1 - x) + d of the reversed right row. Entries are
 * dealt out to `vectors` phases, so that a striped vector is one load. */
OSW_INLINE void deal_features(int32_t vectors, const band *b, int32_t y) {
    const int32_t width = b->args.width;
    const int32_t *row = b->args.right + y * osw_match_pitch(width);
    for (int32_t phase = 0; phase < vectors; phase++) {
        for (int32_t i = 0; i < b->stripe; i += OSW_LANES) {
            const vi column = width - 1 - b->args.min_disparity - phase - vi_counting(i) * vectors;
            const vi descriptor = vi_gather(row, vi_clamp(column, 0, width - 1));
            for (int32_t f = 0; f < OSW_DESCRIPTOR_FEATURES; f++) {
                vi_store_u8(b->features + (f * vectors + phase) * b->stripe + i,
                            descriptor >> 8 * f & 255);
            }
        }
    }
}

/* Penalty plane `k` for paths that arrive from (x - dx, y - dy). */
static void find_penalties(const band *b, int32_t k, int32_t y, int32_t dx, int32_t dy) {
    const osw_penalties penalties = b->args.penalties;
    const osw_extent extent = {b->args.width, b->args.height, 1};
    const int32_t *left = b->args.left;
    uint8_t *to = b->penalties + k * osw_match_pitch(extent.width);
    for (int32_t x = 0; x < extent.width; x += OSW_LANES) {
        const vi change = vi_abs((osw_load_matches(left, extent, x, y) >> 24) -
                                 (osw_load_matches(left, extent, x - dx, y - dy) >> 24));
        vi_store_u8(to + x,
                    vi_max(penalties.large - OSW_PENALTY_SLOPE * change, vi_of(penalties.least)));
    }
}

OSW_INLINE void find_costs(int32_t vectors, const band *b, const uint8_t *features, int32_t stripe,
                           const uint8_t *own, uint32_t entry, vb *costs) {
    vb tables[OSW_DESCRIPTOR_FEATURES];
    for (int32_t f = 0; f < OSW_DESCRIPTOR_FEATURES; f++) {
        tables[f] = vb_repeat(b->differences[own[f]]);
    }
    const size_t plane = (size_t)vectors * stripe;
    for (int32_t g = 0; g < vectors; g++, entry++) {
        const uint8_t *from = features + entry % vectors * stripe + entry / vectors;
        costs[g] = vb_add(vb_add(vb_pick(tables[0], load_whole(from)),
                                 vb_pick(tables[1], load_whole(from + plane))),
                          vb_pick(tables[2], load_whole(from + 2 * plane))) |
                   b->idle[g];
    }
}

/* For multiples of four. */
OSW_INLINE vb quartered(vb a) { return (vb)((vh)a >> OSW_EXCESS_SHIFT); }

/* Four paths' excesses fit a byte unshifted, so they are masked here and shifted once. */
OSW_INLINE void add_path(int32_t vectors, bool eight, vb *relative, const vb *costs, vb small,
                         uint8_t large, vb *sums) {
    vb excess[MAX_VECTORS];
    osw_advance(OSW_STRIPED, vectors, relative, costs, small, vb_of(large), excess);
    for (int32_t g = 0; g < vectors; g++) {
        const vb kept = excess[g] & vb_of(15 << OSW_EXCESS_SHIFT);
        sums[g] = vb_add(sums[g], eight ? quartered(kept) : kept);
    }
}

/* Picks the winners of up to BATCH pixels from their totals, which it spoils. Each stage is a loop
 * of its own, so that the single bytes written reach the cache before vectors read them back. */
OSW_INLINE void decide(int32_t vectors, vb *totals, const uint8_t *bytes, int32_t count,
                       int32_t *matches) {
    int32_t contests[5][BATCH] = {{0}};
    for (int32_t i = 0; i < count; i++) {
        uint8_t *column = (uint8_t *)(totals + i * vectors) + bytes[i];
        int32_t best = column[0] << 8;
        for (int32_t g = 1; g < vectors; g++) {
            best = osw_min(best, column[g * BYTES] << 8 | g);
        }
        const int32_t g = best & 255;
        const int32_t step = bytes[i] * vectors + g;
        uint8_t missing = 255;
        uint8_t *below = column + (g > 0 ? (g - 1) * BYTES : (vectors - 1) * BYTES - 1);
        uint8_t *above = column + (g < vectors - 1 ? (g + 1) * BYTES : 1);
        below = step > 0 ? below : &missing;
        above = step < vectors * BYTES - 1 ? above : &missing;
        contests[0][i] = step;
        contests[1][i] = *below;
        contests[2][i] = best >> 8;
        contests[3][i] = *above;
        *below = *above = column[g * BYTES] = 255;
    }
    for (int32_t i = 0; i < count; i++) {
        vb rival = totals[i * vectors];
        for (int32_t g = 1; g < vectors; g++) {
            rival = vb_min(rival, totals[i * vectors + g]);
        }
        contests[4][i] = vb_lowest_byte(rival);
    }
    for (int32_t i = 0; i < count; i += OSW_LANES) {
        const osw_contest contest = {vi_load(contests[0] + i), vi_load(contests[1] + i),
                                     vi_load(contests[2] + i), vi_load(contests[3] + i),
                                     vi_load(contests[4] + i)};
        vi_store(matches + i, osw_match_of(&contest));
    }
}

typedef enum row_task { LEAD_IN, GATHER, DECIDE } row_task;

/* Row `count` of a crossing, in direction dy. `sums` is the row's part of the workspace. */
OSW_INLINE void run_row(int32_t vectors, bool eight, row_task task, const band *b, int32_t y,
                        int32_t dy, int32_t count, vb *sums) {
    const int32_t width = b->args.width;
    const int32_t pitch = osw_match_pitch(width);
    const int32_t dx = task == DECIDE ? -1 : 1;
    const uint8_t *left = (const uint8_t *)(b->args.left + y * pitch);
    const uint8_t *features = b->features;
    const uint8_t *penalties = b->penalties;
    const int32_t stripe = b->stripe;
    const vb small = vb_of(b->args.penalties.small);
    /* A diagonal's lines stay where they are in memory, and the row slides along them. */
    const int32_t rows = b->args.band_rows + b->args.lead_in;
    vb *const crossing[3] = {b->crossing[0],
                             b->crossing[1] + (eight ? (rows - count) * vectors : 0),
                             b->crossing[2] + (eight ? count * vectors : 0)};
    deal_features(vectors, b, y);
    find_penalties(b, 0, y, dx, 0);
    for (int32_t k = 0; k < (eight ? 3 : 1); k++) {
        find_penalties(b, k + 1, y, k == 2 ? -1 : k, dy);
    }
    vb along[MAX_VECTORS];
    uint8_t winning_bytes[BATCH];
    memset(along, 0, vectors * sizeof(vb));
    for (int32_t x = dx > 0 ? 0 : width - 1; x >= 0 && x < width; x += dx) {
        vb costs[MAX_VECTORS];
        vb sum[MAX_VECTORS];
        find_costs(vectors, b, features, stripe, left + 4 * x, width - 1 - x, costs);
        for (int32_t g = 0; g < vectors; g++) {
            sum[g] = task == DECIDE ? sums[x * vectors + g] : vb_of(0);
        }
        for (int32_t k = 0; k < (eight ? 3 : 1); k++) {
            add_path(vectors, eight, crossing[k] + x * vectors, costs, small,
                     penalties[(k + 1) * pitch + x], sum);
        }
        if (task == LEAD_IN) {
            continue;
        }
        add_path(vectors, eight, along, costs, small, penalties[x], sum);
        vb lowest = vb_of(255);
        for (int32_t g = 0; g < vectors; g++) {
            if (task == DECIDE) {
                sum[g] = eight ? sum[g] : quartered(sum[g]);
                sum[g] = vb_add(sum[g], costs[g]) | b->unwanted[g];
                lowest = vb_min(lowest, sum[g]);
            }
            sums[x * vectors + g] = sum[g];
        }
        if (task == DECIDE) {
            winning_bytes[x % BATCH] = vb_first_equal(lowest, vb_whole_lowest(lowest));
            if (x % BATCH == 0) {
                decide(vectors, sums + x * vectors, winning_bytes, osw_min(BATCH, width - x),
                       b->args.matches + y * pitch + x);
            }
        }
    }
}

OSW_INLINE void cross(int32_t vectors, bool eight, const band *b, osw_row_range rows, bool down) {
    const size_t lines = b->args.width + b->args.band_rows + b->args.lead_in;
    const int32_t dy = down ? 1 : -1;
    memset(b->crossing[0], 0, (eight ? 3 : 1) * lines * vectors * sizeof(vb));
    int32_t y = down ? rows.outer_top : rows.outer_bottom - 1;
    for (int32_t count = 0; down ? y < rows.bottom : y >= rows.top; count++, y += dy) {
        if (y < rows.top || y >= rows.bottom) {
            run_row(vectors, eight, LEAD_IN, b, y, dy, count, NULL);
        } else {
            vb *sums = b->sums + (size_t)(y - rows.top) * b->args.width * vectors;
            run_row(vectors, eight, down ? DECIDE : GATHER, b, y, dy, count, sums);
        }
    }
}

/* With a constant number of vectors, a pixel's disparities stay in registers. */
#define DEFINE_SOLVER(name, vectors, eight)                                                        \
    static void name(const band *b, osw_row_range rows) {                                          \
        cross(vectors, eight, b, rows, false);                                                     \
        cross(vectors, eight, b, rows, true);                                                      \
    }

static inline int32_t count_vectors(const osw_pair_sgm_args *args) {
    return osw_divide_up(osw_path_steps(args->disparities), BYTES);
}

DEFINE_SOLVER(solve_one, 1, false)
DEFINE_SOLVER(solve_two, 2, false)
DEFINE_SOLVER(solve_three, 3, false)
DEFINE_SOLVER(solve_four, 4, false)
DEFINE_SOLVER(solve_many, count_vectors(&b->args), false)
DEFINE_SOLVER(solve_two_by_eight, 2, true)
DEFINE_SOLVER(solve_four_by_eight, 4, true)
DEFINE_SOLVER(solve_many_by_eight, count_vectors(&b->args), true)

typedef void solver(const band *b, osw_row_range rows);

static solver *choose_solver(int32_t vectors, int32_t paths) {
    if (paths == 8) {
        return vectors == 2   ? solve_two_by_eight
               : vectors == 4 ? solve_four_by_eight
                              : solve_many_by_eight;
    }
    solver *const few[] = {solve_one, solve_two, solve_three, solve_four};
    return vectors <= 4 ? few[vectors - 1] : solve_many;
}

void OSW_TUNED(pair_sgm)(const void *arguments, int32_t item, void *scratch) {
    band b = {.args = *(const osw_pair_sgm_args *)arguments};
    const osw_pair_sgm_args *args = &b.args;
    const int32_t vectors = count_vectors(args);
    const size_t lines = args->width + args->band_rows + args->lead_in;
    b.sums = (vb *)(args->workspace + item * osw_slot_bytes(args));
    for (int32_t k = 0; k < 3; k++) {
        b.crossing[k] = (vb *)scratch + (args->paths == 8 ? k * lines * vectors : 0);
    }
    b.stripe = osw_round_up((args->width + vectors) / vectors + BYTES, OSW_LANES);
    b.features = (uint8_t *)(b.crossing[2] + lines * vectors);
    b.penalties = b.features + OSW_DESCRIPTOR_FEATURES * vectors * b.stripe;
    for (int32_t d = 0; d < vectors * BYTES; d++) {
        const size_t byte = d % vectors * BYTES + d / vectors;
        ((uint8_t *)b.idle)[byte] = d < osw_path_steps(args->disparities) ? 0 : 255;
        ((uint8_t *)b.unwanted)[byte] = d < args->disparities ? 0 : 255;
    }
    for (int32_t i = 0; i < (2 * OSW_FLAT + 1) * 16; i++) {
        b.differences[i / 16][i % 16] = osw_abs(i / 16 - i % 16);
    }
    for (int32_t i = item; i < args->band_count; i += args->slots) {
        choose_solver(vectors, args->paths)(&b, osw_band_rows(args, args->first_band + i, 1));
    }
}
