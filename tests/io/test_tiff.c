#include "unreadable.h"

#include <string.h>

#ifdef OSW_HAVE_TIFF
#include <tiffio.h>

enum { WIDTH = 21, HEIGHT = 19, TILE = 16 };
enum { TILED = 1, PLANAR = 2, BIG_ENDIAN_FILE = 4, BIG_TIFF = 8, PACKED = 16, LAYOUTS = 32 };

typedef struct kind {
    int photometric;
    int samples;
    int bits;
    int format;
} kind;

static unsigned level(int x, int y, int sample, int bits) {
    return (unsigned)(x * 4099 + y * 1237 + sample * 9001) % (1U << (bits < 16 ? bits : 16));
}

static uint16_t palette_entry(unsigned index, int channel) {
    return (uint16_t)(257 * ((index * 7 + 90 * (unsigned)channel) % 256));
}

static void put_sample(uint8_t *row, int index, unsigned value, const kind *k) {
    if (k->bits == 64) {
        memcpy(row + 8 * index, &(double){value / 8.0}, 8);
    } else if (k->bits == 32) {
        memcpy(row + 4 * index, &(float){(float)value / 8}, 4);
    } else if (k->bits == 16) {
        memcpy(row + 2 * index, &(uint16_t){(uint16_t)value}, 2);
    }
    for (int bit = 0, at = index * k->bits; k->bits < 16 && bit < k->bits; bit++, at++) {
        row[at / 8] |= (value >> (k->bits - 1 - bit) & 1) << (7 - at % 8);
    }
}

static TIFF *start_tiff(const kind *k, int layout, uint32_t width, uint32_t height) {
    const char mode[] = {'w', layout & BIG_ENDIAN_FILE ? 'b' : 'l', layout & BIG_TIFF ? '8' : 0, 0};
    TIFF *tiff = TIFFOpen("image.tif", mode);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, k->photometric);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, k->samples);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, k->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, k->format);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_BOTRIGHT);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, layout & PACKED ? COMPRESSION_LZW : COMPRESSION_NONE);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 layout & PLANAR ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    if (k->samples % 2 == 0 && k->photometric != PHOTOMETRIC_SEPARATED) {
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    }
    if (k->photometric == PHOTOMETRIC_PALETTE) {
        uint16_t palette[3][256];
        for (unsigned i = 0; i < 3 * 256; i++) {
            palette[i / 256][i % 256] = palette_entry(i % 256, (int)i / 256);
        }
        TIFFSetField(tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]);
    }
    return tiff;
}

static void write_with_libtiff(const kind *k, int layout) {
    TIFF *tiff = start_tiff(k, layout, WIDTH, HEIGHT);
    const int width = layout & TILED ? TILE : WIDTH;
    if (layout & TILED) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, TILE);
    } else {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TILE);
    }
    const int across = layout & TILED ? 2 : 1;
    const int together = layout & PLANAR ? 1 : k->samples;
    const int row_bytes = (width * together * k->bits + 7) / 8;
    for (int piece = 0; piece < 2 * across * k->samples / together; piece++) {
        _Alignas(double) uint8_t bytes[WIDTH * TILE * 4 * 8] = {0};
        const int top = piece / across % 2 * TILE;
        const int rows = layout & TILED || top == 0 ? TILE : HEIGHT - TILE;
        for (int i = 0; i < rows * width * together; i++) {
            const int y = i / (width * together);
            const int x = piece % across * TILE + i / together % width;
            put_sample(bytes + y * row_bytes, i % (width * together),
                       level(x, top + y, piece / (2 * across) + i % together, k->bits), k);
        }
        assert_true((layout & TILED ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                        tiff, (uint32_t)piece, bytes, rows * row_bytes) > 0);
    }
    TIFFClose(tiff);
}

static double sample_at(const osw_image *image, int index) {
    if (image->type == OSW_F32) {
        return ((const float *)image->data)[index];
    }
    return image->type == OSW_U16 ? ((const uint16_t *)image->data)[index]
                                  : ((const uint8_t *)image->data)[index];
}

