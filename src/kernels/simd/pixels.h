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

/* Two neighbours in one row. Eight bytes are read after those of an upper row, and before those of
 * a lower one: there is always the other row to run into. */
OSW_INLINE void osw_read_two_pixels(const uint8_t *data, osw_format format, vi offset, bool lower,
                                    vrgb *left, vrgb *right) {
    if (format == OSW_RGB8) {
        vi first;
        vi last;
        vi_gather_eight(data, lower ? offset - 2 : offset, &first, &last);
        *left = lower ? (vrgb){first >> 16 & 255, first >> 24 & 255, last & 255}
                      : (vrgb){first & 255, first >> 8 & 255, first >> 16 & 255};
        *right = lower ? (vrgb){last >> 8 & 255, last >> 16 & 255, last >> 24 & 255}
                       : (vrgb){first >> 24 & 255, last & 255, last >> 8 & 255};
    } else if (format == OSW_RGB16) {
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
