/* The circle finder, on drawn pictures whose circle is known. */
#include "rig/rig.h"
#include "simulate/noise.h"
#include "simulate/random.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

enum { WIDTH = 480, HEIGHT = 400 };

/* Brightness from 0 to 1 at an offset from the circle's centre, in radii. */
typedef double subject(double x, double y, uint32_t seed);

typedef struct drawing {
    subject *subject;
    double radius;
    double offset; /* of the circle from the frame's centre, right and down */
    double black;
    double white;
    double noise;
    osw_type type;
    int32_t channels;
    uint32_t seed;
} drawing;

static const drawing daylight = {
    .radius = 190, .offset = 4, .white = 255, .noise = 2, .channels = 3};

static double clutter(double x, double y, uint32_t seed) {
    return 0.5 + 0.35 * osw_fractal_noise((float[]){(float)x, (float)y, 0}, 0.4F, 4, 0, seed);
}

static double fisheye(double x, double y, uint32_t seed) {
    return hypot(x, y) < 1 ? clutter(x, y, seed) : 0;
}

static double soft_rim(double x, double y, uint32_t seed) {
    return clutter(x, y, seed) * fmin(fmax((1.02 - hypot(x, y)) / 0.04, 0), 1);
}

static double black_objects_at_the_rim(double x, double y, uint32_t seed) {
    return y > 0.6 || hypot(x + 1, y + 0.2) < 0.35 ? 0 : fisheye(x, y, seed);
}

static double flare_and_caption(double x, double y, uint32_t seed) {
    const double flare = 0.4 * exp(-12 * (pow(x - 0.8, 2) + pow(y + 0.7, 2)));
    return x < -0.85 && y > 0.9 ? 1 : fisheye(x, y, seed) + flare;
}

static double vignetted(double x, double y, uint32_t seed) {
    return clutter(x, y, seed) * exp(-1.5 * (x * x + y * y));
}

static double night(double x, double y, uint32_t seed) {
    return clutter(3 * x, 3 * y, seed) > 0.62 && hypot(x, y) < 1.3 ? 0.8 : 0.02;
}

static double lit_doorway(double x, double y, uint32_t seed) {
    return fabs(x) < 0.7 && fabs(y) < 0.8 ? clutter(x, y, seed) : 0;
}

static double moon(double x, double y, uint32_t seed) { return fisheye(5 * x, 5 * y, seed); }

static double from_centre(const drawing *drawn, int32_t at, int32_t side) {
    return (at - side / 2.0 - drawn->offset) / drawn->radius;
}

static osw_image draw(const drawing *drawn) {
    const osw_image image = blank_image(WIDTH, HEIGHT, drawn->channels, drawn->type);
    uint64_t key = 0;
    for (int32_t y = 0; y < HEIGHT; y++) {
        for (int32_t x = 0; x < WIDTH; x++) {
            const double value = drawn->subject(from_centre(drawn, x, WIDTH),
                                                from_centre(drawn, y, HEIGHT), drawn->seed);
            for (int32_t channel = 0; channel < drawn->channels; channel++) {
                set_sample(&image, x, y, channel,
                           drawn->black + (drawn->white - drawn->black) * value +
                               drawn->noise * osw_normal_from(key++));
            }
        }
    }
    return image;
}

/* The mask must be a little inside the circle, or absent if there is no circle. */
static void expect_circle(const drawing *drawn, bool present) {
    const osw_camera camera = camera_with_field(OSW_LENS_KANNALA_BRANDT, WIDTH, HEIGHT, 200);
    osw_rig *rig = rig_of(&camera, 1);
    osw_image image = draw(drawn);
    int32_t found = -1;
    expect_ok(osw_rig_mask_image_circle(rig, 0, &image, &found, &call_error));
    assert_int_equal(found, present);
    const uint8_t *mask = rig->cameras[0].mask;
    assert_true((mask != NULL) == present);
    for (int32_t at = 0; at < WIDTH * HEIGHT && mask != NULL; at++) {
        const double reach =
            hypot(from_centre(drawn, at % WIDTH, WIDTH), from_centre(drawn, at / WIDTH, HEIGHT));
        if (mask[at] == 255) {
            expect_at_most(reach, 0.995);
        } else {
            expect_at_least(reach, 0.955);
        }
    }
    osw_image_free(&image);
    osw_rig_destroy(rig);
}

static void whole_and_cropped_circles_are_found(void **state) {
    (void)state;
    subject *const subjects[] = {fisheye, soft_rim, black_objects_at_the_rim, flare_and_caption};
    const double radii[] = {140, 190, 235};
    drawing drawn = daylight;
    for (int i = 0; i < LENGTH_OF(subjects); i++) {
        for (int j = 0; j < LENGTH_OF(radii); j++) {
            drawn.subject = subjects[i];
            drawn.radius = radii[j];
            drawn.offset = 9 * (j - 1);
            drawn.seed += 10;
            expect_circle(&drawn, true);
        }
    }
    drawn.subject = fisheye;
    drawn.radius = 275; /* only the corners are black */
    expect_circle(&drawn, true);
}

static void levels_come_from_the_image(void **state) {
    (void)state;
    const drawing table[] = {{fisheye, 190, 4, .black = 16, .white = 70, .noise = 3, OSW_U8, 1},
                             {fisheye, 190, 4, .black = 0, .white = 255, .noise = 10, OSW_U8, 3},
                             {fisheye, 190, 4, .black = 64, .white = 1023, .noise = 8, OSW_U16, 1},
                             {fisheye, 190, 4, .black = 0, .white = 1, .noise = 0.01, OSW_F32, 3}};
    for (int i = 0; i < LENGTH_OF(table); i++) {
        expect_circle(&table[i], true);
    }
}

static void full_frame_pictures_are_left_alone(void **state) {
    (void)state;
    subject *const subjects[] = {clutter, vignetted, night, lit_doorway, moon};
    drawing drawn = daylight;
    for (int i = 0; i < 4 * LENGTH_OF(subjects); i++) {
        drawn.subject = subjects[i / 4];
        drawn.seed += 10;
        expect_circle(&drawn, false);
    }
    drawn.white = 0; /* the lens cap is on */
    expect_circle(&drawn, false);
}

static void a_missing_or_misfit_image_is_refused(void **state) {
    (void)state;
    const osw_camera camera = camera_with_field(OSW_LENS_KANNALA_BRANDT, WIDTH, HEIGHT, 200);
    osw_rig *rig = rig_of(&camera, 1);
    osw_image image = blank_image(HEIGHT, WIDTH, 3, OSW_U8);
    expect_refused(osw_rig_mask_image_circle(rig, 0, NULL, NULL, &call_error), "missing");
    expect_refused(osw_rig_mask_image_circle(rig, 0, &image, NULL, &call_error), "480x400");
    osw_image_free(&image);
    osw_rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_and_cropped_circles_are_found),
        cmocka_unit_test(levels_come_from_the_image),
        cmocka_unit_test(full_frame_pictures_are_left_alone),
        cmocka_unit_test(a_missing_or_misfit_image_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