static double expected_sample(const kind *k, int x, int y, int channel) {
    if (k->photometric == PHOTOMETRIC_PALETTE) {
        return palette_entry(level(x, y, 0, k->bits), channel) / 257.0;
    }
    const double value = level(x, y, channel, k->bits);
    if (k->format == SAMPLEFORMAT_IEEEFP) {
        return value / 8;
    }
    const double share = value / ((1 << k->bits) - 1);
    return round((k->photometric == PHOTOMETRIC_MINISWHITE ? 1 - share : share) *
                 (k->bits > 8 ? 65535 : 255));
}

static void reads_every_kind_in_every_layout(void **state) {
    (void)state;
    static const kind kinds[] = {
        {PHOTOMETRIC_MINISBLACK, 1, 1, 1},  {PHOTOMETRIC_MINISWHITE, 1, 4, 1},
        {PHOTOMETRIC_MINISBLACK, 1, 8, 1},  {PHOTOMETRIC_MINISWHITE, 1, 8, 1},
        {PHOTOMETRIC_MINISBLACK, 1, 12, 1}, {PHOTOMETRIC_MINISBLACK, 2, 16, 1},
        {PHOTOMETRIC_MINISBLACK, 1, 32, 3}, {PHOTOMETRIC_MINISBLACK, 1, 64, 3},
        {PHOTOMETRIC_RGB, 3, 8, 1},         {PHOTOMETRIC_RGB, 4, 8, 1},
        {PHOTOMETRIC_RGB, 3, 16, 1},        {PHOTOMETRIC_RGB, 4, 32, 3},
        {PHOTOMETRIC_PALETTE, 1, 4, 1},     {PHOTOMETRIC_PALETTE, 1, 8, 1}};
    for (int i = 0; i < LAYOUTS * LENGTH_OF(kinds); i++) {
        const kind *k = &kinds[i / LAYOUTS];
        write_with_libtiff(k, i % LAYOUTS);
        osw_image image;
        expect_ok(osw_image_read("image.tif", &image, &call_error));
        const int channels = k->photometric >= PHOTOMETRIC_RGB ? 3 : 1;
        assert_true(image.width == WIDTH && image.height == HEIGHT && image.channels == channels);
        assert_int_equal(image.type, k->bits > 16 ? OSW_F32 : k->bits > 8 ? OSW_U16 : OSW_U8);
        for (int at = 0; at < WIDTH * HEIGHT * channels; at++) {
            const int pixel = at / channels;
            expect_near(sample_at(&image, at),
                        expected_sample(k, pixel % WIDTH, pixel / WIDTH, at % channels), 0);
        }
        osw_image_free(&image);
    }
}

static void reads_half_floats(void **state) {
    (void)state;
    TIFF *tiff = start_tiff(&(kind){PHOTOMETRIC_MINISBLACK, 1, 16, 3}, 0, 4, 1);
    TIFFWriteScanline(tiff, (uint16_t[]){0x3e00, 0xc000, 0x0001, 0x7c00}, 0, 0);
    TIFFClose(tiff);
    osw_image image;
    expect_ok(osw_image_read("image.tif", &image, &call_error));
    assert_memory_equal(image.data, ((float[]){1.5F, -2, 0x1p-24F, INFINITY}), 16);
    osw_image_free(&image);
}

static void a_mask_is_black_where_it_is_transparent(void **state) {
    (void)state;
    for (int layout = 0; layout <= PLANAR; layout += PLANAR) {
        write_with_libtiff(&(kind){PHOTOMETRIC_MINISBLACK, 2, 8, 1}, layout);
        osw_image mask;
        expect_ok(osw_mask_read("image.tif", WIDTH, HEIGHT, &mask, &call_error));
        for (int at = 0; at < WIDTH * HEIGHT; at++) {
            const int x = at % WIDTH;
            const int y = at / WIDTH;
            expect_near(sample_at(&mask, at), level(x, y, 0, 8) * level(x, y, 1, 8) / 255.0, 0.51);
        }
        osw_image_free(&mask);
    }
}

