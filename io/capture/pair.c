/* A picture, a rectified pair and masks, which need no calibration. */
#include "io/capture/sizes.h"
#include "io/files/jobs.h"
#include "io/images/codecs.h"
#include "io/images/convert.h"

typedef struct pair {
    const char *paths[2];
    osw_image *images;
} pair;

static osw_status decode(void *argument, int32_t side, osw_error *error) {
    const pair *files = argument;
    return osw_image_read(files->paths[side], &files->images[side], error);
}

static osw_status promote(osw_image *images, const char *const *paths, int32_t count,
                          const osw_read_options *options, osw_error *error) {
    osw_common_format format = OSW_NARROWEST_FORMAT;
    for (int32_t i = 0; i < count; i++) {
        osw_format_widen(&format, &images[i], paths[i]);
    }
    osw_format_note_white(&format, options);
    for (int32_t i = 0; i < count; i++) {
        OSW_TRY(osw_image_promote(&images[i], format.channels, format.type, format.white, error));
    }
    return OSW_OK;
}

static osw_status read_pair(pair *files, const osw_read_options *options, osw_error *error) {
    osw_pool *pool = NULL;
    OSW_TRY(osw_pool_create(options->threads == 1 ? 1 : 2, &pool, error));
    const osw_status status = osw_run_jobs(pool, 2, decode, files, error);
    osw_pool_destroy(pool);
    OSW_TRY(status);

    OSW_TRY(osw_check_pair_sizes(files->images, files->paths, error));
    return promote(files->images, files->paths, 2, options, error);
}

osw_status osw_pair_read(const char *left, const char *right, const osw_read_options *options,
                         osw_image *images, osw_error *error) {
    if (left == NULL || right == NULL || images == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_pair_read needs two paths and a place for two images");
    }
    images[0] = images[1] = (osw_image){0};
    osw_read_options ours;
    OSW_TRY(osw_read_struct(options, &ours, sizeof ours, "osw_read_options", error));
    const osw_status status = read_pair(&(pair){{left, right}, images}, &ours, error);
    if (status != OSW_OK) {
        osw_image_free(&images[0]);
        osw_image_free(&images[1]);
    }
    return status;
}

osw_status osw_picture_read(const char *path, const osw_read_options *options, osw_image *image,
                            osw_error *error) {
    OSW_TRY(osw_image_read(path, image, error));
    osw_read_options ours;
    osw_status status = osw_read_struct(options, &ours, sizeof ours, "osw_read_options", error);
    if (status == OSW_OK) {
        status = promote(image, &path, 1, &ours, error);
    }
    if (status != OSW_OK) {
        osw_image_free(image);
    }
    return status;
}

osw_status osw_mask_read(const char *path, int32_t width, int32_t height, osw_image *mask,
                         osw_error *error) {
    if (path == NULL || mask == NULL || width < 1 || height < 1) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_mask_read needs a path, a size and a place for the mask");
    }
    OSW_TRY(osw_image_load(path, OSW_ALPHA_OVER_BLACK, mask, error));
    const osw_status status = osw_fit_mask(mask, width, height, path, error);
    if (status != OSW_OK) {
        osw_image_free(mask);
    }
    return status;
}
