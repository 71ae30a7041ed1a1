#include "device/staging.h"

#include "base/error.h"
#include "base/image.h"

void *osw_staging_create(osw_arena *arena, size_t bytes) {
    return osw_context_is_gpu(arena->context) ? osw_arena_device(arena, bytes, 1) : NULL;
}

void *osw_staging_for(osw_arena *arena, const osw_image *image) {
    return osw_image_given(image) && image->memory == OSW_HOST
               ? osw_staging_create(arena, osw_image_row_bytes(image) * image->height)
               : NULL;
}

osw_status osw_staging_check(const osw_context *context, const osw_image *image, const char *name,
                             int32_t width, int32_t height, int32_t channels, osw_type type,
                             osw_error *error) {
    OSW_TRY(osw_image_check(image, name, width, height, channels, type, error));
    if (image->memory == OSW_DEVICE && !osw_context_is_gpu(context)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s is in device memory, but the context computes on the CPU", name);
    }
    return OSW_OK;
}

static bool needs_staging(const osw_image *image, const void *staging) {
    return osw_image_given(image) && staging != NULL && image->memory == OSW_HOST;
}

static osw_image staged(const osw_image *image, void *staging) {
    osw_image copy = *image;
    copy.data = staging;
    copy.stride = (int64_t)osw_image_row_bytes(image);
    copy.memory = OSW_DEVICE;
    return copy;
}

osw_picture osw_stage_output(const osw_image *image, void *staging) {
    if (!osw_image_given(image)) {
        return (osw_picture){0};
    }
    const osw_image used = needs_staging(image, staging) ? staged(image, staging) : *image;
    return (osw_picture){used.data, (int32_t)used.stride, used.width, used.height};
}

osw_picture osw_stage_input(osw_queue *queue, const osw_image *image, void *staging) {
    if (needs_staging(image, staging)) {
        const osw_image copy = staged(image, staging);
        osw_queue_copy(queue, image, &copy);
    }
    return osw_stage_output(image, staging);
}

void osw_deliver_output(osw_queue *queue, const osw_image *image, void *staging) {
    if (needs_staging(image, staging)) {
        const osw_image copy = staged(image, staging);
        osw_queue_copy(queue, &copy, image);
    }
}
