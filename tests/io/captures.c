#include "captures.h"

#include "support/cameras.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

osw_camera camera_in_row(int place) {
    return (osw_camera){.size = sizeof(osw_camera),
                        .width = WIDTH,
                        .height = HEIGHT,
                        .parameter_count = 4,
                        .parameters = {40, 42, 31.5, 9.5},
                        .pose = {{0.1 * place, 0, 0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}}};
}

void write_cameras(const osw_camera *cameras, int count) {
    osw_rig *rig = rig_of(cameras, count);
    expect_ok(osw_rig_write("rig.json", rig, NULL, &call_error));
    osw_rig_destroy(rig);
}

void write_rig(int count, const char *const *names) {
    osw_camera cameras[OSW_MAX_STITCH_CAMERAS + 1];
    for (int i = 0; i < count; i++) {
        cameras[i] = camera_in_row(i);
        snprintf(cameras[i].name, sizeof cameras[i].name, "%s", names != NULL ? names[i] : "");
    }
    write_cameras(cameras, count);
}

void write_halves(const char *path, int width, int height, int channels, osw_type type, float left,
                  float right) {
    for (const char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        char folder[64];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
    osw_image image;
    expect_ok(osw_image_create(width, height, channels, type, &image, &call_error));
    for (int i = 0; i < width * height * channels; i++) {
        const float value = i / channels % width < width / 2 ? left : right;
        if (type == OSW_U8) {
            ((uint8_t *)image.data)[i] = (uint8_t)value;
        } else if (type == OSW_U16) {
            ((uint16_t *)image.data)[i] = (uint16_t)value;
        } else {
            ((float *)image.data)[i] = value;
        }
    }
    expect_ok(osw_image_write(path, &image, &call_error));
    osw_image_free(&image);
}

void write_pictures(const char *const *paths) {
    for (int i = 0; paths[i] != NULL; i++) {
        write_halves(paths[i], WIDTH, HEIGHT, 1, OSW_U8, (float)(100 + i), (float)(100 + i));
    }
}

osw_capture *open_here(void) {
    osw_capture *capture = NULL;
    expect_ok(osw_capture_open((const char *[]){"."}, 1, NULL, 0, &noting, &capture, &call_error));
    return capture;
}

void assert_unreadable(const char *cause) {
    osw_capture *capture = NULL;
    assert_int_equal(
        osw_capture_open((const char *[]){"."}, 1, NULL, 0, NULL, &capture, &call_error),
        OSW_FILE_ERROR);
    assert_null(capture);
    assert_mentions(call_error.message, cause);
}

void assert_frame(osw_capture *capture, int64_t index, const char *expected) {
    osw_frame frame = {.size = sizeof frame};
    expect_ok(osw_capture_read(capture, index, &frame, &call_error));
    char text[256];
    int used = snprintf(text, sizeof text, "%s:", frame.name);
    for (const osw_image *image = frame.images; image < frame.images + frame.image_count; image++) {
        const void *row = (const char *)image->data + (image->height - 1) * image->stride;
        const int last = image->width * image->channels - 1;
        used += snprintf(text + used, sizeof text - (size_t)used, " %d",
                         image->type == OSW_U8 ? ((const uint8_t *)row)[last]
                                               : ((const uint16_t *)row)[last]);
    }
    assert_string_equal(text, expected);
}

void assert_only_frame(const char *expected) {
    osw_capture *capture = open_here();
    assert_frame(capture, 0, expected);
    assert_int_equal(osw_capture_read(capture, 1, NULL, NULL), OSW_INVALID_ARGUMENT);
    osw_capture_destroy(capture);
}
