/* The panorama: each pixel's distance from the map, and its colour from the cameras that see it. */
#ifndef OSW_KERNELS_LANES_RENDER_H
#define OSW_KERNELS_LANES_RENDER_H

#include "kernels/lanes/blend.h"

OSW_INLINE void osw_render_write(const osw_render_args *args, int32_t x, int32_t y,
                                 const osw_pixels *pixels) {
    if (args->painted != NULL) {
        vi_store(args->painted + y * args->map_pitch + x,
                 osw_pack_colour(args->exposure, pixels->colour));
    }
    if (args->panorama.data != NULL) {
        const vf top = vf_of((float)osw_full_scale(args->frame.format));
        const vrgb pixel = {vi_round(vf_min(pixels->colour.x, top)),
                            vi_round(vf_min(pixels->colour.y, top)),
                            vi_round(vf_min(pixels->colour.z, top))};
        osw_write_pixels(&args->panorama, args->frame.format, x, y, pixel);
    }
    if (args->distance.data != NULL) {
        /* One NaN for every back end: arithmetic on NaN leaves its bits to the processor. */
        const vmask known =
            vi_less(vi_of(0), pixels->cameras) & vf_less(vf_of(0), vf_of(args->metres));
        osw_write_floats(&args->distance, x, y,
                         vf_if(known, args->metres / pixels->nearness, vf_of(NAN)));
    }
    if (args->confidence.data != NULL) {
        osw_write_bytes(&args->confidence, x, y,
                        vi_if(vi_less(vi_of(1), pixels->cameras), pixels->confidence, vi_of(0)));
    }
}

/* From a pane's first pixel to its neighbour's, or to the panorama's last. */
OSW_INLINE float osw_per_pixel(int32_t first, int32_t size) {
    return 1.0F / (float)osw_clamp(size - 1 - first, 1, OSW_PANE);
}

/* Does up to OSW_BATCH rows from (x, y), within one pane. */
OSW_INLINE void osw_render_column(const osw_render_args *args, const osw_pane *pane, int32_t x,
                                  int32_t y) {
    const int32_t left = x / OSW_PANE * OSW_PANE;
    const int32_t top = y / OSW_PANE * OSW_PANE;
    const int32_t count = osw_clamp(args->extent.height - y, 1, OSW_BATCH);
    osw_column column;
    column.x = x;
    column.top = y;
    column.across = vf_from(vi_counting(x - left)) * osw_per_pixel(left, args->extent.width);
    column.first_down = (float)(y - top);
    column.down_per_row = osw_per_pixel(top, args->extent.height);
    const osw_map_columns place = osw_place_columns(args, x);
    if (args->map != NULL) {
        osw_enlarge(args, &place, y, count, column.batch);
    }
    for (int32_t i = 0; args->map == NULL && i < OSW_BATCH; i++) {
        column.batch[i].nearness = vf_of((float)args->nearness);
        column.batch[i].confidence = column.batch[i].farthest = column.batch[i].nearest = vi_of(0);
        column.batch[i].outline = vi_less(vi_of(0), vi_of(0));
    }
    osw_shade(args, pane, count, &column);
    for (int32_t i = 0; i < OSW_BATCH && i < count; i++) {
        if (v_any(column.batch[i].outline)) {
            osw_take_sides(args, &place, y + i, &column.batch[i]);
        }
        osw_render_write(args, x, y + i, &column.batch[i]);
    }
}

#ifndef __CUDACC__
/* A pane's rows are too many streams for the processor to foresee. */
OSW_INLINE void osw_expect_writes(const osw_picture *picture, int32_t offset, int32_t top) {
    for (int32_t y = top; picture->data != NULL && y < top + OSW_PANE && y < picture->height; y++) {
        __builtin_prefetch(osw_picture_row(picture, y) + osw_min(offset, picture->stride - 1), 1);
    }
}

static inline void osw_render_panes(const osw_render_args *arguments, int32_t row) {
    const osw_render_args args = *arguments;
    const int32_t top = row * OSW_PANE;
    _Alignas(64) osw_pane pane;
    for (int32_t left = 0; left < args.extent.width; left += OSW_PANE) {
        for (int32_t first = 0; first < OSW_PANE_TRIALS; first += OSW_LANES) {
            const osw_trial_points points = osw_place_trials(&args, left, top, first);
            for (int32_t camera = 0; camera < args.frame.cameras; camera++) {
                osw_try_camera(&args, camera, &points, pane.trials[camera] + first);
            }
        }
        for (int32_t camera = 0; camera < args.frame.cameras; camera++) {
            osw_sum_up_trials(&pane, camera);
        }
        for (int32_t camera = 0; camera < args.frame.cameras; camera++) {
            osw_cast_camera(&args, &pane, camera);
        }
        osw_expect_writes(&args.panorama,
                          (left + 2 * OSW_PANE) * osw_pixel_bytes(args.frame.format), top);
        osw_expect_writes(&args.distance, (left + 2 * OSW_PANE) * (int32_t)sizeof(float), top);
        for (int32_t y = top; y < osw_min(top + OSW_PANE, args.extent.height); y += OSW_BATCH) {
            for (int32_t x = left; x < osw_min(left + OSW_PANE, args.extent.width);
                 x += OSW_LANES) {
                osw_render_column(&args, &pane, x, y);
            }
        }
    }
}
#endif

#endif
