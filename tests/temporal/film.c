#include "temporal/film.h"

#include "support/cameras.h"
#include "support/expect.h"
#include "support/pixels.h"

enum { SIDE = 176, PANORAMA_WIDTH = 288, PAIR_WIDTH = 250, PAIR_HEIGHT = 110, FOCAL = 70 };

static osw_context *context_on(const char *device) {
    const osw_context_options options = {.size = sizeof options, .threads = 2, .device = device};
    osw_context *context = NULL;
    expect_ok(osw_context_create(&options, &context, &call_error));
    return context;
}

static osw_camera pair_camera(double x) {
    osw_camera camera = {.size = sizeof camera,
                         .model = OSW_LENS_PINHOLE,
                         .width = PAIR_WIDTH,
                         .height = PAIR_HEIGHT,
                         .parameter_count = 4,
                         .parameters = {FOCAL, FOCAL, PAIR_WIDTH / 2.0, PAIR_HEIGHT / 2.0},
                         .pose = turned_pose(0, 0, 0)};
    camera.pose.position[0] = x;
    return camera;
}

static void distance_to_depth(const osw_image *map) {
    for (int32_t y = 0; y < map->height; y++) {
        for (int32_t x = 0; x < map->width; x++) {
            const double off_axis = hypot(x - PAIR_WIDTH / 2.0, y - PAIR_HEIGHT / 2.0) / FOCAL;
            set_sample(map, x, y, 0, sample_at(map, x, y, 0) / hypot(1, off_axis));
        }
    }
}

static void shoot_frame(film *shot, osw_context *context, const osw_camera *cameras,
                        int32_t frame) {
    const script how = shot->how;
    const osw_pose origin = turned_pose(how.turn * frame, 0, 0);
    const osw_scene_options options = {.size = sizeof options,
                                       .seed = 2,
                                       .noise = how.noise,
                                       .origin = &origin,
                                       .moving_objects = how.first_moving_frame > 0 ? 6 : 0,
                                       .first_moving_frame = how.first_moving_frame};
    osw_scene *scene = NULL;
    expect_ok(osw_scene_create(context, &options, &scene, &call_error));
    osw_image *truth = &shot->truths[frame];
    *truth = how.is_pair ? blank_image(PAIR_WIDTH, PAIR_HEIGHT, 1, OSW_F32)
                         : blank_image(PANORAMA_WIDTH, PANORAMA_WIDTH / 2, 1, OSW_F32);
    for (int32_t i = 0; i < shot->count; i++) {
        osw_image *image = &shot->images[frame][i];
        *image = blank_image(cameras[i].width, cameras[i].height, 1, OSW_U8);
        expect_ok(osw_scene_render_camera(scene, shot->rig, i, frame, image,
                                          how.is_pair && i == 0 ? truth : NULL, NULL, &call_error));
    }
    if (how.is_pair) {
        distance_to_depth(truth);
    } else {
        const osw_pose centre = turned_pose(0, 0, 0);
        expect_ok(osw_scene_render_panorama(scene, &centre, frame, NULL, truth, &call_error));
    }
    osw_scene_destroy(scene);
}

film shoot_film(script how) {
    osw_camera cameras[MOST_CAMERAS] = {pair_camera(0), pair_camera(0.2)};
    film shot = {.how = how, .count = how.is_pair ? 2 : MOST_CAMERAS};
    if (!how.is_pair) {
        place_in_ring(cameras, shot.count,
                      camera_with_field(OSW_LENS_DOUBLE_SPHERE, SIDE, SIDE, 220), 0.14);
    }
    shot.rig = rig_of(cameras, shot.count);
    osw_context *context = context_on("cpu");
    for (int32_t frame = 0; frame < FRAMES; frame++) {
        shoot_frame(&shot, context, cameras, frame);
    }
    osw_context_destroy(context);
    return shot;
}

void free_film(film *shot) {
    for (int32_t frame = 0; frame < FRAMES; frame++) {
        for (int32_t i = 0; i < shot->count; i++) {
            osw_image_free(&shot->images[frame][i]);
        }
        osw_image_free(&shot->truths[frame]);
    }
    osw_rig_destroy(shot->rig);
}

player create_player(const film *shot, const char *device) {
    player plan = {.context = context_on(device)};
    const osw_pose centre = turned_pose(0, 0, 0);
    const osw_stereo_options stereo = {.size = sizeof stereo, .disparities = 24, .rig = shot->rig};
    const osw_stitch_options stitch = {
        .size = sizeof stitch, .width = PANORAMA_WIDTH, .channels = 1, .viewpoint = &centre};
    expect_ok(
        shot->how.is_pair
            ? osw_stereo_create(plan.context, &stereo, &plan.stereo, &call_error)
            : osw_stitcher_create(plan.context, shot->rig, &stitch, &plan.stitcher, &call_error));
    return plan;
}

void set_temporal(const player *plan, bool on) {
    expect_ok(plan->stereo != NULL
                  ? osw_stereo_set_temporal(plan->stereo, on, NULL, &call_error)
                  : osw_stitcher_set_temporal(plan->stitcher, on, NULL, &call_error));
}

void free_player(player *plan) {
    osw_stereo_destroy(plan->stereo);
    osw_stitcher_destroy(plan->stitcher);
    osw_context_destroy(plan->context);
}

showing play(const player *plan, const film *shot, int32_t first) {
    showing shown = {0};
    const int32_t width = shot->truths[0].width;
    const int32_t height = shot->truths[0].height;
    for (int32_t frame = first; frame < FRAMES; frame++) {
        const osw_image metres = shown.metres[frame] = blank_image(width, height, 1, OSW_F32);
        const osw_image sure = shown.confidences[frame] = blank_image(width, height, 1, OSW_U8);
        const osw_image picture = shown.panoramas[frame] = blank_image(width, height, 1, OSW_U8);
        const osw_stereo_outputs pair = {.size = sizeof pair, .confidence = sure, .depth = metres};
        const osw_stitch_outputs stitch = {
            .size = sizeof stitch, .panorama = picture, .distance = metres, .confidence = sure};
        const osw_image *images = shot->images[frame];
        expect_ok(plan->stereo != NULL
                      ? osw_stereo_run(plan->stereo, images, NULL, &pair, NULL, &call_error)
                      : osw_stitcher_run(plan->stitcher, images, &stitch, NULL, &call_error));
    }
    return shown;
}

showing show(const film *shot, bool temporal) {
    player plan = create_player(shot, "cpu");
    set_temporal(&plan, temporal);
    const showing shown = play(&plan, shot, 0);
    free_player(&plan);
    return shown;
}

void free_showing(showing *shown) {
    for (int32_t frame = 0; frame < FRAMES; frame++) {
        osw_image_free(&shown->metres[frame]);
        osw_image_free(&shown->confidences[frame]);
        osw_image_free(&shown->panoramas[frame]);
    }
}

bool same_frame(const showing *a, const showing *b, int32_t frame) {
    return same_pixels(&a->metres[frame], &b->metres[frame]) &&
           same_pixels(&a->confidences[frame], &b->confidences[frame]) &&
           same_pixels(&a->panoramas[frame], &b->panoramas[frame]);
}
