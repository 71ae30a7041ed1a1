/* Arguments for block matching and its filters. */
#include "frames.h"
#include "generators.h"

#include <string.h>

static int32_t draw_window(trial *t) {
    return 2 * draw_setting(t, 1, OSW_MAX_BLOCK_WINDOW / 2, 9) + 1;
}

/* Mostly small, and now and then wider or taller than any work item. */
static osw_extent draw_size(trial *t) {
    const int32_t shape = draw(t, 0, 5);
    const int32_t width = draw_setting(t, one_in(t, 5) ? 1 : 20, shape == 0 ? 420 : 150, 1920);
    const int32_t height = draw_setting(t, one_in(t, 5) ? 1 : 4, shape == 1 ? 140 : 24, 1080);
    return (osw_extent){width, height, 1};
}

void generate_prefilter(trial *t, osw_prefilter_args *args) {
    args->extent = draw_size(t);
    args->extent.layers = draw_setting(t, 1, 2, 2);
    args->cap = draw_setting(t, 1, OSW_MAX_PREFILTER_CAP, 31);
    for (int32_t i = 0; i < args->extent.layers; i++) {
        args->from[i] = draw_picture(t, args->extent.width, args->extent.height, OSW_GREY8);
        args->to[i] = result_picture(t, "response", args->extent.width, args->extent.height, 1);
    }
    /* The least caps leave too few values to count as varied. */
    for (buffer *b = t->buffers; b != NULL; b = b->next) {
        b->may_be_constant = args->cap < 5;
    }
}

void generate_texture(trial *t, osw_texture_args *args) {
    const osw_extent size = draw_size(t);
    args->window = draw_window(t);
    args->threshold = draw_setting(t, 1, one_in(t, 8) ? OSW_MAX_SOBEL_RESPONSE + 1 : 150, 4);
    args->mark = draw(t, -1000, 1000);
    args->grey = draw_picture(t, size.width, size.height, OSW_GREY8);
    const buffer *marked =
        add_picture(t, "marked", size.width, size.height, sizeof(int32_t), &args->marked);
    for (int32_t y = 0; y < size.height; y++) {
        const size_t row = (size_t)y * args->marked.stride;
        set_role(marked, row, size.width * sizeof(int32_t), BYTE_RESULT);
        for (int32_t x = 0; x < size.width; x++) {
            const int32_t kept = y << 16 | x;
            memcpy((uint8_t *)marked->host + row + x * sizeof kept, &kept, sizeof kept);
        }
    }
}

/* The right picture shows the left one's ground at patches of disparities. Or it shows the
 * opposite, and the ground's black and white patches then give the highest costs. */
static void draw_pair(trial *t, osw_extent size, osw_blocks_args *args) {
    uint8_t *left = add_picture(t, "left", size.width, size.height, 1, &args->left)->host;
    uint8_t *right = add_picture(t, "right", size.width, size.height, 1, &args->right)->host;
    const terrain ground = draw_terrain(t);
    const terrain shifts = draw_terrain(t);
    const int32_t top = args->brightest;
    const bool is_opposite = one_in(t, 5);
    const bool is_nearly_black = one_in(t, 4);
    const int32_t noise = draw_setting(t, 0, 3, 2);
    for (int32_t y = 0; y < size.height; y++) {
        for (int32_t x = 0; x < size.width; x++) {
            const int32_t shift =
                args->min_disparity + patch_kind(shifts, x, y, 0, args->disparities);
            const int32_t range = is_nearly_black ? osw_min(top, 3) : top;
            const int32_t seen = terrain_at(ground, osw_abs(x + shift), y, 0, range);
            const int32_t value = osw_min(seen + draw(t, 0, noise), top);
            left[y * args->left.stride + x] = terrain_at(ground, x, y, 0, range);
            right[y * args->right.stride + x] = is_opposite ? top - value : value;
        }
    }
}

void generate_blocks(trial *t, osw_blocks_args *args) {
    osw_extent size = draw_size(t);
    args->window = draw_window(t);
    args->disparities = draw_setting(t, 1, one_in(t, 4) ? 1024 : 140, 128);
    if (args->disparities > 140) {
        size.width += draw(t, 0, args->disparities);
        size.height = osw_min(size.height, 6);
    }
    args->min_disparity = draw_setting(t, -args->disparities, 10, 0);
    if (one_in(t, 10)) {
        args->min_disparity = draw(t, -size.width - args->disparities - 60, size.width + 60);
    }
    args->brightest = one_in(t, 2) ? 255 : 2 * draw_setting(t, 1, OSW_MAX_PREFILTER_CAP, 31);
    args->bare = one_in(t, 3);
    args->subpixel = !one_in(t, 4);
    args->tile_width = OSW_BLOCKS_RUN * draw_setting(t, 1, 16, 15);
    args->tile_height = draw_setting(t, 3, 40, 64);
    draw_pair(t, size, args);

    const osw_layout layout = osw_blocks_layout(args);
    const size_t words = (size_t)osw_blocks_plane_count(args) * layout.rows * layout.pitch;
    const buffer *planes = add_buffer(t, "planes", 0, words, sizeof(int32_t));
    set_role(planes, 0, words * sizeof(int32_t), BYTE_UNDEFINED);
    args->planes = planes->device;
    const plane_shape shape = {size, {osw_match_pitch(size.width), size.height}, 0};
    args->matches = result_plane(t, "matches", shape, sizeof(int32_t));
}
