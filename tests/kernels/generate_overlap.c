/* Arguments for the overlap views, and for making their layers. */
#include "frames.h"
#include "generators.h"

static osw_placed_layer draw_layer(trial *t, const osw_overlap_args *args, int32_t index) {
    const osw_picture *panorama = &args->result;
    const int32_t widest = one_in(t, 5) ? 3 * panorama->width : panorama->width;
    const int32_t width = draw_setting(t, one_in(t, 8) ? 1 : widest / 2 + 1, widest, 1600);
    const int32_t height = draw_setting(t, panorama->height / 2 + 1, panorama->height, 1600);
    osw_placed_layer layer = {.image = draw_picture(t, width, height, args->format)};
    layer.x = draw_setting(t, 0, panorama->width - 1, index * panorama->width / args->count);
    layer.y = draw_setting(t, 0, panorama->height - height, 224);
    if (!one_in(t, 4)) {
        const osw_picture mask = draw_patchy_mask(t, width, height);
        layer.mask = mask.data;
        layer.mask_stride = mask.stride;
    }
    return layer;
}

void generate_overlap(trial *t, osw_overlap_args *args) {
    args->count = t->settings.realistic ? 6 : osw_min(draw_camera_count(t) + 1, OSW_MAX_LAYERS);
    const int32_t width = draw_setting(t, one_in(t, 8) ? 1 : 20, args->count > 6 ? 90 : 300, 4096);
    const osw_extent extent = {width, draw_setting(t, 1, 21, 2048), 1};
    args->format = one_in(t, 2) ? OSW_RGB8 : draw_format(t);
    args->view =
        t->settings.realistic ? OSW_OVERLAP_ERROR : (osw_overlap_view)draw(t, 0, OSW_OVERLAP_PAIR);
    args->worst = one_in(t, 2);
    args->square = draw_setting(t, 1, one_in(t, 2) ? 5 : 40, 32);
    const int32_t pixel = osw_pixel_bytes(args->format);
    const int32_t bytes[] = {1, sizeof(float), pixel, pixel, pixel % 2 == 0 ? 6 : 3};
    args->result = result_picture(t, args->view == OSW_OVERLAP_COUNT ? "count" : "view",
                                  extent.width, extent.height, bytes[args->view]);
    t->buffers->may_be_constant = args->view == OSW_OVERLAP_COUNT;
    if (one_in(t, 2)) {
        args->valid = result_picture(t, "valid", extent.width, extent.height, 1);
        t->buffers->may_be_constant = true;
    }
    for (int32_t i = 0; i < args->count; i++) {
        args->layers[i] = draw_layer(t, args, i);
    }
}

static osw_picture draw_distance(trial *t, osw_extent extent) {
    osw_picture picture;
    const buffer *b = add_picture(t, "distance", extent.width, extent.height, 4, &picture);
    const terrain ground = draw_terrain(t);
    const float odd[] = {NAN, INFINITY, 0, -1, 1e-40F};
    for (int32_t y = 0; y < extent.height; y++) {
        float *row = (float *)b->host + y * b->layout.pitch;
        for (int32_t x = 0; x < extent.width; x++) {
            const float usual = 1 / (float)(1 + terrain_at(ground, x, y, 0, OSW_NEAR));
            row[x] = one_in(t, 12) ? odd[draw(t, 0, 4)] : usual;
        }
    }
    return picture;
}

void generate_warp_layer(trial *t, osw_warp_layer_args *args) {
    const int32_t height = draw_setting(t, 8, 40, 1024);
    args->extent = (osw_extent){2 * height, height, 1};
    osw_pictures frame = draw_frame_shape(t);
    frame.cameras = 1;
    args->format = frame.format;
    args->source = draw_picture(t, frame.pictures[0].width, frame.pictures[0].height, frame.format);
    draw_placements(t, 1, &args->placement);
    args->optics = draw_optics(t, &frame);
    tabulate_angles(t, 2 * height, 2 * OSW_PI, args->longitudes);
    tabulate_angles(t, height, OSW_PI, args->latitudes);
    if (!one_in(t, 3)) {
        args->distance = draw_distance(t, args->extent);
    }
    args->inverse_radius = one_in(t, 2) ? draw_real(t, 0, OSW_NEAR) : 0;
    args->image = result_picture(t, "image", 2 * height, height, osw_pixel_bytes(frame.format));
    args->mask = result_picture(t, "mask", 2 * height, height, 1);
    t->buffers->may_be_constant = true;
}
