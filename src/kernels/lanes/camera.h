/* Where a camera sees a point, and how its values compare with the other cameras'. */
#ifndef OSW_KERNELS_LANES_CAMERA_H
#define OSW_KERNELS_LANES_CAMERA_H

#include "kernels/arguments/exposure.h"
#include "kernels/lanes/picture.h"

typedef struct osw_sighting {
    vf u, v;   /* always within the picture */
    vf length; /* of the vector to the point: nearness over this is nearness from the camera */
    vmask inside;
} osw_sighting;

/* `towards` points from the camera, in the placement's frame. False if no lane is inside the
 * picture. */
OSW_INLINE bool osw_sight(const osw_optics *optics, const osw_placement *placement,
                          const osw_picture *picture, vf3 towards, osw_sighting *sighting) {
    const vf3 point = vf3_rotated_back(placement->rotation, towards);
    sighting->length = vf3_length(towards);
    if (!v_any(vf_less(optics->lens.min_cosine * sighting->length, point.z))) {
        return false;
    }
    vf u;
    vf v;
    vf_project(&optics->lens, point.x, point.y, point.z, sighting->length, &u, &v);
    const float right = (float)(picture->width - 1);
    const float bottom = (float)(picture->height - 1);
    sighting->inside = vf_less(vf_of(-0.5F), u) & vf_less(u, vf_of(right + 0.5F)) &
                       vf_less(vf_of(-0.5F), v) & vf_less(v, vf_of(bottom + 0.5F));
    sighting->u = vf_clamp(u, 0, right);
    sighting->v = vf_clamp(v, 0, bottom);
    return v_any(sighting->inside);
}

/* 0 where the camera does not see. */
OSW_INLINE vi osw_weight_of(const osw_optics *optics, const osw_sighting *sighting) {
    const vi block = (vi_truncate(sighting->v) >> optics->weight_shift) * optics->weight_pitch +
                     (vi_truncate(sighting->u) >> optics->weight_shift);
    return vi_if(sighting->inside, vi_gather_u8(optics->weights, block), vi_of(0));
}

/* A plane's value at the cell under a pixel. Beyond the grid lies its margin, which holds 0. */
OSW_INLINE vi osw_cell_under(const int32_t *plane, osw_layout layout, const osw_grid *grids,
                             int32_t camera, vf u, vf v) {
    const osw_grid *grid = &grids[camera];
    const float cells_per_pixel = 1.0F / grid->spacing;
    const vf column = vf_clamp((u - grid->x) * cells_per_pixel + 1.5F, 0, (float)(grid->width + 1));
    const vf row = vf_clamp((v - grid->y) * cells_per_pixel + 1.5F, 0, (float)(grid->height + 1));
    return vi_gather(plane + osw_index(layout, -1, -1, camera),
                     vi_truncate(row) * layout.pitch + vi_truncate(column));
}

OSW_INLINE vf osw_rim_position(const osw_optics *optics, vf u, vf v) {
    const vf x = u - optics->lens.cx;
    const vf y = v - optics->lens.cy;
    return vf_min((x * x + y * y) * optics->rim_scale, vf_of(1));
}

/* What undoes the lens's darkening at this pixel. */
OSW_INLINE vf osw_rim_gain(const osw_optics *optics, const osw_exposure *exposure, vf u, vf v) {
    const vf s = osw_rim_position(optics, u, v);
    const vf t = vf_clamp(s * (exposure->rim[0] + exposure->rim[1] * s * s) - exposure->rim_level,
                          -0.7F, 2.0F);
    return 1.0F + t * (1.0F + t * (0.5F + t * (1.0F / 6 + t * (1.0F / 24))));
}

OSW_INLINE vf osw_grey(vf3 colour) { return 0.25F * (colour.x + colour.z) + 0.5F * colour.y; }

/* Logarithmic, so that a difference means the same in light and shade; but not in the darkest
 * shade, where it would be all noise. 0 is black. */
OSW_INLINE vi osw_brightness(const osw_exposure *exposure, vf grey) {
    const vf octaves = vf_log2(grey * (5.0F * exposure->normalising) + 1.0F);
    return vi_truncate(vf_clamp(octaves * (float)OSW_LOG_ONE, 0, 32767));
}

/* About one unit to a per cent, and coarser in the highlights. */
OSW_INLINE vi osw_tone(vi brightness) {
    return vi_min(vi_min(brightness >> 5, 150 + (brightness >> 7)), vi_of(255));
}

#endif