static void refuses_other_colours_and_numbers(void **state) {
    (void)state;
    write_with_libtiff(&(kind){PHOTOMETRIC_SEPARATED, 4, 8, 1}, 0);
    assert_unreadable("image.tif", "CMYK");
    write_with_libtiff(&(kind){PHOTOMETRIC_MINISBLACK, 1, 16, SAMPLEFORMAT_INT}, 0);
    assert_unreadable("image.tif", "signed");
}

static void refuses_cut_and_damaged_files(void **state) {
    (void)state;
    write_with_libtiff(&(kind){PHOTOMETRIC_MINISBLACK, 1, 8, 1}, PACKED);
    size_t count = 0;
    char bytes[4096];
    const char *whole = read_bytes("image.tif", &count);
    memcpy(bytes, whole, count);
    /* The last four bytes say that no other picture follows, and libtiff does without them. */
    for (size_t length = 4; length + 4 < count; length++) {
        write_bytes("cut", bytes, length);
        assert_unreadable("cut", "truncated");
    }
    memset(bytes + 20, 0xff, 40);
    write_bytes("damaged", bytes, count);
    assert_unreadable("damaged", "cannot decode");
}

static void write_header(uint32_t side, uint32_t tile, int layout) {
    TIFF *tiff = start_tiff(&(kind){PHOTOMETRIC_RGB, 3, 16, 1}, layout, side, side);
    if (tile > 0) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, tile);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, tile);
    }
    (tile > 0 ? TIFFWriteRawTile : TIFFWriteRawStrip)(tiff, 0, (char[16]){0}, 16);
    TIFFClose(tiff);
}

static void refuses_huge_headers(void **state) {
    (void)state;
    write_header(1000000, 0, PACKED);
    assert_unreadable("image.tif", "too large at 1000000x1000000");
    for (int layout = 0; layout <= PACKED; layout += PACKED) {
        write_header(16000, 0, layout);
        assert_unreadable("image.tif", "cannot hold 16000x16000");
    }
    write_header(16, 16384, PACKED);
    assert_unreadable("image.tif", "tiles");
}

static void reads_back_what_is_written(void **state) {
    (void)state;
    static float noise[4 * 300 * 400];
    for (int i = 0; i < LENGTH_OF(noise); i++) {
        noise[i] = i % 1000 == 0 ? NAN : 1 / (float)(i % 977);
    }
    for (int i = 0; i < 6; i++) {
        const osw_image view = {noise, 4 * 300 * 4, 299, 400, i % 2 ? 3 : 1, i / 2, OSW_HOST, 0};
        expect_ok(osw_image_write("image.TIF", &view, &call_error));
        osw_image back;
        expect_ok(osw_image_read("image.TIF", &back, &call_error));
        assert_true(back.width == view.width && back.height == view.height &&
                    back.channels == view.channels && back.type == view.type);
        for (int y = 0; y < view.height; y++) {
            assert_memory_equal((char *)back.data + y * back.stride,
                                (char *)view.data + y * view.stride, (size_t)back.stride);
        }
        osw_image_free(&back);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_every_kind_in_every_layout),
        SCRATCH_TEST(reads_half_floats),
        SCRATCH_TEST(a_mask_is_black_where_it_is_transparent),
        SCRATCH_TEST(refuses_other_colours_and_numbers),
        SCRATCH_TEST(refuses_cut_and_damaged_files),
        SCRATCH_TEST(refuses_huge_headers),
        SCRATCH_TEST(reads_back_what_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

static void names_the_missing_package(void **state) {
    (void)state;
    write_bytes("image.tif", "II*\0\10\0\0\0", 8);
    assert_unreadable("image.tif", "libtiff-dev");
    const osw_image image = {&(float){0}, 4, 1, 1, 1, OSW_F32, OSW_HOST, 0};
    assert_refused(osw_image_write("other.tif", &image, &call_error), OSW_FILE_ERROR, &call_error,
                   "libtiff-dev");
    assert_int_equal(count_entries("."), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(names_the_missing_package)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
