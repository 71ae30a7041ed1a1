/* Checks a caller's two images and masks, and brings them to the context's device. */
#ifndef OSW_STEREO_INTAKE_H
#define OSW_STEREO_INTAKE_H

#include "device/device.h"
#include "stereo/pair.h"

/* Either mask may have no data. */
typedef struct osw_pair_frame {
    osw_picture images[2];
    osw_picture masks[2];
} osw_pair_frame;

typedef struct osw_intake {
    osw_context *context;
    bool has_rig;
    int32_t channels;
    osw_type type;
    struct {
        int32_t width;
        int32_t height;
        void *image_staging;
        void *mask_staging;
    } sides[2];
} osw_intake;

/* Takes settled options. A failure is the arena's. */
osw_intake osw_intake_create(osw_arena *arena, const osw_pair *pair,
                             const osw_stereo_options *options);

const osw_intake *osw_stereo_intake(const osw_stereo *stereo);

/* `masks` may be NULL in both. */
osw_status osw_intake_check(const osw_intake *intake, const osw_image *images,
                            const osw_image *masks, osw_error *error);
osw_pair_frame osw_intake_stage(const osw_intake *intake, osw_queue *queue, const osw_image *images,
                                const osw_image *masks);

#endif
