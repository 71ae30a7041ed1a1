/* Reads a capture folder, aligns its rig with the pictures as the command does, and stitches it.
 *
 *     cc stitch_capture.c $(pkg-config --cflags --libs omnisweep-io) */
#include <omnisweep/calibrate.h>
#include <omnisweep/io.h>

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1024, HEIGHT = WIDTH / 2 };

static osw_error error;

static void must(osw_status status) {
    if (status != OSW_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

int main(int count, char **words) {
    if (count != 3) {
        fprintf(stderr, "usage: stitch_capture CAPTURE DISTANCE.pfm\n");
        return 2;
    }
    const char *folder = words[1];
    osw_context *context = NULL;
    osw_capture *capture = NULL;
    osw_capture_info info = {.size = sizeof info};
    osw_frame frame = {.size = sizeof frame};
    must(osw_context_create(NULL, &context, &error));
    must(osw_capture_open(&folder, 1, NULL, 0, NULL, &capture, &error));
    must(osw_capture_describe(capture, &info, &error));
    must(osw_capture_read(capture, info.key_frame, &frame, &error));

    /* `aligned` stays NULL unless the calibration needs correcting. */
    const osw_rig *given = osw_capture_rig(capture);
    osw_rig *aligned = NULL;
    osw_alignment alignment = {.size = sizeof alignment};
    must(osw_align(context, given, frame.images, 1, &aligned, &alignment, &error));
    puts(alignment.message);

    /* The given rig's viewpoint keeps the panorama in place, whichever cameras were turned. */
    osw_pose viewpoint;
    must(osw_rig_viewpoint(given, OSW_AXES_LEVEL, &viewpoint, &error));
    const osw_stitch_options options = {.size = sizeof options,
                                        .width = WIDTH,
                                        .channels = info.channels,
                                        .type = info.type,
                                        .viewpoint = &viewpoint};
    osw_stitcher *stitcher = NULL;
    must(osw_stitcher_create(context, aligned ? aligned : given, &options, &stitcher, &error));

    osw_stitch_outputs outputs = {.size = sizeof outputs};
    must(osw_image_create(WIDTH, HEIGHT, 1, OSW_F32, &outputs.distance, &error));
    must(osw_stitcher_run(stitcher, frame.images, &outputs, NULL, &error));
    must(osw_image_write(words[2], &outputs.distance, &error));

    osw_image_free(&outputs.distance);
    osw_stitcher_destroy(stitcher);
    osw_rig_destroy(aligned);
    osw_capture_destroy(capture);
    osw_context_destroy(context);
    return 0;
}
