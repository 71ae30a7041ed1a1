/* The panorama: each pixel's distance from the map, and its colour from the cameras that see it. */
#ifndef OSW_KERNELS_LANES_RENDER_H
#define OSW_KERNELS_LANES_RENDER_H

#include "kernels/arguments/panorama.h"
#include "kernels/lanes/camera.h"
#include "kernels/lanes/vote.h"

#define OSW_FOR_EACH_BIT(i, bits)                                                                  \
    for (int32_t i = 0; (i) < OSW_BATCH && (bits) >> (i) != 0; (i)++)                              \
        if (((bits) >> (i)&1) != 0)

/* A vector of pixels on its way. The CPU takes OSW_BATCH of them through each stage together: one
 * vector's work is a long chain of divisions and gathers, and only short loops let those overlap.
 */
typedef struct osw_pixels {
    int32_t x;
    vf3 direction;
    vf nearness;
    vi confidence;
    vi farthest; /* of the surfels round it */
    vi nearest;
    vf3 colour;
    vf weights;
    vi cameras;
} osw_pixels;

/* Whether the camera has measured something in front of the point. */
OSW_INLINE vmask osw_hidden(const osw_render_args *args, int32_t camera,
                            const osw_sighting *sighting, vf nearness) {
    const vi occluder = osw_cell_under(args->occluders, args->cell_layout, args->grids, camera,
                                       sighting->u, sighting->v);
    return vf_less(nearness, vf_from(occluder - args->jump) * sighting->length);
}

OSW_INLINE void osw_add_camera(const osw_render_args *args, int32_t camera, osw_pixels *batch,
                               int32_t count) {
    const osw_placement *placement = &args->placements[camera];
    const osw_picture *picture = &args->frame.pictures[camera];
    const osw_optics *optics = &args->optics[camera];
    osw_sighting sightings[OSW_BATCH];
    uint32_t seen = 0;
    for (int32_t i = 0; i < OSW_BATCH && i < count; i++) {
        const vf3 towards =
            vf3_moved(batch[i].direction, placement->position, 0.0F - batch[i].nearness);
        seen |= (uint32_t)osw_sight(optics, placement, picture, towards, &sightings[i]) << i;
    }
    vf weights[OSW_BATCH];
    OSW_FOR_EACH_BIT(i, seen) {
        const vi inside = osw_weight_of(optics, &sightings[i]);
        weights[i] = vf_from(inside) * vf_from(inside) * vf_from(inside);
        batch[i].cameras += vi_min(inside, vi_of(1));
        if (!v_any(vi_less(vi_of(0), inside))) {
            seen &= ~(1U << i);
        }
    }
    OSW_FOR_EACH_BIT(i, args->map != NULL ? seen : 0) {
        /* Not zero: where every camera is blocked, some colour is better than none. */
        weights[i] = vf_if(osw_hidden(args, camera, &sightings[i], batch[i].nearness),
                           weights[i] * (1.0F / 256), weights[i]);
    }
    osw_bilinear_taps taps[OSW_BATCH];
    OSW_FOR_EACH_BIT(i, seen) {
        batch[i].weights += weights[i];
        weights[i] *= osw_rim_gain(optics, args->exposure, sightings[i].u, sightings[i].v);
        taps[i] = osw_find_taps(picture, args->frame.format, sightings[i].u, sightings[i].v);
    }
    const float *gains = args->exposure->gains[camera];
    OSW_FOR_EACH_BIT(i, seen) {
        const vf3 colour = osw_read_bilinear(picture, args->frame.format, &taps[i]);
        batch[i].colour.x += colour.x * (weights[i] * gains[0]);
        batch[i].colour.y += colour.y * (weights[i] * gains[1]);
        batch[i].colour.z += colour.z * (weights[i] * gains[2]);
    }
}

OSW_INLINE void osw_shade(const osw_render_args *args, osw_pixels *batch, int32_t count) {
    for (int32_t i = 0; i < OSW_BATCH && i < count; i++) {
        batch[i].colour.x = batch[i].colour.y = batch[i].colour.z = batch[i].weights = vf_of(0);
        batch[i].cameras = vi_of(0);
    }
    for (int32_t camera = 0; camera < args->frame.cameras; camera++) {
        osw_add_camera(args, camera, batch, count);
    }
    for (int32_t i = 0; i < OSW_BATCH && i < count; i++) {
        const vf scale = (1.0F / OSW_BILINEAR_GAIN) / vf_max(batch[i].weights, vf_of(1e-6F));
        batch[i].colour.x *= scale;
        batch[i].colour.y *= scale;
        batch[i].colour.z *= scale;
    }
}

/* A pixel's place in the map: its four neighbours start at (column, row). */
typedef struct osw_map_place {
    vi column;
    vf right;
    int32_t row;
    float down;
} osw_map_place;

OSW_INLINE osw_map_place osw_place_in_map(const osw_render_args *args, int32_t x, int32_t y) {
    const float scale = (float)args->map_width / (float)args->extent.width;
    const vi column = vi_min(vi_counting(x), vi_of(args->extent.width - 1));
    const vf u = (vf_from(column) + 0.5F) * scale - 0.5F;
    const float v = ((float)y + 0.5F) * scale - 0.5F;
    const osw_map_place place = {vi_truncate(vf_floor(u)), u - vf_floor(u), (int32_t)floorf(v),
                                 v - floorf(v)};
    return place;
}

