#include "unreadable.h"

#include <stdio.h>
#include <string.h>

#include <png.h>

static png_structp start_grey_png(FILE *file, png_uint_32 side, png_infop *info) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    *info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, *info, side, side, 8, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_ADAM7, 0, 0);
    png_write_info(png, *info);
    return png;
}

static void write_png_header(png_uint_32 side) {
    png_infop info = NULL;
    FILE *file = fopen("huge.png", "wb");
    png_structp png = start_grey_png(file, side, &info);
    png_write_chunk(png, (png_const_bytep) "IDAT", (png_const_bytep) "x", 1);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

/* Progressive and grey, with scans of the blocks' means in a code whose one bit says "the same". */
static void write_jpeg_header(int side, int scans) {
    FILE *file = fopen("huge.jpg", "wb");
    fwrite((uint8_t[71]){0xff, 0xd8, 0xff, 0xdb, 0, 67, 0, 1}, 1, 71, file);
    fwrite((uint8_t[22]){0xff, 0xc4, 0, 20, 0, 1}, 1, 22, file);
    fwrite((uint8_t[]){0xff, 0xc2, 0, 11, 8, side >> 8, side, side >> 8, side, 1, 1, 0x11, 0}, 1,
           13, file);
    for (int i = 0; i < scans; i++) {
        fwrite((uint8_t[]){0xff, 0xda, 0, 8, 1, 1, 0, 0, 0, 0, 0x7f}, 1, 11, file);
    }
    fputs("\xff\xd9", file);
    fclose(file);
}

static void refuses_huge_headers(void **state) {
    (void)state;
    write_text("huge.pfm", "PF\n99999999999999999999 99999999999\n-1\n");
    assert_unreadable("huge.pfm", "too large");
    write_png_header(30000);
    assert_unreadable("huge.png", "too large at 30000x30000");
    write_jpeg_header(65000, 1);
    assert_unreadable("huge.jpg", "too large at 65000x65000");
    write_jpeg_header(8, 101);
    assert_unreadable("huge.jpg", "over 100 scans");
}

static void refuses_headers_that_their_file_cannot_hold(void **state) {
    (void)state;
    write_text("huge.pfm", "Pf\n16000 16000\n-1\n1234");
    assert_unreadable("huge.pfm", "cannot hold 16000x16000");
    write_png_header(16000);
    assert_unreadable("huge.png", "cannot hold 16000x16000");
    write_jpeg_header(16000, 1);
    assert_unreadable("huge.jpg", "cannot hold 16000x16000");

    osw_image image;
    expect_ok(osw_image_create(4200, 4200, 1, OSW_U8, &image, &call_error));
    expect_ok(osw_image_write("black.png", &image, &call_error));
    expect_ok(osw_image_write("black.jpg", &image, &call_error));
    for (int i = 0; i < 2; i++) {
        osw_image_free(&image);
        expect_ok(osw_image_read(i == 0 ? "black.png" : "black.jpg", &image, &call_error));
    }
    osw_image_free(&image);
}

static void refuses_large_arithmetic_jpeg(void **state) {
    (void)state;
    enum { FRAME_MARKER = 94 };
    static char bytes[1 << 16];
    write_jpeg_header(5000, 1);
    size_t count = 0;
    const char *header = read_bytes("huge.jpg", &count);
    memcpy(bytes, header, count);
    bytes[FRAME_MARKER] = (char)0xca;
    write_bytes("huge.jpg", bytes, sizeof bytes);
    assert_unreadable("huge.jpg", "arithmetic coding");
}

static void reads_a_large_interlaced_png(void **state) {
    (void)state;
    enum { SIDE = 4200 };
    static png_byte row[SIDE];
    png_infop info = NULL;
    FILE *file = fopen("large.png", "wb");
    png_structp png = start_grey_png(file, SIDE, &info);
    png_set_compression_level(png, 1);
    png_set_filter(png, 0, PNG_FILTER_NONE);
    for (int y = 0, rows = png_set_interlace_handling(png) * SIDE; y < rows; y++) {
        memset(row, y % SIDE, sizeof row);
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
    osw_image image;
    expect_ok(osw_image_read("large.png", &image, &call_error));
    for (int y = 0; y < SIDE; y++) {
        assert_int_equal(((const uint8_t *)image.data)[y * SIDE + y], y % 256);
    }
    osw_image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(refuses_huge_headers),
        SCRATCH_TEST(refuses_headers_that_their_file_cannot_hold),
        SCRATCH_TEST(refuses_large_arithmetic_jpeg),
        SCRATCH_TEST(reads_a_large_interlaced_png),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
