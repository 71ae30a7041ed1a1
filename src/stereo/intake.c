#include "stereo/intake.h"

#include "base/error.h"
#include "base/image.h"
#include "device/staging.h"

osw_intake osw_intake_create(osw_arena *arena, const osw_pair *pair,
                             const osw_stereo_options *options) {
    osw_intake intake = {.context = arena->context,
                         .has_rig = pair->rig != NULL,
                         .channels = options->channels,
                         .type = options->type};
    for (int32_t i = 0; i < 2; i++) {
        const size_t pixels = (size_t)pair->views[i].width * pair->views[i].height;
        intake.sides[i].width = pair->views[i].width;
        intake.sides[i].height = pair->views[i].height;
        intake.sides[i].image_staging =
            osw_staging_create(arena, pixels * intake.channels * osw_type_size(intake.type));
        intake.sides[i].mask_staging = osw_staging_create(arena, pixels);
    }
    return intake;
}

osw_status osw_intake_check(const osw_intake *intake, const osw_image *images,
                            const osw_image *masks, osw_error *error) {
    static const char *const image_names[2][2] = {
        {"the left image", "the right image"},
        {"the first camera's image", "the second camera's image"}};
    static const char *const mask_names[2][2] = {
        {"the left mask", "the right mask"},
        {"the first camera's mask", "the second camera's mask"}};
    if (images == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the images are missing");
    }
    if (!intake->has_rig && osw_image_given(&images[0]) && osw_image_given(&images[1]) &&
        (images[0].width != images[1].width || images[0].height != images[1].height)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the left image is %dx%d and the right one %dx%d, but without a "
                        "calibration they must have one size",
                        images[0].width, images[0].height, images[1].width, images[1].height);
    }
    for (int32_t i = 0; i < 2; i++) {
        const int32_t width = intake->sides[i].width;
        const int32_t height = intake->sides[i].height;
        OSW_TRY(osw_staging_check(intake->context, &images[i], image_names[intake->has_rig][i],
                                  width, height, intake->channels, intake->type, error));
        if (masks != NULL && osw_image_given(&masks[i])) {
            OSW_TRY(osw_staging_check(intake->context, &masks[i], mask_names[intake->has_rig][i],
                                      width, height, 1, OSW_U8, error));
        }
    }
    return OSW_OK;
}

osw_pair_frame osw_intake_stage(const osw_intake *intake, osw_queue *queue, const osw_image *images,
                                const osw_image *masks) {
    osw_pair_frame frame = {0};
    for (int32_t i = 0; i < 2; i++) {
        frame.images[i] = osw_stage_input(queue, &images[i], intake->sides[i].image_staging);
        if (masks != NULL) {
            frame.masks[i] = osw_stage_input(queue, &masks[i], intake->sides[i].mask_staging);
        }
    }
    return frame;
}
