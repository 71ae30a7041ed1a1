#include "kernels/match_rules.h"
#include "kernels/variants.h"

static int32_t partner_cost(const osw_match_args *args, int32_t cell, int32_t partner,
                            int32_t step) {
    const int32_t reach = args->reaches[cell];
    if (step < OSW_FIRST_OF(reach, partner) || step > OSW_LAST_OF(reach, partner)) {
        return OSW_NOT_SEEN;
    }
    const osw_link *link = &args->links[cell];
    const size_t entry = (size_t)link->track[partner] * args->tracks.steps + step;
    const int32_t offset = args->tracks.starts[entry / OSW_RUN] + (args->tracks.picks[entry] & 255);
    const int32_t right = args->tracks.weights[entry] >> 8;
    int32_t cost = 0;
    for (int32_t feature = 0; feature < OSW_FEATURES; feature++) {
        const uint8_t *own =
            args->features + link->feature[partner] + feature * args->feature_pitch;
        const int32_t sample = own[offset] * (16 - right) + own[offset + 1] * right;
        cost += osw_feature_cost(&args->model, feature, sample - 16 * own[0]);
    }
    return cost;
}

static void match_step(const osw_match_args *args, int32_t corner, int32_t step, uint8_t *bare) {
    const int32_t radius = args->radius;
    const int32_t side = OSW_TILE + 2 * radius;
    for (int32_t i = 0; i < side * side; i++) {
        const int32_t cell = corner + (i / side - radius) * args->cell_pitch + i % side - radius;
        bare[i] = (uint8_t)osw_joint_cost(&args->model, partner_cost(args, cell, 0, step),
                                          partner_cost(args, cell, 1, step));
    }
    for (int32_t y = 0; y < OSW_TILE; y++) {
        for (int32_t x = 0; x < OSW_TILE; x++) {
            int32_t sum = 0;
            for (int32_t j = 0; j <= 2 * radius; j++) {
                for (int32_t i = 0; i <= 2 * radius; i++) {
                    sum += bare[(y + j) * side + x + i];
                }
            }
            const int32_t cell = corner + y * args->cell_pitch + x;
            args->costs[(size_t)cell * args->steps + step] =
                osw_is_linked(args->reaches[cell]) ? osw_window_cost(&args->model, sum) : 0;
        }
    }
}

void osw_reference_match(const void *arguments, int32_t item, void *scratch) {
    const osw_match_args *args = arguments;
    int32_t begin;
    int32_t end;
    osw_tile_steps(args, item, &begin, &end);
    for (int32_t step = begin; step < end; step++) {
        match_step(args, args->tiles[item], step, scratch);
    }
}
