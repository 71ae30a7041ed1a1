/* Match, with a cell's steps across the lanes. */
#include "kernels/simd/vector.h"

#include "kernels/match_rules.h"
#include "kernels/variants.h"

#include <string.h>

static const uint16_t COUNTING[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                      22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

/* Steps come in whole groups, so a tile's count of vectors is a multiple of this. */
enum { GROUP_VECTORS = (OSW_GROUP + OSW_HALVES - 1) / OSW_HALVES };

typedef struct tile_state {
    osw_match_args args;
    int32_t begin; /* the steps to write */
    int32_t end;
    int32_t first; /* where the vectors of steps start */
    vh limits[OSW_FEATURES];
    vh tone_slack;
} tile_state;

/* One cell and one partner. */
typedef struct comparison {
    const uint8_t *features;
    size_t entry;
    vh own[OSW_FEATURES];
} comparison;

OSW_INLINE comparison prepare(const tile_state *tile, const osw_link *link, int32_t partner) {
    comparison with = {.features = tile->args.features + link->feature[partner],
                       .entry = (size_t)link->track[partner] * tile->args.tracks.steps};
    for (int32_t feature = 0; feature < OSW_FEATURES; feature++) {
        with.own[feature] = (vh)vb_of(with.features[feature * tile->args.feature_pitch]) >> 8 << 4;
    }
    return with;
}

OSW_INLINE vh compare_steps(const tile_state *tile, const comparison *with, int32_t step) {
    const osw_tracks *tracks = &tile->args.tracks;
    const size_t entry = with->entry + step;
    const vb picks = (vb)vh_load(tracks->picks + entry);
    const vh weights = vh_load(tracks->weights + entry);
    vh cost = vh_of(0);
    for (int32_t feature = 0; feature < OSW_FEATURES; feature++) {
        const vb run = vb_gather(with->features + feature * tile->args.feature_pitch,
                                 tracks->starts + entry / OSW_RUN);
        vh size = vh_abs(vh_blend(vb_pick(run, picks), weights) - with->own[feature]);
        if (feature == OSW_TONE) {
            size = vh_subtract(size, tile->tone_slack) << 1;
        }
        cost += vh_min(size, tile->limits[feature]);
    }
    return cost;
}

OSW_INLINE vh within_reach(int32_t reach, int32_t partner, int32_t step) {
    const vh steps = vh_load(COUNTING) + (uint16_t)step;
    return (vh)(vh_min(vh_max(steps, vh_of(OSW_FIRST_OF(reach, partner))),
                       vh_of(OSW_LAST_OF(reach, partner))) == steps) &
           vh_of(OSW_FIRST_OF(reach, partner) <= OSW_LAST_OF(reach, partner) ? 65535 : 0);
}

OSW_INLINE vh either(vh test, vh then, vh otherwise) { return (then & test) | (otherwise & ~test); }

OSW_INLINE vh joint(vh a, vh b) { return (a + b + (vh_min(a, b) << 1)) >> 4; }

OSW_INLINE bool sees_all(const tile_state *tile, int32_t reach, int32_t partner) {
    return OSW_FIRST_OF(reach, partner) <= tile->begin &&
           OSW_LAST_OF(reach, partner) >= tile->end - 1;
}

OSW_INLINE void cost_cell(const tile_state *tile, int32_t cell, int32_t vectors, vh *costs) {
    const int32_t reach = tile->args.reaches[cell];
    if (!osw_is_linked(reach)) {
        for (int32_t i = 0; i < vectors; i++) {
            costs[i] = vh_of(tile->args.model.unseen >> 2);
        }
        return;
    }
    const comparison first = prepare(tile, &tile->args.links[cell], 0);
    const bool first_sees_all = sees_all(tile, reach, 0);
    const bool all_seen = first_sees_all || sees_all(tile, reach, 1);
    const vh unseen = vh_of(all_seen ? 0 : osw_unseen_cost(&tile->args, cell));
    if (OSW_FIRST_OF(reach, 1) > OSW_LAST_OF(reach, 1)) {
        for (int32_t i = 0, step = tile->first; i < vectors; i++, step += OSW_HALVES) {
            const vh cost = compare_steps(tile, &first, step);
            costs[i] =
                (first_sees_all ? cost : either(within_reach(reach, 0, step), cost, unseen)) >> 2;
        }
        return;
    }
    const comparison second = prepare(tile, &tile->args.links[cell], 1);
    const bool both_see_all = first_sees_all && sees_all(tile, reach, 1);
    for (int32_t i = 0, step = tile->first; i < vectors; i++, step += OSW_HALVES) {
        vh a = compare_steps(tile, &first, step);
        vh b = compare_steps(tile, &second, step);
        if (!both_see_all) {
            const vh b_sees = within_reach(reach, 1, step);
            a = either(within_reach(reach, 0, step), a, either(b_sees, b, unseen));
            b = either(b_sees, b, a);
        }
        costs[i] = joint(a, b);
    }
}

/* Slides the window along sums of its columns. */
OSW_INLINE void write_row(const tile_state *tile, int32_t cell, int32_t vectors,
                          const vh *columns) {
    const osw_match_args *args = &tile->args;
    const vh steep = vh_of(args->model.steep);
    const vh gentle = vh_of(args->model.gentle);
    const vh knee = vh_of(args->model.knee);
    for (int32_t i = 0, step = tile->first; i < vectors; i++, step += OSW_HALVES) {
        uint8_t *to = args->costs + (size_t)cell * args->steps + step;
        vh sum = vh_of(0);
        for (int32_t x = 0; x < 2 * args->radius; x++) {
            sum += columns[x * vectors + i];
        }
        for (int32_t x = 0; x < OSW_TILE; x++, to += args->steps) {
            sum += columns[(x + 2 * args->radius) * vectors + i];
            const vh cost =
                osw_is_linked(args->reaches[cell + x])
                    ? vh_min(vh_multiply_high(sum, steep), vh_multiply_high(sum, gentle) + knee)
                    : vh_of(0);
            for (int32_t k = 0; k < OSW_HALVES; k += OSW_GROUP) {
                if (OSW_HALVES <= OSW_GROUP || (step + k >= tile->begin && step + k < tile->end)) {
                    vh_store_group(to + k, (whole)cost, k / OSW_GROUP);
                }
            }
            sum -= columns[x * vectors + i];
        }
    }
}

OSW_INLINE void match_tile(const tile_state *tile, int32_t corner, int32_t vectors, vh *scratch) {
    const osw_match_args *args = &tile->args;
    const int32_t radius = args->radius;
    const int32_t side = OSW_TILE + 2 * radius;
    const int32_t length = side * vectors;
    vh *columns = scratch;
    vh *ring = columns + length; /* the window's rows */
    memset(scratch, 0, (size_t)(2 * radius + 2) * length * sizeof(vh));
    for (int32_t y = 0; y < side; y++) {
        const int32_t left = corner + (y - radius) * args->cell_pitch - radius;
        vh *row = ring + y % (2 * radius + 1) * length;
        for (int32_t x = 0; x < side; x++) {
            vh costs[OSW_MAX_STEPS / OSW_HALVES];
            if (x % 4 == 0 && y + 1 < side) {
                __builtin_prefetch(&args->links[left + args->cell_pitch + x]);
                __builtin_prefetch(&args->reaches[left + args->cell_pitch + x]);
            }
            cost_cell(tile, left + x, vectors, costs);
            for (int32_t i = 0; i < vectors; i++) {
                columns[x * vectors + i] += costs[i] - row[x * vectors + i];
                row[x * vectors + i] = costs[i];
            }
        }
        if (y >= 2 * radius) {
            write_row(tile, corner + (y - 2 * radius) * args->cell_pitch, vectors, columns);
        }
    }
}

void OSW_TUNED(match)(const void *arguments, int32_t item, void *scratch) {
    tile_state tile = {.args = *(const osw_match_args *)arguments};
    osw_tile_steps(arguments, item, &tile.begin, &tile.end);
    if (tile.begin == tile.end) {
        return;
    }
    tile.first = tile.begin / OSW_HALVES * OSW_HALVES;
    tile.tone_slack = vh_of(tile.args.model.tone_slack);
    for (int32_t feature = 0; feature < OSW_FEATURES; feature++) {
        tile.limits[feature] = vh_of(tile.args.model.limits[feature]);
    }
    /* With a constant count, a cell's costs stay in registers. */
    const int32_t corner = tile.args.tiles[item];
    const int32_t vectors = osw_divide_up(tile.end - tile.first, OSW_HALVES);
    switch (vectors) {
    case GROUP_VECTORS:
        match_tile(&tile, corner, GROUP_VECTORS, scratch);
        break;
    case 2 * GROUP_VECTORS:
        match_tile(&tile, corner, 2 * GROUP_VECTORS, scratch);
        break;
    case 3 * GROUP_VECTORS:
        match_tile(&tile, corner, 3 * GROUP_VECTORS, scratch);
        break;
    default:
        match_tile(&tile, corner, vectors, scratch);
        break;
    }
}
