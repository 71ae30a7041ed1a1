#include "stereo/pairs.h"

#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

osw_context *usual_context(void) {
    static osw_context *context;
    if (context == NULL) {
        const osw_context_options options = {.size = sizeof options, .threads = 2, .device = "cpu"};
        expect_ok(osw_context_create(&options, &context, &call_error));
    }
    return context;
}

static bool is_inside(region area, int32_t x, int32_t y) {
    return x >= area.left && x < area.right && y >= area.top && y < area.bottom;
}

/* From 0 to 1. */
static double noise_at(int32_t x, int32_t y, uint32_t seed) {
    uint64_t bits = (uint32_t)x | (uint64_t)(uint32_t)y << 32;
    for (int i = 0; i < 3; i++) {
        bits = (bits ^ bits >> 31 ^ seed) * 0x9E3779B97F4A7C15U;
    }
    return (double)(bits >> 40) / 0xFFFFFF;
}

static double waves_at(double x, int32_t y, uint32_t seed) {
    double sum = 0;
    for (int32_t i = 0; i < 24; i++) {
        sum += sin((0.15 + 1.2 * noise_at(i, 0, seed)) * x +
                   (2.4 * noise_at(i, 1, seed) - 1.2) * y + 360 * DEGREE * noise_at(i, 2, seed));
    }
    return 0.5 + sum / 24;
}

/* Noise on a lattice, smoothly interpolated. */
static double smooth_noise_at(double x, double y, uint32_t seed) {
    const int32_t left = (int32_t)floor(x);
    const int32_t top = (int32_t)floor(y);
    const double right = (x - left) * (x - left) * (3 - 2 * (x - left));
    const double down = (y - top) * (y - top) * (3 - 2 * (y - top));
    double rows[2];
    for (int32_t j = 0; j < 2; j++) {
        rows[j] =
            (1 - right) * noise_at(left, top + j, seed) + right * noise_at(left + 1, top + j, seed);
    }
    return (1 - down) * rows[0] + down * rows[1];
}

static double clouds_at(double x, double y, uint32_t seed) {
    return 0.5 + 0.3 * (smooth_noise_at(x / 2.3, y / 2.3, seed) +
                        smooth_noise_at(x / 7.1, y / 7.1, seed + 1000) +
                        smooth_noise_at(x / 23, y / 23, seed + 2000) - 1.5);
}

static double pattern_at(pattern kind, double x, double row, uint32_t seed) {
    const int32_t y = (int32_t)lround(row);
    switch (kind) {
    case NOISE:
        return noise_at((int32_t)lround(x), y, seed);
    case WAVES:
        return waves_at(x, y, seed);
    case BLACK_AND_WHITE:
        return noise_at((int32_t)lround(x), y, seed) > 0.5;
    case STRIPES:
        return 0.5 + 0.4 * sin(x * 45 * DEGREE + 0.3);
    case CLOUDS:
        return clouds_at(x, row, seed);
    case LEVEL_STRIPES:
        return 0.5 + 0.3 * sin(y / 2.0);
    case CHEQUERS:
        return 0.5 + 0.35 * tanh(3 * sin(x * 360 / 22 * DEGREE) * sin(y * 360.0 / 22 * DEGREE));
    case BURNT:
        return 1000;
    default:
        return 0.5;
    }
}

/* Nearly normal, with a standard deviation of 1. */
static double sensor_noise_at(int32_t x, int32_t y, uint32_t seed) {
    return 2 * (noise_at(x, y, seed + 3000) + noise_at(x, y, seed + 4000) +
                noise_at(x, y, seed + 5000) - 1.5);
}

/* Where the right image's pixel would be without its offset. */
static void remove_offset(const double offset[3], const osw_image *image, double place[2]) {
    const double middle[2] = {(image->width - 1) / 2.0, (image->height - 1) / 2.0};
    const double x = place[0] - middle[0];
    const double y = place[1] - middle[1] - offset[0];
    const double zoom = 1 + offset[2];
    const double scale = zoom * zoom + offset[1] * offset[1];
    place[0] = middle[0] + (zoom * x + offset[1] * y) / scale;
    place[1] = middle[1] + (zoom * y - offset[1] * x) / scale;
}

