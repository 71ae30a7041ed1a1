#include "footage.h"

#include "base/image.h"
#include "io/video/process.h"

#include <stdio.h>

enum { BITS = 16, BAND = 16 };

/* Two rows of squares hold the bits, above a pattern that moves, for the encoder to predict. */
static void draw(uint8_t pixels[HEIGHT][WIDTH], int number) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const int bit = y < BAND ? number >> (y / 8 * 8 + x / 8) & 1 : 0;
            pixels[y][x] = (uint8_t)(y < BAND ? 40 + 160 * bit : (x + number) * (y + 3) * 7 % 251);
        }
    }
}

int number_shown(const osw_image *image) {
    int number = 0;
    for (int bit = 0; bit < BITS; bit++) {
        const void *row = osw_image_row(image, bit / 8 * 8 + 4);
        const int at = (bit % 8 * 8 + 4) * image->channels;
        const int value =
            image->type == OSW_U8 ? ((const uint8_t *)row)[at] : ((const uint16_t *)row)[at] >> 8;
        number |= (value > 120) << bit;
    }
    return number;
}

void write_footage(const char *path, int first, int count, const char *rate, const char *options) {
    osw_command command = {0};
    osw_command_add(&command, "ffmpeg -y -v error -f rawvideo -pix_fmt gray -s 64x40 -framerate");
    osw_command_add(&command, rate);
    osw_command_add(&command, "-i pipe:0");
    osw_command_add(&command, options);
    osw_command_add(&command, "-threads 1");
    osw_command_add_path(&command, path);
    osw_process *process = NULL;
    expect_ok(osw_process_start(&command, OSW_PIPE_INPUT, NULL, NULL, &process, &call_error));
    for (int i = 0; i < count; i++) {
        uint8_t pixels[HEIGHT][WIDTH];
        draw(pixels, first + i);
        osw_process_write(process, pixels, sizeof pixels);
    }
    expect_ok(osw_process_finish(process, path, &call_error));
    osw_process_destroy(process);
}

void run_ffmpeg(const char *words) {
    osw_command command = {0};
    osw_command_add(&command, "ffmpeg -y -v error");
    osw_command_add(&command, words);
    expect_ok(osw_process_run(&command, words, &call_error));
}

void assert_shows(osw_capture *capture, int64_t index, const char *expected) {
    osw_frame frame = {.size = sizeof frame};
    expect_ok(osw_capture_read(capture, index, &frame, &call_error));
    char text[256];
    int used = snprintf(text, sizeof text, "%s:", frame.name);
    for (int i = 0; i < frame.image_count; i++) {
        used += snprintf(text + used, sizeof text - (size_t)used, " %d",
                         number_shown(&frame.images[i]));
    }
    assert_string_equal(text, expected);
}

osw_capture *open_pair(const char *left, const char *right) {
    osw_capture *capture = NULL;
    expect_ok(osw_capture_open_pair((const char *[]){left, right}, right != NULL ? 2 : 1, &noting,
                                    &capture, &call_error));
    return capture;
}

osw_capture_info info_of(const osw_capture *capture) {
    osw_capture_info info = {.size = sizeof info};
    expect_ok(osw_capture_describe(capture, &info, &call_error));
    return info;
}
