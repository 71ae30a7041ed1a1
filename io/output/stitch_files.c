#include "io/output/results.h"

#include "io/images/codecs.h"
#include "io/output/output.h"

enum { MOST_FILES = 5 };

static osw_status check(const osw_stitch_outputs *images, osw_stitched *stitched,
                        osw_error *error) {
    osw_stitch_outputs *ours = &stitched->images;
    OSW_TRY(osw_read_struct(images, ours, sizeof *ours, "osw_stitch_outputs", error));
    OSW_TRY(osw_image_check_writable(&ours->panorama, "the panorama", error));
    const int32_t width = ours->panorama.width;
    const int32_t height = ours->panorama.height;
    OSW_TRY(osw_image_check(&ours->distance, "the distance", width, height, 1, OSW_F32, error));
    OSW_TRY(osw_image_check(&ours->confidence, "the confidence", width, height, 1, OSW_U8, error));
    if (ours->panorama.type == OSW_F32 || ours->distance.memory != OSW_HOST ||
        ours->confidence.memory != OSW_HOST || stitched->viewpoint == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_output_add_stitch needs a stitcher's images in host memory, and its "
                        "viewpoint");
    }
    return OSW_OK;
}

static osw_status add_files(osw_output *output, const char *frame, const osw_stitched *stitched,
                            osw_error *error) {
    /* The slowest comes first, so that other threads finish the rest meanwhile. */
    const osw_output_file files[MOST_FILES] = {
        {"panorama.png", osw_image_encode, &stitched->images.panorama},
        {"preview.png", osw_stitch_preview_encode, stitched},
        {"confidence.png", osw_image_encode, &stitched->images.confidence},
        {"distance.pfm", osw_image_encode, &stitched->images.distance},
        {"cloud.ply", osw_stitch_cloud_encode, stitched},
    };
    const int32_t count = output->options.point_cloud != 0 ? MOST_FILES : MOST_FILES - 1;
    return osw_output_add_frame(output, frame, files, count, error);
}

osw_status osw_output_add_stitch(osw_output *output, const char *frame,
                                 const osw_stitch_outputs *images, const osw_pose *viewpoint,
                                 osw_error *error) {
    if (output == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the output is NULL");
    }
    osw_stitched stitched = {.viewpoint = viewpoint};
    osw_status status = check(images, &stitched, error);
    if (status == OSW_OK) {
        status = add_files(output, frame, &stitched, error);
    }
    output->failed = status != OSW_OK;
    return status;
}
