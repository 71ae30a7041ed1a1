/* Places in a map of the whole sphere, which wraps from right to left. */
#ifndef OSW_KERNELS_LANES_SPHERE_H
#define OSW_KERNELS_LANES_SPHERE_H

#include "kernels/lanes/maths.h"

/* Where a direction lies in a map. Returns its length in the horizon's plane. */
OSW_INLINE vf osw_find_in_map(vf3 point, int32_t width, vf *column, vf *row) {
    const vf level = vf_max(vf_sqrt(point.x * point.x + point.z * point.z), vf_of(1e-6F));
    const float density = (float)width * (float)(0.5 / OSW_PI);
    *column = vf_bearing(point.x, point.z) * density + 0.5F * (float)(width - 1);
    *row = vf_angle(level, 0.0F - point.y) * density - 0.5F;
    return level;
}

/* For columns within one width of the row. */
OSW_INLINE vi osw_wrapped(vi column, int32_t width) {
    return vi_if(vi_less(column, vi_of(0)), column + width,
                 vi_if(vi_less(column, vi_of(width)), column, column - width));
}

/* Pixels from x on. */
OSW_INLINE vi osw_load_wrapped(const int32_t *row, int32_t x, int32_t width) {
    if (x >= 0 && x + OSW_LANES <= width) {
        return vi_load(row + x);
    }
    return vi_gather(row, vi_min(osw_wrapped(vi_counting(x), width), vi_of(width - 1)));
}

/* The rows to a neighbour `stride` away: fewer near a pole, so that its opposite is there too. */
OSW_INLINE int32_t osw_rows_to_neighbour(osw_extent extent, int32_t stride, int32_t y) {
    return osw_min(stride, osw_min(y, extent.height - 1 - y));
}

/* Eight neighbours in opposite pairs. The last pair lies in the pixels' own row. */
#define OSW_NEIGHBOURS 8

OSW_INLINE void osw_load_neighbours(const int32_t *plane, osw_extent extent, int32_t pitch,
                                    int32_t stride, int32_t x, int32_t y, vi *neighbours) {
    const int32_t *row = plane + y * pitch;
    const int32_t down = osw_rows_to_neighbour(extent, stride, y) * pitch;
    const int32_t dx[OSW_NEIGHBOURS] = {-stride, stride, 0, 0, stride, -stride, stride, -stride};
    const int32_t dy[OSW_NEIGHBOURS] = {down, -down, down, -down, down, -down, 0, 0};
    if (x >= stride && x + stride + OSW_LANES <= extent.width) {
        for (int32_t k = 0; k < OSW_NEIGHBOURS; k++) {
            neighbours[k] = vi_load(row + dy[k] + x + dx[k]);
        }
        return;
    }
    for (int32_t k = 0; k < OSW_NEIGHBOURS; k++) {
        neighbours[k] = osw_load_wrapped(row + dy[k], x + dx[k], extent.width);
    }
}

#endif
