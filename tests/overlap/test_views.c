/* The five views on every device, against painting each layer into a panorama of its own. */
#include "kernels/devices.h"
#include "simulate/random.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <omnisweep/overlap.h>
#include <stdlib.h>

enum { ROUNDS = 60, MOST = 6 };

static device_list devices;

typedef struct problem {
    int32_t width, height, channels, count;
    osw_type type;
    osw_layer layers[MOST];
    osw_overlap_options options;
} problem;

typedef struct sight {
    bool seen;
    int64_t colour[3];
} sight;

static int32_t pick(uint64_t *random, int32_t low, int32_t high) {
    return (int32_t)floor(osw_draw(random, low, high + 1));
}

/* Few levels give ties for the worst pair, and keep 16-bit errors exact in floats. */
static osw_layer draw_layer(uint64_t *random, const problem *p) {
    const int32_t width = pick(random, 1, (pick(random, 0, 3) == 0 ? 3 : 1) * p->width + 1);
    const int32_t height = pick(random, p->height / 2 + 1, p->height + 4);
    osw_layer layer = {.image = blank_image(width, height, p->channels, p->type)};
    layer.x = pick(random, 0, 1) ? pick(random, -width, p->width / 2) : pick(random, -999, 999);
    layer.y = pick(random, -4, p->height / 2);
    if (pick(random, 0, 3) != 0) {
        layer.mask = blank_image(width, height, 1, OSW_U8);
    }
    const int32_t step = p->type == OSW_U16 ? 256 : 1;
    const int32_t coarseness = pick(random, 0, 1) ? 85 : 1;
    for (int32_t i = 0; i < width * height; i++) {
        for (int32_t c = 0; c < p->channels; c++) {
            const int32_t level = pick(random, 0, 255 / coarseness) * coarseness;
            set_sample(&layer.image, i % width, i / width, c, level * step + step - 1);
        }
        if (layer.mask.data != NULL) {
            set_sample(&layer.mask, i % width, i / width, 0, pick(random, -100, 255));
        }
    }
    return layer;
}

static problem draw_problem(uint64_t *random) {
    problem p = {.options.size = sizeof p.options};
    p.width = pick(random, 0, 5) == 0 ? pick(random, 1, 5) : pick(random, 6, 170);
    p.height = pick(random, 1, 11);
    p.channels = pick(random, 0, 2) == 0 ? 1 : 3;
    p.type = pick(random, 0, 2) == 0 ? OSW_U16 : OSW_U8;
    p.count = pick(random, 2, MOST);
    p.options.clip = pick(random, 0, 2) == 0;
    p.options.square = pick(random, 0, 9);
    p.options.cameras[0] = pick(random, 0, p.count - 1);
    p.options.cameras[1] = (p.options.cameras[0] + pick(random, 1, p.count - 1)) % p.count;
    for (int32_t i = 0; i < p.count; i++) {
        p.layers[i] = draw_layer(random, &p);
    }
    return p;
}

/* From right to left, so that the leftmost pixel stays. */
static sight *paint(const problem *p, const osw_layer *layer) {
    sight *panorama = calloc((size_t)p->width * p->height, sizeof *panorama);
    for (int32_t j = 0; j < layer->image.height; j++) {
        for (int32_t i = layer->image.width - 1; i >= 0; i--) {
            int64_t x = (int64_t)layer->x + i;
            const int64_t y = (int64_t)layer->y + j;
            x = p->options.clip ? x : (x % p->width + p->width) % p->width;
            if (x >= 0 && x < p->width && y >= 0 && y < p->height &&
                (layer->mask.data == NULL || sample_at(&layer->mask, i, j, 0) > 0)) {
                sight *here = &panorama[y * p->width + x];
                here->seen = true;
                for (int32_t c = 0; c < p->channels; c++) {
                    here->colour[c] = (int64_t)sample_at(&layer->image, i, j, c);
                }
            }
        }
    }
    return panorama;
}

