/* A picture's pixels as vectors, for lanes/picture.h. A read is wider than a pixel, so it starts
 * early and shifts: it then ends with the pixel, and only the first ones need another rule. */
#ifndef OSW_KERNELS_SIMD_PIXELS_H
#define OSW_KERNELS_SIMD_PIXELS_H

OSW_INLINE vi read_ending_with(const uint8_t *data, vi offset, int32_t bytes) {
    const vi early = vi_min(offset, vi_of(4 - bytes));
    return vi_shift_out(vi_gather_at(data, offset - early), early << 3);
}

OSW_INLINE vrgb grey_pixel(vi value) { return (vrgb){value, value, value}; }

OSW_INLINE vrgb osw_read_pixel(const uint8_t *data, osw_format format, vi offset) {
    if (format == OSW_RGB8) {
        const vi bytes = read_ending_with(data, offset, 3);
        return (vrgb){bytes & 255, bytes >> 8 & 255, bytes >> 16 & 255};
    }
    if (format == OSW_RGB16) {
        const vi first = vi_gather_at(data, offset);
        return (vrgb){first & 65535, first >> 16 & 65535,
                      vi_gather_at(data + 2, offset) >> 16 & 65535};
    }
    return grey_pixel(read_ending_with(data, offset, osw_pixel_bytes(format)) &
                      osw_full_scale(format));
}

/* A whole vector of neighbours, and nothing beside them. */
OSW_INLINE vrgb osw_read_neighbours(const uint8_t *first, osw_format format) {
    if (format == OSW_RGB8) {
        const vi bytes = vi_load_triples(first);
        return (vrgb){bytes & 255, bytes >> 8 & 255, bytes >> 16 & 255};
    }
    return format == OSW_GREY8
               ? grey_pixel(vi_load_u8(first))
               : osw_read_pixel(first, format, vi_counting(0) * osw_pixel_bytes(format));
}

/* Moves bytes within each lane: `picks` names the source of each, and 0x80 gives 0. */
OSW_INLINE vi move_bytes(vi a, uint32_t picks) {
    const vi lane_start = (vi_counting(0) & 3) * 0x04040404;
    return (vi)vb_pick((vb)a, (vb)(lane_start | (int32_t)picks));
}

/* Eight bytes hold two pixels. They are read past those of the upper row, and from before those of
 * the lower one: there is always the other row to run into. */
OSW_INLINE vf3 osw_blend_rgb8(const osw_picture *picture, vi offset, vi right, vi down) {
    vi top[2];    /* r g b r | g b . . */
    vi bottom[2]; /* . . r g | b r g b */
    vi_gather_eight(picture->data, offset, &top[0], &top[1]);
    vi_gather_eight(picture->data + picture->stride - 2, offset, &bottom[0], &bottom[1]);
    const vi red =
        move_bytes(top[0], 0x80800300) | (bottom[0] & 0xFF0000) | move_bytes(bottom[1], 0x01808080);
    const vi green = move_bytes(top[0], 0x80808001) | move_bytes(top[1], 0x80800080) |
                     move_bytes(bottom[0], 0x80038080) | move_bytes(bottom[1], 0x02808080);
    const vi blue =
        move_bytes(top[0], 0x80808002) | (top[1] & 0xFF00) | move_bytes(bottom[1], 0x03008080);
    const vh across = (vh)move_bytes(right << 8 | (64 - right), 0x01000100);
    const vh along = (vh)(down << 16 | (64 - down));
    return (vf3){vf_from(vi_blend(vh_blend((vb)red, across), along)),
                 vf_from(vi_blend(vh_blend((vb)green, across), along)),
                 vf_from(vi_blend(vh_blend((vb)blue, across), along))};
}

/* Two neighbours in one row, in the other formats. */
OSW_INLINE void osw_read_two_pixels(const uint8_t *data, osw_format format, vi offset, vrgb *left,
                                    vrgb *right) {
    if (format == OSW_RGB16) {
        vi first;
        vi second;
        vi_gather_eight(data, offset, &first, &second);
        const vi third = vi_gather_at(data + 8, offset);
        *left = (vrgb){first & 65535, first >> 16 & 65535, second & 65535};
        *right = (vrgb){second >> 16 & 65535, third & 65535, third >> 16 & 65535};
    } else {
        const vi both = read_ending_with(data, offset, 2 * osw_pixel_bytes(format));
        *left = grey_pixel(both & osw_full_scale(format));
        *right = grey_pixel(both >> 8 * osw_pixel_bytes(format) & osw_full_scale(format));
    }
}

/* False for a format that has no quick way. */
OSW_INLINE bool osw_write_whole_vector(uint8_t *to, osw_format format, vrgb pixel) {
    if (format == OSW_GREY8) {
        vi_store_u8(to, pixel.r);
    } else if (format == OSW_GREY16) {
        vi_store_u16((uint16_t *)to, pixel.r);
    } else if (format == OSW_RGB8) {
        vi_store_triples(to, pixel.r | pixel.g << 8 | pixel.b << 16);
    }
    return format != OSW_RGB16;
}

#endif
