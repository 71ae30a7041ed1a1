#include "base/image.h"
#include "support/check.h"

static void a_new_image_is_packed_and_zero(void **state) {
    (void)state;
    osw_error error;
    osw_image image;
    assert_succeeds(osw_image_create(5, 3, 3, OSW_U16, &image, &error), &error);
    assert_int_equal(image.stride, 30);
    assert_int_equal(image.memory, OSW_HOST);
    assert_memory_equal(image.data, (char[90]){0}, 90);
    assert_succeeds(osw_image_check(&image, "it", 5, 3, 3, OSW_U16, &error), &error);
    osw_image_free(&image);
    assert_memory_equal(&image, &(osw_image){0}, sizeof image);
    osw_image_free(&image);
}

static void impossible_shapes_are_not_created(void **state) {
    (void)state;
    const struct {
        int32_t width, height, channels;
        osw_type type;
        const char *cause;
    } cases[] = {
        {0, 4, 1, OSW_U8, "at least 1"},         {4, -1, 1, OSW_U8, "at least 1"},
        {4, 4, 0, OSW_U8, "at least 1"},         {4, 4, 1, (osw_type)3, "type 3"},
        {32769, 1, 1, OSW_U8, "32768"},          {32768, 32768, 1, OSW_U16, "2 GiB"},
        {32768, 4, INT32_MAX, OSW_F32, "2 GiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        osw_error error;
        osw_image image = {.data = &error};
        assert_refused(osw_image_create(cases[i].width, cases[i].height, cases[i].channels,
                                        cases[i].type, &image, &error),
                       OSW_INVALID_ARGUMENT, &error, cases[i].cause);
        assert_null(image.data);
    }
}

static void assert_not_4x2_u16(const osw_image *image, const char *cause) {
    osw_error error;
    assert_refused(osw_image_check(image, "camera 2", 4, 2, 1, OSW_U16, &error),
                   OSW_INVALID_ARGUMENT, &error, cause);
    assert_mentions(error.message, "camera 2");
}

static void a_malformed_view_is_refused_with_its_cause(void **state) {
    (void)state;
    osw_error error;
    uint16_t samples[16];
    const osw_image sound = {samples, 10, 4, 2, 1, OSW_U16, OSW_HOST, 0};
    assert_succeeds(osw_image_check(&sound, "camera 2", 4, 2, 1, OSW_U16, &error), &error);

    assert_not_4x2_u16(NULL, "missing");
    assert_not_4x2_u16(&(osw_image){NULL, 10, 4, 2, 1, OSW_U16, OSW_HOST, 0}, "missing");
    assert_not_4x2_u16(&(osw_image){samples, 10, 3, 2, 3, OSW_U8, OSW_HOST, 0},
                       "is 3x2 with 3 8-bit channels, but must be 4x2 with 1 16-bit channel");
    assert_not_4x2_u16(&(osw_image){samples, 10, 4, 2, 1, OSW_U16, (osw_memory)2, 0}, "memory 2");
    assert_not_4x2_u16(&(osw_image){samples, 10, 4, 2, 1, OSW_U16, OSW_HOST, 1}, "reserved");

    osw_image view = sound;
    view.data = (char *)samples + 1;
    assert_not_4x2_u16(&view, "misaligned");

    const struct {
        int64_t stride;
        const char *cause;
    } strides[] = {{6, "a row takes 8"},
                   {-10, "a row takes 8"},
                   {9, "misaligned"},
                   {INT32_MAX - 1, "2 GiB"},
                   {INT64_MAX - 1, "2 GiB"}};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        view = sound;
        view.stride = strides[i].stride;
        assert_not_4x2_u16(&view, strides[i].cause);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_image_is_packed_and_zero),
        cmocka_unit_test(impossible_shapes_are_not_created),
        cmocka_unit_test(a_malformed_view_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