static int64_t squared_gap(const sight *a, const sight *b) {
    int64_t sum = 0;
    for (int32_t c = 0; c < 3; c++) {
        sum += (a->colour[c] - b->colour[c]) * (a->colour[c] - b->colour[c]);
    }
    return sum;
}

static int64_t grey_of(const problem *p, const sight *s) {
    const int64_t *c = s->colour;
    return p->channels == 1 ? c[0] : (299 * c[0] + 587 * c[1] + 114 * c[2]) / 1000;
}

/* Returns whether the pixel is valid. */
static bool expected_at(const problem *p, sight *const *painted, int32_t x, int32_t y,
                        int64_t values[3]) {
    const osw_overlap_view view = p->options.view;
    const bool chosen = p->options.choice == OSW_OVERLAP_CHOSEN && view != OSW_OVERLAP_COUNT;
    sight seeing[MOST] = {0};
    int32_t count = 0;
    for (int32_t i = 0; i < (chosen ? 2 : p->count); i++) {
        const sight *s = &painted[chosen ? p->options.cameras[i] : i][y * p->width + x];
        if (s->seen) {
            seeing[count++] = *s;
        }
    }
    const sight *a = &seeing[0];
    const sight *b = &seeing[count > 1];
    for (int32_t i = 0; i < count && p->options.choice == OSW_OVERLAP_WORST; i++) {
        for (int32_t j = i + 1; j < count; j++) {
            if (squared_gap(&seeing[i], &seeing[j]) > squared_gap(a, b)) {
                a = &seeing[i];
                b = &seeing[j];
            }
        }
    }
    const int32_t square = p->options.square != 0 ? p->options.square : 32;
    const bool valid = count >= (view == OSW_OVERLAP_COUNT || view == OSW_OVERLAP_CHECKER ? 1 : 2);
    for (int32_t c = 0; c < 3; c++) {
        const int64_t of_view[] = {count, squared_gap(a, b), llabs(a->colour[c] - b->colour[c]),
                                   ((x / square + y / square) % 2 == 0 ? a : b)->colour[c],
                                   c == 2 ? 0 : grey_of(p, c == 0 ? a : b)};
        values[c] = valid ? of_view[view] : 0;
    }
    return valid;
}

static osw_image blank_result(const problem *p) {
    const osw_overlap_view view = p->options.view;
    const int32_t channels[] = {1, 1, p->channels, p->channels, 3};
    const osw_type types[] = {OSW_U8, OSW_F32, p->type, p->type, p->type};
    return blank_image(p->width, p->height, channels[view], types[view]);
}

/* Returns how many pixels are valid. */
static int32_t compare_with_painting(const problem *p, sight *const *painted) {
    osw_image images[4] = {blank_result(p), blank_image(p->width, p->height, 1, OSW_U8),
                           blank_result(p), blank_image(p->width, p->height, 1, OSW_U8)};
    int32_t valid_pixels = 0;
    for (int32_t i = 0; i < p->width * p->height; i++) {
        int64_t values[3];
        const bool valid = expected_at(p, painted, i % p->width, i / p->width, values);
        valid_pixels += valid;
        set_sample(&images[1], i % p->width, i / p->width, 0, 255 * valid);
        for (int32_t c = 0; c < images[0].channels; c++) {
            set_sample(&images[0], i % p->width, i / p->width, c, (double)values[c]);
        }
    }
    for (int32_t device = 0; device < devices.count; device++) {
        fill_samples(&images[2], 77);
        fill_samples(&images[3], 77);
        expect_ok(osw_overlap(devices.contexts[device], p->layers, p->count, &p->options,
                              &images[2], &images[3], NULL, &call_error));
        if (!same_pixels(&images[0], &images[2]) || !same_pixels(&images[1], &images[3])) {
            fail_msg("view %d, choice %d differs on %s", p->options.view, p->options.choice,
                     devices.infos[device].name);
        }
    }
    for (int32_t i = 0; i < 4; i++) {
        osw_image_free(&images[i]);
    }
    return valid_pixels;
}

