/* Callers' masks of every type become weights from 0 to 255. */
#include "rig/rig.h"
#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

enum { WIDTH = 5, HEIGHT = 3 };

static osw_rig *small_rig(void) {
    const osw_camera camera = camera_with_field(OSW_LENS_PINHOLE, WIDTH, HEIGHT, 60);
    return rig_of(&camera, 1);
}

static void values_become_weights(void **state) {
    (void)state;
    const struct {
        osw_type type;
        double values[WIDTH];
        uint8_t weights[WIDTH];
    } table[] = {{OSW_U8, {0, 1, 128, 254, 255}, {0, 1, 128, 254, 255}},
                 {OSW_U8, {0, 1, 1, 0, 1}, {0, 255, 255, 0, 255}},
                 {OSW_U16, {0, 3, 256, 32896, 65535}, {0, 1, 1, 128, 255}},
                 {OSW_U16, {1, 0, 0, 1, 1}, {255, 0, 0, 255, 255}},
                 {OSW_F32, {0, 1e-6, 0.25, 0.5, 0.8}, {0, 1, 64, 128, 204}},
                 {OSW_F32, {-0.1, 1, 1.1, 255, INFINITY}, {0, 255, 255, 255, 255}}};
    osw_rig *rig = small_rig();
    for (int i = 0; i < LENGTH_OF(table); i++) {
        /* The mask is a view whose padding would spoil the result if it were read. */
        osw_image padded = blank_image(WIDTH + 2, HEIGHT, 1, table[i].type);
        fill_samples(&padded, 200);
        osw_image mask = padded;
        mask.width = WIDTH;
        for (int at = 0; at < WIDTH * HEIGHT; at++) {
            set_sample(&mask, at % WIDTH, at / WIDTH, 0, table[i].values[at % WIDTH]);
        }
        expect_ok(osw_rig_set_mask(rig, 0, &mask, &call_error));
        osw_image_free(&padded);
        expect_ok(osw_rig_get_mask(rig, 0, &mask, &call_error));
        assert_true(mask.width == WIDTH && mask.height == HEIGHT && mask.type == OSW_U8);
        for (int y = 0; y < HEIGHT; y++) {
            assert_memory_equal((uint8_t *)mask.data + y * mask.stride, table[i].weights, WIDTH);
        }
    }
    expect_ok(osw_rig_set_mask(rig, 0, NULL, &call_error));
    osw_image none;
    expect_ok(osw_rig_get_mask(rig, 0, &none, &call_error));
    assert_null(none.data);
    expect_refused(osw_rig_get_mask(rig, 1, &none, &call_error), "no camera 1");
    expect_refused(osw_rig_get_mask(rig, 0, NULL, &call_error), "a place for the mask");
    osw_rig_destroy(rig);
}

static void a_refused_mask_leaves_the_old_one(void **state) {
    (void)state;
    osw_rig *rig = small_rig();
    osw_image mask = blank_image(WIDTH, HEIGHT, 1, OSW_F32);
    osw_image turned = blank_image(HEIGHT, WIDTH, 1, OSW_U8);
    osw_image colour = blank_image(WIDTH, HEIGHT, 3, OSW_U8);
    fill_samples(&mask, 0.2);
    expect_ok(osw_rig_set_mask(rig, 0, &mask, &call_error));

    expect_refused(osw_rig_set_mask(rig, 1, &mask, &call_error), "no camera 1");
    expect_refused(osw_rig_set_mask(rig, 0, &turned, &call_error), "5x3");
    expect_refused(osw_rig_set_mask(rig, 0, &colour, &call_error), "channel");
    mask.memory = OSW_DEVICE;
    expect_refused(osw_rig_set_mask(rig, 0, &mask, &call_error), "host memory");
    mask.memory = OSW_HOST;
    set_sample(&mask, 4, 2, 0, NAN);
    expect_refused(osw_rig_set_mask(rig, 0, &mask, &call_error), "NaN at (4, 2)");
    fill_samples(&mask, 0);
    expect_refused(osw_rig_set_mask(rig, 0, &mask, &call_error), "camera cam0 is all black");

    assert_int_equal(rig->cameras[0].mask[WIDTH * HEIGHT - 1], 51);
    osw_image_free(&mask);
    osw_image_free(&turned);
    osw_image_free(&colour);
    osw_rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_become_weights),
        cmocka_unit_test(a_refused_mask_leaves_the_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
