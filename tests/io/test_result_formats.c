/* The further formats of a stitch, on scenes with known answers. */
#include "scratch.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum { WIDTH = 256, HEIGHT = WIDTH / 2, SIDE = WIDTH / 4 };

static uint16_t colours[HEIGHT][WIDTH][3];
static float distances[HEIGHT][WIDTH];

/* Each colour is one coordinate of the ray. */
static void paint(double (*distance_along)(const double ray[3])) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const double longitude = 2 * M_PI * (x + 0.5) / WIDTH - M_PI;
            const double latitude = M_PI * (y + 0.5) / HEIGHT - M_PI / 2;
            const double ray[3] = {cos(latitude) * sin(longitude), sin(latitude),
                                   cos(latitude) * cos(longitude)};
            for (int c = 0; c < 3; c++) {
                colours[y][x][c] = (uint16_t)lround(32767.5 * (1 + ray[c]));
            }
            distances[y][x] = (float)distance_along(ray);
        }
    }
}

static void write_stitch(int32_t formats, int frames) {
    static uint8_t confidence[HEIGHT][WIDTH];
    const osw_stitch_outputs images = {
        .size = sizeof images,
        .panorama = {colours, sizeof *colours, WIDTH, HEIGHT, 3, OSW_U16, OSW_HOST, 0},
        .distance = {distances, sizeof *distances, WIDTH, HEIGHT, 1, OSW_F32, OSW_HOST, 0},
        .confidence = {confidence, WIDTH, WIDTH, HEIGHT, 1, OSW_U8, OSW_HOST, 0}};
    const osw_output_options options = {
        .size = sizeof options, .formats = formats, .note = noting.note};
    osw_output *output = NULL;
    expect_ok(osw_output_create(".", &options, &output, &call_error));
    for (int i = 0; i < frames; i++) {
        const char name[] = {(char)('a' + i), 0};
        expect_ok(osw_output_add_stitch(output, frames > 1 ? name : NULL, &images, &(osw_pose){0},
                                        &call_error));
    }
    expect_ok(osw_output_commit(output, &call_error));
    osw_output_destroy(output);
}

static osw_image read_image(const char *path, int32_t width, int32_t height) {
    osw_image image;
    expect_ok(osw_image_read(path, &image, &call_error));
    assert_true(image.width == width && image.height == height);
    return image;
}

