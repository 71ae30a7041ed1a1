#include "stitch/capture.h"

#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

#include <stdlib.h>

osw_context *context_on(const char *device, int32_t threads) {
    const osw_context_options options = {
        .size = sizeof options, .threads = threads, .device = device};
    osw_context *context = NULL;
    expect_ok(osw_context_create(&options, &context, &call_error));
    return context;
}

void apply_mask(capture *taken, int32_t camera) {
    expect_ok(osw_rig_set_mask(taken->rig, camera, &taken->masks[camera], &call_error));
}

static void mask_circle(capture *taken, int32_t index, double share) {
    const osw_camera *camera = &taken->cameras[index];
    for (int32_t y = 0; y < camera->height; y++) {
        for (int32_t x = 0; x < camera->width; x++) {
            const double radius = hypot(x - camera->parameters[2], y - camera->parameters[3]);
            set_sample(&taken->masks[index], x, y, 0, radius < share * camera->width / 2 ? 255 : 0);
        }
    }
    apply_mask(taken, index);
}

capture *shoot(const osw_camera *cameras, int32_t count, shooting how) {
    capture *taken = calloc(1, sizeof *taken);
    if (taken == NULL) {
        abort();
    }
    taken->context = context_on("cpu", how.threads != 0 ? how.threads : 2);
    taken->rig = rig_of(cameras, count);
    taken->count = count;
    const osw_scene_options scene = {.size = sizeof scene,
                                     .kind = how.scene,
                                     .seed = how.seed,
                                     .scale = how.scale,
                                     .noise = 0.003,
                                     .origin = how.origin};
    expect_ok(osw_scene_create(taken->context, &scene, &taken->scene, &call_error));
    for (int32_t i = 0; i < count; i++) {
        const osw_camera camera = taken->cameras[i] = cameras[i];
        taken->images[i] = blank_image(camera.width, camera.height,
                                       how.channels != 0 ? how.channels : 3, how.type);
        taken->distances[i] = blank_image(camera.width, camera.height, 1, OSW_F32);
        taken->masks[i] = blank_image(camera.width, camera.height, 1, OSW_U8);
        if (camera.model != OSW_LENS_PINHOLE) {
            mask_circle(taken, i, how.circle != 0 ? how.circle : 1);
        }
        expect_ok(osw_scene_render_camera(taken->scene, taken->rig, i, 0, &taken->images[i],
                                          &taken->distances[i], &taken->masks[i], &call_error));
    }
    return taken;
}

capture *shoot_ring(int32_t count, osw_camera camera, double radius, shooting how) {
    osw_camera cameras[OSW_MAX_STITCH_CAMERAS];
    place_in_ring(cameras, count, camera, radius);
    return shoot(cameras, count, how);
}

capture *shoot_four_fisheyes(int32_t side, shooting how) {
    return shoot_ring(4, camera_with_field(OSW_LENS_DOUBLE_SPHERE, side, side, 220),
                      0.14 * (how.scale != 0 ? how.scale : 1), how);
}

void free_capture(capture *taken) {
    for (int32_t i = 0; i < taken->count; i++) {
        osw_image_free(&taken->images[i]);
        osw_image_free(&taken->distances[i]);
        osw_image_free(&taken->masks[i]);
    }
    osw_scene_destroy(taken->scene);
    osw_rig_destroy(taken->rig);
    osw_context_destroy(taken->context);
    free(taken);
}

int set_up_room(void **state) {
    *state = shoot_four_fisheyes(384, (shooting){0});
    return 0;
}

int tear_down_capture(void **state) {
    free_capture(*state);
    return 0;
}