OSW_INLINE vi osw_map_neighbour(const osw_render_args *args, const osw_map_place *place, int32_t i,
                                int32_t j) {
    const int32_t width = args->map_width;
    const int32_t *row = args->map + osw_clamp(place->row + j, 0, width / 2 - 1) * args->map_pitch;
    vi column = place->column + i;
    /* The map is no finer than the panorama, so the lanes' columns lie close together. */
    if (OSW_LANES > 1 && vi_first(column) >= 0 && vi_first(column) + OSW_LANES < width &&
        !v_any(vi_less(vi_of(OSW_LANES - 1), column - vi_first(column)))) {
        return vi_pick(vi_load(row + vi_first(column)), column - vi_first(column));
    }
    column = vi_if(vi_less(column, vi_of(0)), column + width, column);
    return vi_gather(row, vi_if(vi_less(column, vi_of(width)), column, column - width));
}

OSW_INLINE vmask osw_on_outline(const osw_render_args *args, const osw_pixels *pixels) {
    return vi_less(vi_of(args->jump), (pixels->nearest >> 16) - (pixels->farthest >> 16));
}

/* On an outline, interpolating would invent a surface between the two. Nothing hides the nearer
 * one, so the cameras show the pixel's true tone there, and that decides its side. */
OSW_INLINE void osw_take_sides(const osw_render_args *args, int32_t y, osw_pixels *pixels) {
    const osw_map_place place = osw_place_in_map(args, pixels->x, y);
    const vi tone = osw_tone(osw_brightness(args->exposure, osw_grey(pixels->colour)));
    osw_vote vote = osw_vote_begin(tone, pixels->farthest, pixels->nearest);
    for (int32_t j = -1; j <= 2; j++) {
        for (int32_t i = -1; i <= 2; i++) {
            const vf dx = (float)i - place.right;
            const float dy = (float)j - place.down;
            osw_vote_add(&vote, osw_map_neighbour(args, &place, i, j),
                         vf_max(4.5F - (dx * dx + dy * dy), vf_of(0)));
        }
    }
    const vi side = osw_vote_result(&vote);
    const vmask outline = osw_on_outline(args, pixels);
    pixels->nearness = vf_if(outline, vf_from(OSW_NEARNESS_OF(side)), pixels->nearness);
    pixels->confidence = vi_if(outline, (OSW_CONFIDENCE_OF(side) + 1) >> 1, pixels->confidence);
}

OSW_INLINE vf osw_bilinear(const osw_map_place *place, vi a, vi b, vi c, vi d) {
    const vf top = vf_from(a) + vf_from(b - a) * place->right;
    const vf bottom = vf_from(c) + vf_from(d - c) * place->right;
    return top + (bottom - top) * place->down;
}

OSW_INLINE void osw_render_write(const osw_render_args *args, int32_t y, const osw_pixels *pixels) {
    const int32_t x = pixels->x;
    if (args->panorama.data != NULL) {
        const float top = (float)osw_full_scale(args->frame.format);
        const vrgb pixel = {vi_round(vf_clamp(pixels->colour.x, 0, top)),
                            vi_round(vf_clamp(pixels->colour.y, 0, top)),
                            vi_round(vf_clamp(pixels->colour.z, 0, top))};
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

OSW_INLINE void osw_aim(const osw_render_args *args, int32_t x, int32_t y, osw_pixels *pixels) {
    const float level = args->latitudes[1][y];
    pixels->x = x;
    pixels->direction.x = vf_load(args->longitudes[0] + x) * level;
    pixels->direction.y = vf_of(args->latitudes[0][y]);
    pixels->direction.z = vf_load(args->longitudes[1] + x) * level;
    if (args->map == NULL) {
        pixels->nearness = vf_of((float)args->nearness);
        pixels->confidence = pixels->farthest = pixels->nearest = vi_of(0);
        return;
    }
    const osw_map_place place = osw_place_in_map(args, x, y);
    const vi a = osw_map_neighbour(args, &place, 0, 0);
    const vi b = osw_map_neighbour(args, &place, 1, 0);
    const vi c = osw_map_neighbour(args, &place, 0, 1);
    const vi d = osw_map_neighbour(args, &place, 1, 1);
    pixels->farthest = vi_min(vi_min(a, b), vi_min(c, d));
    pixels->nearest = vi_max(vi_max(a, b), vi_max(c, d));
    pixels->nearness =
        vf_if(osw_on_outline(args, pixels), vf_from(OSW_NEARNESS_OF(pixels->nearest)),
              osw_bilinear(&place, OSW_NEARNESS_OF(a), OSW_NEARNESS_OF(b), OSW_NEARNESS_OF(c),
                           OSW_NEARNESS_OF(d)));
    pixels->confidence = vi_round(osw_bilinear(&place, OSW_CONFIDENCE_OF(a), OSW_CONFIDENCE_OF(b),
                                               OSW_CONFIDENCE_OF(c), OSW_CONFIDENCE_OF(d)));
}

/* Does a batch of vectors. Those on an outline go round a second time, with their side decided. */
OSW_INLINE void osw_render_at(const osw_render_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    osw_pixels batch[OSW_BATCH];
    int32_t count = osw_min(OSW_BATCH, osw_divide_up(args->extent.width - x, OSW_LANES));
    for (int32_t i = 0; i < OSW_BATCH && i < count; i++) {
        osw_aim(args, x + i * OSW_LANES, y, &batch[i]);
    }
    for (bool decided = false; count > 0; decided = true) {
        osw_shade(args, batch, count);
        int32_t again = 0;
        for (int32_t i = 0; i < OSW_BATCH && i < count; i++) {
            if (decided || !v_any(osw_on_outline(args, &batch[i]))) {
                osw_render_write(args, y, &batch[i]);
            } else {
                osw_take_sides(args, y, &batch[i]);
                batch[OSW_BATCH > 1 ? again : 0] = batch[i];
                again++;
            }
        }
        count = again;
    }
}

#endif
