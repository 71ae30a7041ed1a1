#include "simulate/scenes.h"

#include "support/expect.h"
#include "support/pixels.h"

typedef struct studio {
    osw_context *context;
    osw_scene *scene;
    view seen;
} studio;

static studio open_studio(sitting with, int32_t width, int32_t height) {
    const osw_context_options options = {
        .size = sizeof options, .threads = with.threads != 0 ? with.threads : 2, .device = "cpu"};
    studio opened = {
        .seen = {blank_image(width, height, with.channels != 0 ? with.channels : 3, with.type),
                 blank_image(width, height, 1, OSW_F32), blank_image(width, height, 1, OSW_U8)}};
    fill_samples(&opened.seen.image, 99); /* so that a pixel left unwritten is not black */
    with.scene.size = sizeof with.scene;
    expect_ok(osw_context_create(&options, &opened.context, &call_error));
    expect_ok(osw_scene_create(opened.context, &with.scene, &opened.scene, &call_error));
    return opened;
}

static view close_studio(studio *opened) {
    osw_scene_destroy(opened->scene);
    osw_context_destroy(opened->context);
    return opened->seen;
}

view camera_view(sitting with, const osw_rig *rig, int32_t camera) {
    osw_camera read = {.size = sizeof read};
    expect_ok(osw_rig_get_camera(rig, camera, &read, &call_error));
    studio in = open_studio(with, read.width, read.height);
    expect_ok(osw_scene_render_camera(in.scene, rig, camera, with.frame, &in.seen.image,
                                      &in.seen.distance, &in.seen.mask, &call_error));
    return close_studio(&in);
}

view panorama_view(sitting with, osw_pose viewpoint, int32_t width) {
    studio in = open_studio(with, width, width / 2);
    expect_ok(osw_scene_render_panorama(in.scene, &viewpoint, with.frame, &in.seen.image,
                                        &in.seen.distance, &call_error));
    return close_studio(&in);
}

void free_view(view *seen) {
    osw_image_free(&seen->image);
    osw_image_free(&seen->distance);
    osw_image_free(&seen->mask);
}
