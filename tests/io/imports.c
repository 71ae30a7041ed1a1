#include "imports.h"

#include "geometry/pose.h"
#include "io/files/paths.h"

sample_file unpacked[SAMPLE_FILES];
int unpacked_count;

static char current[64];

void for_each_sample(void (*check)(const char *name)) {
    osw_paths samples = {0};
    expect_ok(osw_list_folder(OSW_TESTS_FOLDER "/io/calibrations", &samples, &call_error));
    expect_at_least(samples.count, 30);
    for (int32_t i = 0; i < samples.count; i++) {
        samples.items[i][osw_path_extension(samples.items[i]) - samples.items[i]] = '\0';
        check(osw_path_name(samples.items[i]));
    }
    osw_paths_free(&samples);
}

const char *load_sample(const char *name, size_t *count) {
    char path[OSW_PATH_SIZE];
    snprintf(path, sizeof path, OSW_TESTS_FOLDER "/io/calibrations/%s.sample", name);
    snprintf(current, sizeof current, "%s", name);
    return read_bytes(path, count);
}

void use_sample(const char *name, const char *from, const char *to) {
    static char edited[SAMPLE_SIZE];
    size_t count = 0;
    const char *bytes = load_sample(name, &count);
    const size_t length = from != NULL ? strlen(from) : 0;
    assert_true(length == 0 || memmem(bytes, count, from, length) != NULL);
    char *next = edited;
    for (size_t i = 0; i < count;) {
        const bool found = length > 0 && strncmp(bytes + i, from, length) == 0;
        next = found ? stpcpy(next, to) : mempcpy(next, bytes + i, 1);
        i += found ? length : 1;
    }
    unpacked_count = unpack_sample(edited, (size_t)(next - edited), unpacked);
}

static osw_status read_rig(const char *const *paths, const osw_read_options *options,
                           osw_rig **rig) {
    int32_t count = 0;
    while (paths[count] != NULL) {
        count++;
    }
    notes[0] = '\0';
    return osw_rig_read(paths, count, options != NULL ? options : &noting, rig, &call_error);
}

osw_rig *import_rig(const char *const *paths, const osw_read_options *options) {
    osw_rig *rig = NULL;
    expect_ok(read_rig(paths, options, &rig));
    return rig;
}

osw_camera import_camera(const char *const *paths, const osw_read_options *options, int32_t index) {
    osw_rig *rig = import_rig(paths, options);
    osw_camera camera = {.size = sizeof camera};
    expect_ok(osw_rig_get_camera(rig, index, &camera, &call_error));
    osw_rig_destroy(rig);
    return camera;
}

void assert_not_imported(const char *const *paths, const char *cause) {
    osw_rig *rig = NULL;
    if (read_rig(paths, NULL, &rig) != OSW_FILE_ERROR) {
        fail_msg("%s was not refused for: %s", current, cause);
    }
    assert_mentions(call_error.message, cause);
    assert_null(rig);
    assert_mentions(call_error.message, SAMPLE_FOLDER);
}

/* strtod would follow the locale that a test has set. */
static double take_number(const char **text) {
    *text += strspn(*text, " ");
    const double sign = **text == '-' ? -1 : 1;
    char *end = NULL;
    double number = fabs((double)strtol(*text, &end, 10));
    if (*end == '.') {
        const char *digits = end + 1;
        const double fraction = (double)strtoll(digits, &end, 10);
        number += fraction / pow(10, (double)(end - digits));
    }
    *text = end;
    return sign * number;
}

static void check_row(const osw_rig *rig, int32_t index, const char *row) {
    osw_camera camera = {.size = sizeof camera};
    expect_ok(osw_rig_get_camera(rig, index, &camera, &call_error));
    const size_t length = strcspn(row, " ");
    const char *next = row + length;
    double numbers[7];
    for (int i = 0; i < 7; i++) {
        numbers[i] = take_number(&next);
    }
    double offset[3];
    double point[3];
    double pixel[2];
    osw_subtract(numbers + 2, camera.pose.position, offset);
    osw_rotate_back(camera.pose.rotation, offset, point);
    expect_ok(osw_rig_project(rig, index, point, 1, pixel, &call_error));
    if (strlen(camera.name) != length || strncmp(camera.name, row, length) != 0 ||
        camera.width != numbers[0] || camera.height != numbers[1] ||
        !(hypot(pixel[0] - numbers[5], pixel[1] - numbers[6]) < 0.001)) {
        fail_msg("%s: got %s %d %d and %.4f %.4f for %.*s", current, camera.name, camera.width,
                 camera.height, pixel[0], pixel[1], (int)(next - row), row);
    }
}

/* A comment, then two rows for each camera. */
void assert_as_expected(osw_rig *rig) {
    const char *line = read_bytes(SAMPLE_FOLDER "/.expected", NULL);
    int32_t rows = 0;
    for (; (line = strchr(line, '\n')) != NULL; rows++) {
        check_row(rig, rows / 2, ++line);
    }
    assert_int_equal(2 * osw_rig_camera_count(rig), rows);
    osw_rig_destroy(rig);
}
