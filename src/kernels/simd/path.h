/* One step along paths of semi-global matching, for the sweep and for pairs. */
#ifndef OSW_KERNELS_SIMD_PATH_H
#define OSW_KERNELS_SIMD_PATH_H

#include "kernels/simd/vector.h"

#include "kernels/arguments/sgm.h"

typedef enum osw_arrangement {
    /* Each segment is a line of its own, and vector g holds its steps from 16 g on. For few steps.
     */
    OSW_SEGMENTED,
    /* One line, with step i * vectors + g in byte i of vector g: neighbours are whole vectors. */
    OSW_STRIPED
} osw_arrangement;

/* `relative` holds the last cell's path costs, less their minimum. */
OSW_INLINE void osw_advance(osw_arrangement arrangement, int32_t vectors, vb *relative,
                            const vb *costs, vb small, vb large, vb *excess) {
    const vb none = vb_of(255);
    const bool striped = arrangement == OSW_STRIPED;
    const vb past_end = striped ? vb_whole_upper(relative[0]) : none;
    vb previous = striped ? vb_whole_lower(relative[vectors - 1]) : none;
    vb lowest = none;
    for (int32_t g = 0; g < vectors; g++) {
        const vb own = relative[g];
        const vb next = g + 1 < vectors ? relative[g + 1] : past_end;
        const vb beside =
            striped ? vb_min(previous, next) : vb_min(vb_lower(previous, own), vb_upper(own, next));
        excess[g] = vb_min(vb_min(own, large), vb_add(beside, small));
        lowest = vb_min(lowest, vb_add(costs[g], excess[g]));
        previous = own;
    }
    lowest = striped ? vb_whole_lowest(lowest) : vb_lowest(lowest);
    for (int32_t g = 0; g < vectors; g++) {
        relative[g] = vb_subtract(vb_add(costs[g], excess[g]), lowest);
    }
}

#endif
