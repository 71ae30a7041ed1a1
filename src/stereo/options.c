/* A matcher's options: their limits and their defaults. */
#include "base/range.h"
#include "stereo/matcher.h"

/* A close call passes with one of its neighbours farther away, but not beside a whole outline. */
#define DEFAULT_CONFIDENCE 0.045

static osw_status check_images(const osw_stereo_options *options, osw_error *error) {
    OSW_TRY(osw_check_range("the images' width", options->width, 1, OSW_MAX_IMAGE_SIDE, error));
    OSW_TRY(osw_check_range("the images' height", options->height, 1, OSW_MAX_IMAGE_SIDE, error));
    if ((int64_t)osw_match_pitch(options->width) * options->height > OSW_MAX_PAIR_PIXELS) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the images are %dx%d, but may have at most %d pixels", options->width,
                        options->height, OSW_MAX_PAIR_PIXELS);
    }
    if ((options->channels != 1 && options->channels != 3) ||
        (options->type != OSW_U8 && options->type != OSW_U16)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "images must have 1 or 3 channels of type OSW_U8 or OSW_U16");
    }
    OSW_TRY(osw_check_range("the number of disparities", options->disparities, 1,
                            OSW_MAX_DISPARITIES, error));
    const int64_t last = (int64_t)options->min_disparity + options->disparities - 1;
    if (options->min_disparity >= options->width || last <= -options->width) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "no disparity from %d to %lld fits in images %d pixels wide; choose a "
                        "range between %d and %d",
                        options->min_disparity, (long long)last, options->width, 1 - options->width,
                        options->width - 1);
    }
    return OSW_OK;
}

static osw_status check_method(const osw_stereo_options *options, osw_error *error) {
    OSW_TRY(osw_check_range("the method", (int32_t)options->method, 0, OSW_STEREO_BM, error));
    OSW_TRY(osw_check_range("the quality", (int32_t)options->quality, 0, OSW_QUALITY_BEST, error));
    if (options->paths > 0 && options->paths != 4 && options->paths != 8) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the number of paths is %d, but must be 4 or 8", options->paths);
    }
    if (options->window > 0 &&
        (options->window < 3 || options->window > 51 || options->window % 2 == 0)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "the window is %d, but must be odd and between 3 and 51", options->window);
    }
    OSW_TRY(osw_check_range("the number of paths", options->paths, 0, 8, error));
    OSW_TRY(osw_check_range("the window", options->window, 0, 51, error));
    OSW_TRY(osw_check_range("the prefilter's cap", options->prefilter_cap, OSW_OFF, 127, error));
    OSW_TRY(osw_check_range("the texture threshold", options->texture, OSW_OFF, 1020, error));
    OSW_TRY(osw_check_range("the uniqueness", options->uniqueness, OSW_OFF, 100, error));
    OSW_TRY(osw_check_range("the left-right tolerance", options->left_right, OSW_OFF,
                            OSW_MAX_DISPARITIES, error));
    OSW_TRY(osw_check_range("the speckle size", options->speckle_size, OSW_OFF, 100000, error));
    OSW_TRY(osw_check_range("the fill switch", options->fill, OSW_OFF, 1, error));
    OSW_TRY(osw_check_range("the raw switch", options->raw, OSW_OFF, 1, error));
    OSW_TRY(osw_check_range("the switch that extends the range", options->extend_range, OSW_OFF, 1,
                            error));
    OSW_TRY(osw_check_confidence(options->min_confidence, error));
    if (options->reserved != 0 || options->reserved_2 != 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_stereo_options.reserved and reserved_2 must be zero");
    }
    if (options->memory_limit < 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the memory limit is negative");
    }
    return osw_check_range("the sub-pixel switch", options->subpixel, OSW_OFF, 1, error);
}

static void settle(int32_t *option, bool applies, int32_t otherwise) {
    *option = !applies ? OSW_OFF : *option != 0 ? *option : otherwise;
}

osw_status osw_matcher_settle(osw_stereo_options *options, osw_error *error) {
    options->channels = options->channels != 0 ? options->channels : 1;
    options->disparities = options->disparities != 0 ? options->disparities : 128;
    OSW_TRY(check_images(options, error));
    OSW_TRY(check_method(options, error));

    options->raw = options->raw > 0;
    const bool blocks = options->method == OSW_STEREO_BM;
    const bool checks = !options->raw;
    const bool quick = options->quality == OSW_QUALITY_FAST ||
                       (blocks && options->quality == OSW_QUALITY_BALANCED);
    options->paths = blocks ? 0 : options->paths != 0 ? options->paths : 4;
    options->window = !blocks ? 0 : options->window != 0 ? options->window : 9;
    settle(&options->prefilter_cap, blocks && checks, 7);
    settle(&options->texture, blocks && checks, OSW_OFF);
    settle(&options->uniqueness, checks, blocks ? 5 : 1);
    settle(&options->left_right, checks, 1);
    settle(&options->speckle_size, checks, quick ? OSW_OFF : 25);
    settle(&options->subpixel, checks, 1);
    options->fill = checks && options->fill > 0;
    if (!checks || options->min_confidence == 0) {
        options->min_confidence = checks ? DEFAULT_CONFIDENCE : OSW_OFF;
    }
    return OSW_OK;
}

int32_t osw_least_confidence(const osw_stereo_options *options) {
    return options->raw ? 0 : osw_confidence_byte(options->min_confidence);
}
