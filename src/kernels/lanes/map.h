/* The map of surfels at the viewpoint: splat, merge, fill and smooth. */
#ifndef OSW_KERNELS_LANES_MAP_H
#define OSW_KERNELS_LANES_MAP_H

#include "kernels/arguments/panorama.h"
#include "kernels/lanes/maths.h"

/* The depth test. Its result does not depend on the order of the threads. */
// NOLINTNEXTLINE(readability-non-const-parameter)
OSW_INLINE void osw_keep_nearer(int32_t *target, int32_t surfel) {
#ifdef __CUDACC__
    atomicMax(target, surfel);
#else
    int32_t held = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (held < surfel && !__atomic_compare_exchange_n(target, &held, surfel, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
}

OSW_INLINE void osw_splat_at(const osw_splat_args *args, int32_t x, int32_t y, int32_t camera) {
    const int32_t cell = osw_index(args->layout, x, y, camera);
    const vi surfel = vi_load(args->surfels + cell);
    const vmask known = vi_less(vi_of(0), surfel);
    if (!v_any(known)) {
        return;
    }
    const osw_placement *placement = &args->placements[camera];
    const vf3 ray = vf3_load(args->rays, cell);
    const vf nearness = vf_from(OSW_NEARNESS_OF(surfel));
    const vf3 point =
        vf3_moved(vf3_rotated(placement->rotation, ray), placement->position, nearness);
    const vf length = vf_max(vf3_length(point), vf_of(1e-6F));
    const vf level = vf_max(vf_sqrt(point.x * point.x + point.z * point.z), vf_of(1e-6F));

    const int32_t width = args->map_width;
    const float density = (float)width * (float)(0.5 / OSW_PI);
    const vf column = vf_bearing(point.x, point.z) * density + 0.5F * (float)(width - 1);
    const vf row = vf_angle(level, 0.0F - point.y) * density - 0.5F;
    const vf size = vf_load(args->sizes + cell) * density;
    const vf half_height = vf_min(size / length, vf_of(8));
    const vf half_width = vf_min(half_height * length / level, vf_of(0.5F * (float)(width - 1)));

    int32_t left[OSW_LANES];
    int32_t right[OSW_LANES];
    int32_t top[OSW_LANES];
    int32_t bottom[OSW_LANES];
    int32_t drawn[OSW_LANES];
    vi_store(left, vi_truncate(vf_floor(column - half_width)) + 1);
    vi_store(right, vi_truncate(vf_floor(column + half_width)));
    vi_store(top, vi_max(vi_truncate(vf_floor(row - half_height)) + 1, vi_of(0)));
    vi_store(bottom,
             vi_if(known, vi_min(vi_truncate(vf_floor(row + half_height)), vi_of(width / 2 - 1)),
                   vi_of(-1)));
    vi_store(drawn, OSW_SURFEL(vi_round(vf_clamp(nearness / length, 0, OSW_MAX_NEARNESS)),
                               OSW_CONFIDENCE_OF(surfel), vi_load_u8(args->tones + cell)));

    int32_t *layer = args->layers + osw_index(args->map_layout, 0, 0, args->layer_of[camera]);
    for (int32_t lane = 0; lane < OSW_LANES; lane++) {
        for (int32_t j = top[lane]; j <= bottom[lane]; j++) {
            for (int32_t i = left[lane]; i <= right[lane]; i++) {
                const int32_t wrapped = i < 0 ? i + width : i >= width ? i - width : i;
                osw_keep_nearer(layer + j * args->map_layout.pitch + wrapped, drawn[lane]);
            }
        }
    }
}

OSW_INLINE void osw_merge_at(const osw_merge_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    vi surfels[OSW_LAYERS];
    vi say[OSW_LAYERS];
    vi total = vi_of(0);
    for (int32_t a = 0; a < OSW_LAYERS; a++) {
        int32_t *at = args->layers + osw_index(args->layout, x, y, a);
        surfels[a] = vi_load(at);
        vi_store(at, vi_of(0));
        /* Any measurement outweighs a guess. */
        const vi confidence = OSW_CONFIDENCE_OF(surfels[a]);
        say[a] =
            vi_if(vi_less(vi_of(0), confidence), confidence + 32, vi_min(surfels[a], vi_of(1)));
        total += confidence;
    }
    vi best = vi_of(0);
    vi best_sum = vi_of(0);
    vi best_confidence = vi_of(0);
    vi chosen = vi_of(0);
    for (int32_t a = 0; a < OSW_LAYERS; a++) {
        vi support = vi_of(0);
        vi sum = vi_of(0);
        vi confidence = vi_of(0);
        for (int32_t b = 0; b < OSW_LAYERS; b++) {
            const vmask agrees =
                vi_less(vi_abs((surfels[a] >> 16) - (surfels[b] >> 16)), vi_of(args->tolerance));
            support += vi_if(agrees, say[b], vi_of(0));
            sum += vi_if(agrees, say[b] * OSW_NEARNESS_OF(surfels[b]), vi_of(0));
            confidence += vi_if(agrees, OSW_CONFIDENCE_OF(surfels[b]), vi_of(0));
        }
        const vmask better = vi_less(best, support) & vi_less(vi_of(0), surfels[a]);
        best = vi_if(better, support, best);
        best_sum = vi_if(better, sum, best_sum);
        best_confidence = vi_if(better, confidence, best_confidence);
        chosen = vi_if(better, surfels[a], chosen);
    }
    const vi nearness = vi_round(vf_from(best_sum) / vf_from(vi_max(best, vi_of(1))));
    /* Full confidence takes two cameras, and each that disagrees takes half of its own away. */
    const vi net = (3 * best_confidence - total) >> 2;
    const vi confidence = vi_max(vi_min(net, vi_of(255)), vi_min(best_confidence, vi_of(1)));
    vi_store(args->map + osw_index(args->layout, x, y, 0),
             vi_if(vi_less(vi_of(0), chosen), OSW_SURFEL(nearness, confidence, OSW_TONE_OF(chosen)),
                   vi_of(0)));
}

/* Pixels from x on, round the wrap. x is within one width of the row. */
OSW_INLINE vi osw_load_wrapped(const int32_t *row, int32_t x, int32_t width) {
    if (x >= 0 && x + OSW_LANES <= width) {
        return vi_load(row + x);
    }
    vi column = vi_counting(x);
    column = vi_if(vi_less(column, vi_of(0)), column + width, column);
    column = vi_if(vi_less(column, vi_of(width)), column, column - width);
    return vi_gather(row, vi_min(column, vi_of(width - 1)));
}

/* The first surfel in a direction that has at least this confidence, or 0; and 1 / its distance. */
OSW_INLINE vi osw_look_along(const osw_fill_args *args, int32_t x, int32_t y, int32_t direction,
                             vmask searching, vi confidence, vf *closeness) {
    const int32_t width = args->extent.width;
    const int32_t dx = direction == 0 ? 1 : direction == 1 ? -1 : 0;
    const int32_t dy = direction == 2 ? 1 : direction == 3 ? -1 : 0;
    vi first = vi_of(0);
    *closeness = vf_of(0);
    /* The steps stay short enough to land in a thin overlap. */
    for (int32_t r = 1; r <= args->reach && v_any(searching);
         r += osw_min((r + 3) / 4, width / 64 + 1)) {
        const int32_t row = y + dy * r;
        if (row < 0 || row >= args->extent.height) {
            break;
        }
        const vi other = osw_load_wrapped(args->holed + row * args->pitch, x + dx * r, width);
        const vmask found = searching & vi_less(vi_of(0), other) &
                            v_not(vi_less(OSW_CONFIDENCE_OF(other), confidence));
        first = vi_if(found, other, first);
        *closeness = vf_if(found, vf_of(1.0F / (float)r), *closeness);
        searching = searching & v_not(found);
    }
    return first;
}

OSW_INLINE void osw_fill_at(const osw_fill_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    const vi own = vi_load(args->holed + y * args->pitch + x);
    const vmask hole = vi_equal(own, vi_of(0));
    const vmask unmeasured = vi_equal(OSW_CONFIDENCE_OF(own), vi_of(0));
    vi result = own;
    if (v_any(unmeasured)) {
        vi farthest = vi_of(INT32_MAX);
        vf sum = vf_of(0);
        vf weights = vf_of(0);
        for (int32_t direction = 0; direction < 4; direction++) {
            vf closeness;
            const vi other = osw_look_along(args, x, y, direction, unmeasured,
                                            vi_if(hole, vi_of(0), vi_of(OSW_TRUSTED)), &closeness);
            farthest = vi_if(vi_less(vi_of(0), other), vi_min(farthest, other), farthest);
            sum += closeness * vf_from(OSW_NEARNESS_OF(other));
            weights += closeness;
        }
        const vmask alone = vi_equal(farthest, vi_of(INT32_MAX));
        /* Too far a guess bends the picture less than too near a one. */
        const float caution = 16.0F / (float)args->extent.width;
        sum += caution * vf_from(OSW_NEARNESS_OF(farthest));
        const vi between = vi_round(vf_max(sum, vf_of(0)) / (weights + caution));
        result = vi_if(unmeasured & v_not(alone), OSW_SURFEL(between, 0, OSW_TONE_OF(own)), own);
        result = vi_if(hole, vi_if(alone, vi_of(OSW_SURFEL(args->far, 0, 0)), farthest & ~0xFF00),
                       result);
    }
    vi_store(args->map + y * args->pitch + x, result);
}

OSW_INLINE void osw_smooth_at(const osw_smooth_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    const int32_t width = args->extent.width;
    const int32_t reach = osw_min(args->stride, osw_min(y, args->extent.height - 1 - y));
    const int32_t *row = args->rough + y * args->pitch;
    const vi own = vi_load(row + x);
    const vi nearness = own >> 16;
    const vi confidence = OSW_CONFIDENCE_OF(own);
    /* The less sure a pixel is, the further its neighbours may move it; a guess, any distance. */
    const vi leeway = (vi_max(64 - confidence, vi_of(0)) * args->tolerance >> 3) + args->tolerance;
    const vi tolerance = vi_if(vi_equal(confidence, vi_of(0)), vi_of(65535), leeway);
    vi weights = confidence + 8;
    vi shift = vi_of(0);
    for (int32_t direction = 0; direction < 4; direction++) {
        const int32_t dx = (direction == 3 ? 1 : direction - 1) * args->stride;
        const int32_t dy = direction == 3 ? 0 : reach * args->pitch;
        const vi a = osw_load_wrapped(row + dy, x + dx, width);
        const vi b = osw_load_wrapped(row - dy, x - dx, width);
        const vi bend = (a >> 16) + (b >> 16) - 2 * nearness;
        const vmask in_line = vi_less(vi_abs(bend), tolerance) &
                              vi_less(vi_abs((a >> 16) - (b >> 16)), 2 * tolerance);
        const vi weight =
            vi_if(in_line, vi_min(OSW_CONFIDENCE_OF(a), OSW_CONFIDENCE_OF(b)) + 8, vi_of(0));
        weights += 2 * weight;
        shift += weight * bend;
    }
    const vi smoothed = vi_round(vf_from(nearness) + vf_from(shift) / vf_from(weights));
    vi_store(args->map + y * args->pitch + x, smoothed << 16 | (own & 0xFFFF));
}

#endif
