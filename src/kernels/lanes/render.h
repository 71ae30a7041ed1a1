/* The panorama: each pixel's distance from the map, and its colour from the cameras that see it. */
#ifndef OSW_KERNELS_LANES_RENDER_H
#define OSW_KERNELS_LANES_RENDER_H

#include "kernels/arguments/panorama.h"
#include "kernels/lanes/camera.h"
#include "kernels/lanes/vote.h"

typedef struct osw_shade {
    vf3 colour;
    vi cameras;
} osw_shade;

/* Whether the camera has measured something in front of the point. */
OSW_INLINE vmask osw_hidden(const osw_render_args *args, int32_t camera,
                            const osw_sighting *sighting, vf nearness) {
    const vi occluder = osw_cell_under(args->occluders, args->cell_layout, args->grids, camera,
                                       sighting->u, sighting->v);
    return vf_less(nearness, vf_from(occluder - args->jump) * sighting->length);
}

OSW_INLINE osw_shade osw_shade_point(const osw_render_args *args, vf3 direction, vf nearness) {
    vf3 sum = {vf_of(0), vf_of(0), vf_of(0)};
    vf weights = vf_of(0);
    vi cameras = vi_of(0);
    for (int32_t camera = 0; camera < args->frame.cameras; camera++) {
        const osw_placement *placement = &args->placements[camera];
        const osw_picture *picture = &args->frame.pictures[camera];
        const osw_optics *optics = &args->optics[camera];
        osw_sighting sighting;
        if (!osw_sight(optics, placement, picture,
                       vf3_moved(direction, placement->position, 0.0F - nearness), &sighting)) {
            continue;
        }
        const vf inside = vf_from(sighting.weight);
        vf weight = inside * inside * inside;
        if (args->map != NULL) {
            /* Not zero: where every camera is blocked, some colour is better than none. */
            weight =
                vf_if(osw_hidden(args, camera, &sighting, nearness), weight * (1.0F / 256), weight);
        }
        const vf3 colour = osw_read_bilinear(picture, args->frame.format, sighting.u, sighting.v);
        const vf share = weight * osw_rim_gain(optics, args->exposure, sighting.u, sighting.v);
        const float *gains = args->exposure->gains[camera];
        sum.x += colour.x * (share * gains[0]);
        sum.y += colour.y * (share * gains[1]);
        sum.z += colour.z * (share * gains[2]);
        weights += weight;
        cameras += vi_min(sighting.weight, vi_of(1));
    }
    const vf scale = (1.0F / OSW_BILINEAR_GAIN) / vf_max(weights, vf_of(1e-6F));
    const osw_shade shade = {{sum.x * scale, sum.y * scale, sum.z * scale}, cameras};
    return shade;
}

/* A pixel's place in the map: its four neighbours start at (column, row). */
typedef struct osw_map_place {
    vi column;
    vf right;
    int32_t row;
    float down;
} osw_map_place;

OSW_INLINE osw_map_place osw_place_in_map(const osw_render_args *args, vi x, int32_t y) {
    const float scale = (float)args->map_width / (float)args->extent.width;
    const vf u = (vf_from(x) + 0.5F) * scale - 0.5F;
    const float v = ((float)y + 0.5F) * scale - 0.5F;
    const osw_map_place place = {vi_truncate(vf_floor(u)), u - vf_floor(u), (int32_t)floorf(v),
                                 v - floorf(v)};
    return place;
}

OSW_INLINE vi osw_map_neighbour(const osw_render_args *args, const osw_map_place *place, int32_t i,
                                int32_t j) {
    const int32_t width = args->map_width;
    vi column = place->column + i;
    column = vi_if(vi_less(column, vi_of(0)), column + width, column);
    column = vi_if(vi_less(column, vi_of(width)), column, column - width);
    return vi_gather(args->map + osw_clamp(place->row + j, 0, width / 2 - 1) * args->map_pitch,
                     column);
}

/* On an outline, interpolating would invent a surface between the two. Nothing hides the nearer
 * one, so the cameras show the pixel's true tone there, and that decides its side. */
