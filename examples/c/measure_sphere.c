/* Describes a rig, simulates its pictures of a sphere of radius 2 m, and measures the distance.
 *
 *     cc measure_sphere.c $(pkg-config --cflags --libs omnisweep) */
#include <omnisweep/omnisweep.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAMERAS = 4, SIDE = 256, WIDTH = 512, HEIGHT = WIDTH / 2 };

static osw_error error;

static void must(osw_status status) {
    if (status != OSW_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

/* A 220° fisheye that looks outwards from a ring, a quarter turn after the one before. */
static osw_camera fisheye(int32_t index) {
    static const double sines[] = {0, 1, 0, -1, 0};
    const double sine = sines[index];
    const double cosine = sines[index + 1];
    const double centre = (SIDE - 1) / 2.0;
    return (osw_camera){.size = sizeof(osw_camera),
                        .model = OSW_LENS_EQUIDISTANT,
                        .width = SIDE,
                        .height = SIDE,
                        .parameter_count = 4,
                        .parameters = {66, 66, centre, centre},
                        .fov = 220,
                        .pose = {.position = {0.2 * sine, 0, 0.2 * cosine},
                                 .rotation = {cosine, 0, sine, 0, 1, 0, -sine, 0, cosine}}};
}

int main(void) {
    osw_context *context = NULL;
    osw_rig *rig = NULL;
    must(osw_context_create(NULL, &context, &error));
    must(osw_rig_create(&rig, &error));

    osw_scene *scene = NULL;
    osw_image images[CAMERAS];
    const osw_scene_options sphere = {.size = sizeof sphere, .kind = OSW_SCENE_SPHERE};
    must(osw_scene_create(context, &sphere, &scene, &error));
    for (int32_t i = 0; i < CAMERAS; i++) {
        const osw_camera camera = fisheye(i);
        must(osw_rig_add_camera(rig, &camera, &error));
        must(osw_image_create(SIDE, SIDE, 3, OSW_U8, &images[i], &error));
        must(osw_scene_render_camera(scene, rig, i, 0, &images[i], NULL, NULL, &error));
    }

    osw_stitcher *stitcher = NULL;
    const osw_stitch_options options = {.size = sizeof options, .width = WIDTH};
    osw_stitch_outputs outputs = {.size = sizeof outputs};
    must(osw_stitcher_create(context, rig, &options, &stitcher, &error));
    must(osw_image_create(WIDTH, HEIGHT, 1, OSW_F32, &outputs.distance, &error));
    must(osw_stitcher_run(stitcher, images, &outputs, NULL, &error));

    const float *horizon = (const float *)outputs.distance.data + HEIGHT / 2 * WIDTH;
    double sum = 0;
    int32_t measured = 0;
    for (int32_t x = 0; x < WIDTH; x++) {
        /* The rest is unknown (NaN), too far (+infinity) or too near (-infinity). */
        if (isfinite(horizon[x])) {
            sum += horizon[x];
            measured++;
        }
    }
    printf("The horizon is %.2f m away\n", sum / measured);

    osw_image_free(&outputs.distance);
    for (int32_t i = 0; i < CAMERAS; i++) {
        osw_image_free(&images[i]);
    }
    osw_stitcher_destroy(stitcher);
    osw_scene_destroy(scene);
    osw_rig_destroy(rig);
    osw_context_destroy(context);
    return 0;
}
