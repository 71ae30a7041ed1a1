#include "sequence/copy.h"

#include "base/error.h"
#include "base/image.h"
#include "device/device.h"

#include <string.h>

/* Long enough to be worth waking a thread for. */
enum { BAND_BYTES = 256 << 10 };

typedef struct copy_job {
    const osw_image *from;
    const osw_image *to;
    int32_t bands; /* of each image */
} copy_job;

osw_status osw_check_host_image(const osw_image *image, const char *name, const osw_image *shape,
                                osw_error *error) {
    OSW_TRY(osw_image_check(image, name, shape->width, shape->height, shape->channels, shape->type,
                            error));
    if (image->memory != OSW_HOST) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s is in device memory, but a sequence works on host memory: run the plan "
                        "itself on device images",
                        name);
    }
    return OSW_OK;
}

static void copy_band(void *argument, int32_t item, int32_t worker) {
    (void)worker;
    const copy_job *job = argument;
    const osw_image *from = &job->from[item / job->bands];
    const osw_image *to = &job->to[item / job->bands];
    const int64_t band = item % job->bands;
    const int32_t end = (int32_t)((band + 1) * from->height / job->bands);
    for (int32_t y = (int32_t)(band * from->height / job->bands); y < end; y++) {
        memcpy(osw_image_row(to, y), osw_image_row(from, y), osw_image_row_bytes(from));
    }
}

void osw_copy_host_images(const osw_context *context, const osw_image *from, const osw_image *to,
                          int32_t count) {
    const size_t bytes = osw_image_row_bytes(from) * (size_t)from->height;
    copy_job job = {from, to, 1};
    /* On the CPU the threads are computing, and a copy would have to wait its turn. */
    if (osw_context_is_gpu(context) && bytes > BAND_BYTES) {
        job.bands = (int32_t)(bytes / BAND_BYTES);
        osw_pool_run(osw_context_pool(context), count * job.bands, copy_band, &job);
    } else {
        for (int32_t i = 0; i < count; i++) {
            copy_band(&job, i, 0);
        }
    }
}
