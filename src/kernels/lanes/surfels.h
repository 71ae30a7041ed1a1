/* Each camera's surfels: grade, verify and thicken. */
#ifndef OSW_KERNELS_LANES_SURFELS_H
#define OSW_KERNELS_LANES_SURFELS_H

#include "kernels/arguments/panorama.h"
#include "kernels/arguments/sweep.h"
#include "kernels/lanes/camera.h"

/* The largest difference in tone to a few cells nearby. Unsolved ones have none. */
OSW_INLINE vi osw_local_contrast(const uint8_t *tones, int32_t pitch) {
    const vi own = vi_load_u8(tones);
    vi contrast = vi_of(0);
    for (int32_t k = 0; k < 4; k++) {
        const vi other = vi_load_u8(tones + (k & 1 ? 3 : -3) + (k & 2 ? 3 : -3) * pitch);
        contrast =
            vi_max(contrast, vi_if(vi_equal(other, vi_of(0)), vi_of(0), vi_abs(other - own)));
    }
    return contrast;
}

OSW_INLINE void osw_grade_at(const osw_grade_args *args, int32_t x, int32_t y, int32_t camera) {
    const int32_t cell = osw_index(args->layout, x, y, camera);
    const vi winner = vi_load(args->winners + cell);
    const vi reach = vi_load(args->reaches + cell);
    const vi position = OSW_POSITION_OF(winner);
    const vi step = (position + OSW_SUBSTEPS / 2) >> 6;
    const vmask guessed =
        (vi_less(step, OSW_FIRST_OF(reach, 0)) | vi_less(OSW_LAST_OF(reach, 0), step)) &
        (vi_less(step, OSW_FIRST_OF(reach, 1)) | vi_less(OSW_LAST_OF(reach, 1), step));
    /* On a blank surface a margin is only hearsay, carried in along the paths. */
    const vi earned = vi_min(OSW_MARGIN_OF(winner) * args->per_margin >> 4,
                             16 + 32 * osw_local_contrast(args->tones + cell, args->layout.pitch));
    const vi confidence = vi_if(guessed, vi_of(0), vi_clamp(earned, 1, 255));
    /* The paths' penalties draw a winner towards whole steps. This undoes most of that. */
    const vf part = vf_from(position - step * OSW_SUBSTEPS);
    const vf unlocked = vf_from(position) + part * (1.0F - vf_abs(part) * (2.0F / OSW_SUBSTEPS));
    const vi nearness = vi_round(args->far + unlocked * args->per_position);
    const vi surfel = OSW_SURFEL(nearness, confidence);
    vi_store(args->surfels + cell, vi_if(vi_equal(reach, vi_of(OSW_UNSOLVED)), vi_of(0), surfel));
}

OSW_INLINE vmask osw_sees_through(const osw_verify_args *args, int32_t partner, vf3 point,
                                  vi surfel) {
    const osw_placement *placement = &args->placements[partner];
    const vf nearness = vf_from(OSW_NEARNESS_OF(surfel));
    const vf3 towards = vf3_moved(point, placement->position, 0.0F - nearness);
    const vf3 seen = vf3_rotated_back(placement->rotation, towards);
    const vf length = vf3_length(towards);
    vf u;
    vf v;
    vf_project(&args->optics[partner].lens, seen.x, seen.y, seen.z, length, &u, &v);
    const vi theirs = osw_cell_under(args->claimed, args->layout, args->grids, partner, u, v);
    return vf_less(vf_from(OSW_NEARNESS_OF(theirs) + args->jump) * length, nearness) &
           vi_less(OSW_CONFIDENCE_OF(surfel), 4 * OSW_CONFIDENCE_OF(theirs));
}

OSW_INLINE void osw_verify_at(const osw_verify_args *args, int32_t x, int32_t y, int32_t camera) {
    const int32_t cell = osw_index(args->layout, x, y, camera);
    vi surfel = vi_load(args->claimed + cell);
    vmask unchecked = vi_less(vi_of(0), OSW_CONFIDENCE_OF(surfel));
    if (v_any(unchecked)) {
        const osw_placement *placement = &args->placements[camera];
        const vf3 point = vf3_moved(vf3_rotated(placement->rotation, vf3_load(args->rays, cell)),
                                    placement->position, vf_from(OSW_NEARNESS_OF(surfel)));
        const vi partners = vi_load_u8(args->partners + cell);
        for (int32_t lane = 0; lane < OSW_LANES && v_any(unchecked); lane++) {
            const int32_t partner = args->partners[cell + lane];
            const vmask theirs = unchecked & vi_equal(partners, vi_of(partner));
            if (v_any(theirs)) {
                surfel = vi_if(theirs & osw_sees_through(args, partner, point, surfel), vi_of(0),
                               surfel);
                unchecked = unchecked & v_not(theirs);
            }
        }
    }
    vi_store(args->surfels + cell, surfel);
}

OSW_INLINE void osw_thicken_at(const osw_thicken_args *args, int32_t x, int32_t y, int32_t camera) {
    const int32_t cell = osw_index(args->layout, x, y, camera);
    vi nearest = vi_of(OSW_SURFEL(0, 0));
    for (int32_t j = -1; j <= 1; j++) {
        for (int32_t i = -1; i <= 1; i++) {
            const vi other = vi_load(args->surfels + cell + j * args->layout.pitch + i);
            nearest =
                vi_max(nearest, vi_if(vi_less(OSW_CONFIDENCE_OF(other), vi_of(args->confidence)),
                                      vi_of(0), other));
        }
    }
    vi_store(args->occluders + cell, OSW_NEARNESS_OF(nearest));
}

#endif