OSW_INLINE vi osw_side_of_outline(const osw_render_args *args, const osw_map_place *place,
                                  vf3 near_colour, vi farthest, vi nearest) {
    const vi tone = osw_tone(osw_brightness(args->exposure, osw_grey(near_colour)));
    osw_vote vote = osw_vote_begin(tone, farthest, nearest);
    for (int32_t j = -1; j <= 2; j++) {
        for (int32_t i = -1; i <= 2; i++) {
            const vf dx = (float)i - place->right;
            const float dy = (float)j - place->down;
            osw_vote_add(&vote, osw_map_neighbour(args, place, i, j),
                         vf_max(4.5F - (dx * dx + dy * dy), vf_of(0)));
        }
    }
    return osw_vote_result(&vote);
}

OSW_INLINE vf osw_bilinear(const osw_map_place *place, vi a, vi b, vi c, vi d) {
    const vf top = vf_from(a) + vf_from(b - a) * place->right;
    const vf bottom = vf_from(c) + vf_from(d - c) * place->right;
    return top + (bottom - top) * place->down;
}

OSW_INLINE void osw_render_write(const osw_render_args *args, int32_t x, int32_t y,
                                 const osw_shade *shade, vf nearness, vi confidence) {
    if (args->panorama.data != NULL) {
        const float top = (float)osw_full_scale(args->frame.format);
        const vrgb pixel = {vi_round(vf_clamp(shade->colour.x, 0, top)),
                            vi_round(vf_clamp(shade->colour.y, 0, top)),
                            vi_round(vf_clamp(shade->colour.z, 0, top))};
        osw_write_pixels(&args->panorama, args->frame.format, x, y, pixel);
    }
    if (args->distance.data != NULL) {
        /* One NaN for every back end: arithmetic on NaN leaves its bits to the processor. */
        const vmask known =
            vi_less(vi_of(0), shade->cameras) & vf_less(vf_of(0), vf_of(args->metres));
        osw_write_floats(&args->distance, x, y, vf_if(known, args->metres / nearness, vf_of(NAN)));
    }
    if (args->confidence.data != NULL) {
        osw_write_bytes(&args->confidence, x, y,
                        vi_if(vi_less(vi_of(1), shade->cameras), confidence, vi_of(0)));
    }
}

OSW_INLINE void osw_render_at(const osw_render_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    const float level = args->latitudes[1][y];
    const vf3 direction = {vf_load(args->longitudes[0] + x) * level, vf_of(args->latitudes[0][y]),
                           vf_load(args->longitudes[1] + x) * level};
    const osw_map_place place =
        osw_place_in_map(args, vi_min(vi_counting(x), vi_of(args->extent.width - 1)), y);
    vf nearness = vf_of((float)args->nearness);
    vi confidence = vi_of(0);
    vi farthest = vi_of(0);
    vi nearest = vi_of(0);
    if (args->map != NULL) {
        const vi a = osw_map_neighbour(args, &place, 0, 0);
        const vi b = osw_map_neighbour(args, &place, 1, 0);
        const vi c = osw_map_neighbour(args, &place, 0, 1);
        const vi d = osw_map_neighbour(args, &place, 1, 1);
        farthest = vi_min(vi_min(a, b), vi_min(c, d));
        nearest = vi_max(vi_max(a, b), vi_max(c, d));
        nearness = osw_bilinear(&place, OSW_NEARNESS_OF(a), OSW_NEARNESS_OF(b), OSW_NEARNESS_OF(c),
                                OSW_NEARNESS_OF(d));
        confidence = vi_round(osw_bilinear(&place, OSW_CONFIDENCE_OF(a), OSW_CONFIDENCE_OF(b),
                                           OSW_CONFIDENCE_OF(c), OSW_CONFIDENCE_OF(d)));
    }
    const vmask outline = vi_less(vi_of(args->jump), (nearest >> 16) - (farthest >> 16));
    nearness = vf_if(outline, vf_from(OSW_NEARNESS_OF(nearest)), nearness);

    /* A loop, so that the shading is compiled once. */
    osw_shade shade;
    for (bool decided = !v_any(outline);; decided = true) {
        shade = osw_shade_point(args, direction, nearness);
        if (decided) {
            break;
        }
        const vi side = osw_side_of_outline(args, &place, shade.colour, farthest, nearest);
        nearness = vf_if(outline, vf_from(OSW_NEARNESS_OF(side)), nearness);
        confidence = vi_if(outline, (OSW_CONFIDENCE_OF(side) + 1) >> 1, confidence);
    }
    osw_render_write(args, x, y, &shade, nearness, confidence);
}

#endif
