#include "io/video/raw_input.h"

#include "base/image.h"
#include "io/files/notes.h"
#include "io/files/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BATCH = 256, PATIENCE_MS = 100 };

osw_status osw_raw_input_open(const osw_read_options *options, osw_raw_input *input,
                              osw_error *error) {
    static const struct {
        const char *names[2];
        int32_t channels;
        osw_type type;
    } formats[] = {{{"rgb24", "rgb"}, 3, OSW_U8},      {{"bgr24", "bgr"}, 3, OSW_U8},
                   {{"gray", "gray8"}, 1, OSW_U8},     {{"rgb48le", "rgb48"}, 3, OSW_U16},
                   {{"bgr48le", "bgr48"}, 3, OSW_U16}, {{"gray16le", "gray16"}, 1, OSW_U16}};
    const char *name = options->raw_format != NULL ? options->raw_format : "rgb24";
    if (isatty(STDIN_FILENO)) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        OSW_RAW_INPUT_NAME " is a terminal; pipe raw frames into it");
    }
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (osw_same_word(name, formats[i].names[0]) || osw_same_word(name, formats[i].names[1])) {
            *input = (osw_raw_input){.options = options,
                                     .channels = formats[i].channels,
                                     .type = formats[i].type,
                                     .reversed = formats[i].names[0][0] == 'b'};
            fcntl(STDIN_FILENO, F_SETPIPE_SZ, 1 << 20); /* if it is a pipe, for speed */
            return OSW_OK;
        }
    }
    return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                    "raw frames cannot be '%s'; use rgb24, bgr24, gray, rgb48le, bgr48le or "
                    "gray16le",
                    name);
}

/* Rows that are yet to be filled, in the order in which they arrive. */
typedef struct reading {
    osw_raw_input *input;
    struct iovec rows[BATCH];
    int count;
    size_t received;
} reading;

static osw_status fill_rows(reading *work, osw_error *error) {
    struct iovec *row = work->rows;
    const struct iovec *end = row + work->count;
    work->count = 0;
    while (row < end && !work->input->ended) {
        OSW_TRY(osw_check_cancelled(work->input->options, OSW_RAW_INPUT_NAME, error));
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, PATIENCE_MS) <= 0) {
            continue;
        }
        const ssize_t got = readv(STDIN_FILENO, row, (int)(end - row));
        if (got < 0 && errno != EINTR && errno != EAGAIN) {
            return OSW_FAIL(error, OSW_FILE_ERROR,
                            OSW_RAW_INPUT_NAME ": cannot read: %s; pipe raw frames into it",
                            strerror(errno));
        }
        work->input->ended = got == 0;
        size_t rest = got > 0 ? (size_t)got : 0;
        work->received += rest;
        for (; row < end && rest >= row->iov_len; row++) {
            rest -= row->iov_len;
        }
        if (row < end) {
            *row = (struct iovec){(char *)row->iov_base + rest, row->iov_len - rest};
        }
    }
    return OSW_OK;
}

static osw_status add_row(reading *work, const osw_image *image, int32_t y, osw_error *error) {
    work->rows[work->count++] = (struct iovec){osw_image_row(image, y), osw_image_row_bytes(image)};
    return work->count == BATCH ? fill_rows(work, error) : OSW_OK;
}

static osw_status fill_images(reading *work, const osw_image *images, int32_t count,
                              osw_error *error) {
    const int32_t across = work->input->options->raw_side_by_side != 0 ? count : 1;
    for (int32_t first = 0; first < count; first += across) {
        for (int32_t y = 0; y < images[first].height; y++) {
            for (int32_t i = first; i < first + across; i++) {
                OSW_TRY(add_row(work, &images[i], y, error));
            }
        }
    }
    return fill_rows(work, error);
}

static inline void swap_ends(uint8_t *pixels, int32_t count, size_t sample_bytes) {
    for (int32_t x = 0; x < count; x++, pixels += 3 * sample_bytes) {
        uint16_t blue = 0;
        memcpy(&blue, pixels, sample_bytes);
        memcpy(pixels, pixels + 2 * sample_bytes, sample_bytes);
        memcpy(pixels + 2 * sample_bytes, &blue, sample_bytes);
    }
}

static void put_red_first(const osw_image *image) {
    for (int32_t y = 0; y < image->height; y++) {
        if (image->type == OSW_U8) {
            swap_ends(osw_image_row(image, y), image->width, 1);
        } else {
            swap_ends(osw_image_row(image, y), image->width, 2);
        }
    }
}

osw_status osw_raw_input_read(osw_raw_input *input, const osw_image *images, int32_t count,
                              osw_error *error) {
    reading work = {.input = input};
    const osw_status status = fill_images(&work, images, count, error);
    input->ended |= status != OSW_OK; /* the next frame's start is lost */
    OSW_TRY(status);
    size_t size = 0;
    for (int32_t i = 0; i < count; i++) {
        size += osw_image_row_bytes(&images[i]) * (size_t)images[i].height;
        if (input->reversed && !input->ended) {
            put_red_first(&images[i]);
        }
    }
    if (input->ended && work.received > 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        OSW_RAW_INPUT_NAME
                        ": frame %06lld is truncated: it has %zu of %zu bytes; check the program "
                        "that writes it, and the frames' size and pixel format",
                        (long long)input->next, work.received, size);
    }
    input->next += !input->ended;
    return OSW_OK;
}