static void draw_pixel(const drawing *how, int32_t side, const osw_image *image, int32_t x,
                       int32_t y) {
    double place[2] = {x, y};
    if (side == 1) {
        remove_offset(how->offset, image, place);
    }
    const bool on_card = is_inside(how->card, (int32_t)lround(place[0] + side * how->card_shift),
                                   (int32_t)lround(place[1]));
    const double left_x = place[0] + side * (on_card ? how->card_shift : how->shift);
    const pattern kind = on_card && how->card_pattern != NOISE ? how->card_pattern : how->pattern;
    for (int32_t c = 0; c < image->channels; c++) {
        const double value = pattern_at(kind, left_x, place[1], 8 * how->seed + 4 * on_card + c);
        const double noise =
            how->noise > 0 ? how->noise * sensor_noise_at(x, y, 8 * how->seed + 4 * side + c) : 0;
        set_sample(image, x, y, c, how->darkest + value * (how->brightest - how->darkest) + noise);
    }
}

static void draw_side(const drawing *how, int32_t side, const osw_image *image) {
    for (int32_t y = 0; y < image->height; y++) {
        for (int32_t x = 0; x < image->width; x++) {
            draw_pixel(how, side, image, x, y);
        }
    }
}

pair draw_pair(drawing how) {
    if (how.brightest == 0) {
        how.brightest = how.type == OSW_U8 ? UINT8_MAX : UINT16_MAX;
    }
    pair drawn = {0};
    for (int32_t side = 0; side < 2; side++) {
        drawn.images[side] = blank_image(how.width ? how.width : 160, how.height ? how.height : 60,
                                         how.channels ? how.channels : 1, how.type);
        draw_side(&how, side, &drawn.images[side]);
    }
    return drawn;
}

void add_parallel_rig(pair *taken, double offset) {
    const osw_camera left = {.size = sizeof left,
                             .width = taken->images[0].width,
                             .height = taken->images[0].height,
                             .parameter_count = 4,
                             .parameters = {400, 400, 70.3, 28.6},
                             .pose = turned_pose(0, 0, 0)};
    osw_camera cameras[2] = {left, left};
    cameras[1].parameters[2] += offset;
    cameras[1].pose.position[0] = 0.1;
    taken->rig = rig_of(cameras, 2);
}

pair shoot_pair(const osw_camera cameras[2], osw_scene_kind scene) {
    const osw_scene_options options = {
        .size = sizeof options, .kind = scene, .seed = 3, .noise = 0.002};
    osw_scene *world = NULL;
    expect_ok(osw_scene_create(usual_context(), &options, &world, &call_error));
    pair taken = {.rig = rig_of(cameras, 2),
                  .distance = blank_image(cameras[0].width, cameras[0].height, 1, OSW_F32)};
    for (int32_t i = 0; i < 2; i++) {
        taken.images[i] = blank_image(cameras[i].width, cameras[i].height, 1, OSW_U8);
        expect_ok(osw_scene_render_camera(world, taken.rig, i, 0, &taken.images[i],
                                          i == 0 ? &taken.distance : NULL, NULL, &call_error));
    }
    osw_scene_destroy(world);
    return taken;
}

void mask_out(pair *taken, int32_t side, region unusable) {
    osw_image *mask = &taken->masks[side];
    if (mask->data == NULL) {
        *mask = blank_image(taken->images[side].width, taken->images[side].height, 1, OSW_U8);
        fill_samples(mask, 255);
    }
    for (int32_t y = unusable.top; y < unusable.bottom; y++) {
        for (int32_t x = unusable.left; x < unusable.right; x++) {
            set_sample(mask, x, y, 0, 0);
        }
    }
}

void move_mask_to_rig(pair *taken, int32_t side) {
    expect_ok(osw_rig_set_mask(taken->rig, side, &taken->masks[side], &call_error));
    osw_image_free(&taken->masks[side]);
}

void free_pair(pair *taken) {
    for (int32_t side = 0; side < 2; side++) {
        osw_image_free(&taken->images[side]);
        osw_image_free(&taken->masks[side]);
    }
    osw_image_free(&taken->distance);
    osw_rig_destroy(taken->rig);
}