/* The table of cube map faces in OpenGL's specification, whose y is up. */
static void cube_ray(int x, int y, double ray[3]) {
    const double s = 2 * (x % SIDE + 0.5) / SIDE - 1;
    const double t = 2 * (y + 0.5) / SIDE - 1;
    const double rays[6][3] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                               {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
    for (int c = 0; c < 3; c++) {
        ray[c] = (c == 1 ? -1 : 1) * rays[x / SIDE][c] / sqrt(1 + s * s + t * t);
    }
}

static double egg(const double ray[3]) { return 3 + 0.5 * ray[0] + 0.3 * ray[1] - ray[2]; }

static void the_cube_is_right_at_its_edges_and_poles_too(void **state) {
    (void)state;
    paint(egg);
    write_stitch(OSW_FORMAT_CUBE, 1);
    osw_image colour = read_image("panorama_cube.png", 6 * SIDE, SIDE);
    osw_image distance = read_image("distance_cube.pfm", 6 * SIDE, SIDE);
    for (int at = 0; at < 6 * SIDE * SIDE; at++) {
        double ray[3];
        cube_ray(at % (6 * SIDE), at / (6 * SIDE), ray);
        /* Half a pixel is 0.012. */
        for (int c = 0; c < 3; c++) {
            expect_near(((const uint16_t *)colour.data)[3 * at + c] / 32767.5 - 1, ray[c], 3e-4);
        }
        expect_near(((const float *)distance.data)[at], egg(ray), 3e-4);
    }
    osw_image_free(&colour);
    osw_image_free(&distance);
}

static double patches(const double ray[3]) {
    static const double values[] = {-INFINITY, 1, 1.05, 9, INFINITY, NAN, -INFINITY};
    return values[(int)(3.4 * (1 + 0.6 * ray[0] + 0.48 * ray[1] + 0.64 * ray[2]))];
}

static bool is_same(double a, double b) { return (float)a == (float)b || (isnan(a) && isnan(b)); }

static void the_cube_invents_no_distance_at_outlines(void **state) {
    (void)state;
    paint(patches);
    write_stitch(OSW_FORMAT_CUBE, 1);
    osw_image distance = read_image("distance_cube.pfm", 6 * SIDE, SIDE);
    for (int at = 0; at < 6 * SIDE * SIDE; at++) {
        double ray[3];
        cube_ray(at % (6 * SIDE), at / (6 * SIDE), ray);
        const double found = ((const float *)distance.data)[at];
        assert_true(is_same(found, patches((double[]){ray[0] - 0.03, ray[1], ray[2]})) ||
                    is_same(found, patches((double[]){ray[0] + 0.03, ray[1], ray[2]})));
    }
    osw_image_free(&distance);
}

static void millimetres_are_zero_for_what_they_cannot_hold(void **state) {
    (void)state;
    paint(egg);
    static const float metres[] = {1.2344F,  1.2346F, 65.535F, 0.001F,   NAN,
                                   INFINITY, 65.536F, -1,      -INFINITY};
    static const uint16_t wanted[] = {1234, 1235, 65535, 1, 0, 0, 0, 0, 0};
    memcpy(distances, metres, sizeof metres);
    write_stitch(OSW_FORMAT_MILLIMETRES, 2);
    osw_image image = read_image("distance_mm/b.png", WIDTH, HEIGHT);
    assert_memory_equal(image.data, wanted, sizeof wanted);
    osw_image_free(&image);
    assert_mentions(notes, "distance_mm/a.png holds only 1 mm to 65.535 m, so 4 pixels");
    assert_null(strstr(notes, "b.png"));
}

static void a_full_disk_leaves_the_old_file_in_every_format(void **state) {
    (void)state;
    paint(egg);
    static const char *const files[][2] = {
        {"a.jpg", "cannot write: File too large"},
#ifdef OSW_HAVE_TIFF
        {"a.tiff", "cannot write: File too large"},
#else
        {"a.tiff", "libtiff-dev"},
#endif
#ifdef OSW_HAVE_EXR
        {"a.exr", "cannot write: File too large"},
#else
        {"a.exr", "libopenexr-dev"},
#endif
    };
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < LENGTH_OF(files); i++) {
        const osw_image image = {distances, sizeof *distances,        WIDTH,    HEIGHT,
                                 1,         i > 0 ? OSW_F32 : OSW_U8, OSW_HOST, 0};
        write_text(files[i][0], "old");
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){2000, usual.rlim_max});
        const osw_status status = osw_image_write(files[i][0], &image, &call_error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_refused(status, OSW_FILE_ERROR, &call_error, files[i][1]);
        assert_string_equal(read_bytes(files[i][0], NULL), "old");
        assert_int_equal(count_entries("."), i + 1);
    }
}

static void unknown_formats_are_refused(void **state) {
    (void)state;
    const osw_output_options options = {.size = sizeof options, .formats = 2 * OSW_FORMAT_CUBE};
    osw_output *output = NULL;
    expect_refused(osw_output_create("out", &options, &output, &call_error), "unknown format");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_cube_is_right_at_its_edges_and_poles_too),
        SCRATCH_TEST(the_cube_invents_no_distance_at_outlines),
        SCRATCH_TEST(millimetres_are_zero_for_what_they_cannot_hold),
        SCRATCH_TEST(a_full_disk_leaves_the_old_file_in_every_format),
        SCRATCH_TEST(unknown_formats_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