static int32_t compare_every_view(problem *p) {
    sight *painted[MOST] = {0};
    for (int32_t i = 0; i < p->count; i++) {
        painted[i] = paint(p, &p->layers[i]);
    }
    int32_t paired = 0;
    for (int32_t i = 0; i < 15; i++) {
        p->options.view = (osw_overlap_view)(i / 3);
        p->options.choice = (osw_overlap_choice)(i % 3);
        const int32_t valid = compare_with_painting(p, painted);
        paired += p->options.view == OSW_OVERLAP_PAIR ? valid : 0;
    }
    for (int32_t i = 0; i < p->count; i++) {
        free(painted[i]);
        osw_image_free(&p->layers[i].image);
        osw_image_free(&p->layers[i].mask);
    }
    return paired;
}

static void every_view_matches_brute_force(void **state) {
    (void)state;
    uint64_t random = 5;
    int32_t paired = 0;
    for (int32_t round = 0; round < ROUNDS; round++) {
        problem p = draw_problem(&random);
        paired += compare_every_view(&p);
    }
    expect_at_least(paired, 100 * ROUNDS);
}

static void offsets_may_be_any_number(void **state) {
    (void)state;
    uint64_t random = 6;
    for (int32_t round = 0; round < 12; round++) {
        problem p = draw_problem(&random);
        p.options.clip = round % 2;
        p.layers[0].x = INT32_MAX;
        p.layers[1].x = INT32_MIN;
        p.layers[p.count - 1].y = (int32_t[]){0, INT32_MAX, INT32_MIN}[round % 3];
        p.options.square = INT32_MAX;
        compare_every_view(&p);
    }
}

static void mistakes_are_named(void **state) {
    (void)state;
    osw_image colour = blank_image(8, 4, 3, OSW_U8);
    osw_image grey = blank_image(8, 4, 1, OSW_U8);
    osw_image small = blank_image(4, 4, 1, OSW_U8);
    osw_layer layers[OSW_MAX_LAYERS + 1] = {{.image = colour}, {.image = colour}};
    osw_overlap_options options = {.size = sizeof options};
#define DRAW(count, result)                                                                        \
    osw_overlap(devices.contexts[0], layers, count, &options, result, NULL, NULL, &call_error)
    expect_ok(DRAW(2, &grey));
    expect_refused(DRAW(0, &grey), "1 to 32 layers");
    expect_refused(DRAW(33, &grey), "1 to 32 layers");
    expect_refused(DRAW(3, &grey), "layer 2's image is missing");
    expect_refused(DRAW(2, NULL), "result is missing");
    options.view = OSW_OVERLAP_ERROR;
    expect_refused(DRAW(2, &grey), "must be 8x4 with 1");
    options.view = OSW_OVERLAP_CHECKER;
    expect_refused(DRAW(2, &colour), "memory of its own");
    options = (osw_overlap_options){sizeof options, .view = (osw_overlap_view)5};
    expect_refused(DRAW(2, &grey), "unknown overlap view 5");
    options = (osw_overlap_options){sizeof options, .square = -1};
    expect_refused(DRAW(2, &grey), "square");
    options =
        (osw_overlap_options){sizeof options, .choice = OSW_OVERLAP_CHOSEN, .cameras = {1, 1}};
    expect_refused(DRAW(2, &grey), "two of 0 to 1");
    options.cameras[1] = 2;
    expect_refused(DRAW(2, &grey), "two of 0 to 1");
    options.cameras[1] = 0;
    layers[1].mask = small;
    expect_refused(DRAW(2, &grey), "layer 1's mask is 4x4");
    layers[1] = (osw_layer){.image = small};
    expect_refused(DRAW(2, &grey), "layer 1's image");
    osw_image_free(&colour);
    osw_image_free(&grey);
    osw_image_free(&small);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_view_matches_brute_force),
                                       cmocka_unit_test(offsets_may_be_any_number),
                                       cmocka_unit_test(mistakes_are_named)};
    open_devices(&devices, 2);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_devices(&devices);
    return failures;
}
