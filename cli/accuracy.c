#include "cli/accuracy.h"

#include "cli/files.h"

#include <math.h>
#include <omnisweep/io.h>

typedef struct view {
    osw_image panorama;
    osw_image distance;
} view;

static osw_status read_view(const char *folder, view *loaded, osw_error *error) {
    TRY(osw_image_read(path_of("%s/panorama.png", folder).text, &loaded->panorama, error));
    return osw_image_read(path_of("%s/distance.pfm", folder).text, &loaded->distance, error);
}

static bool has_shape(const osw_image *image, const osw_image *like, int32_t channels,
                      osw_type type) {
    return image->width == like->width && image->height == like->height &&
           image->channels == channels && image->type == type;
}

static bool is_comparable(const view *seen, const osw_image *like) {
    return has_shape(&seen->panorama, like, 3, OSW_U8) &&
           has_shape(&seen->distance, like, 1, OSW_F32);
}

static double inverse(float distance) { return distance > 0 ? 1.0 / distance : 0; }

static stitch_accuracy compare(const view *result, const view *truth, double near) {
    const int64_t width = truth->panorama.width;
    const int64_t height = truth->panorama.height;
    const float *distances[2] = {result->distance.data, truth->distance.data};
    const uint8_t *colours[2] = {result->panorama.data, truth->panorama.data};
    double area = 0;
    double distance_error = 0;
    double sums[2] = {0};
    double squares[2] = {0};
    double products = 0;
    for (int64_t y = 0; y < height; y++) {
        const double weight = sin(M_PI * ((double)y + 0.5) / (double)height);
        area += weight * (double)width;
        for (int64_t i = y * width; i < (y + 1) * width; i++) {
            const double wanted = inverse(distances[1][i]);
            const double found =
                distances[0][i] == -INFINITY ? fmax(wanted, 1 / near) : inverse(distances[0][i]);
            distance_error += weight * fabs(found - wanted);
        }
        for (int64_t i = 3 * y * width; i < 3 * (y + 1) * width; i++) {
            for (int side = 0; side < 2; side++) {
                sums[side] += weight * colours[side][i];
                squares[side] += weight * colours[side][i] * colours[side][i];
            }
            products += weight * colours[0][i] * colours[1][i];
        }
    }
    /* The sum of (gain * result - truth)², expanded so that one pass is enough. */
    const double gain = sums[0] > 0 ? sums[1] / sums[0] : 1;
    const double colour_error = gain * gain * squares[0] - 2 * gain * products + squares[1];
    return (stitch_accuracy){distance_error / area,
                             10 * log10(255.0 * 255.0 * 3 * area / colour_error)};
}

static osw_status read_and_compare(const char *result_folder, const char *truth_folder, double near,
                                   view views[2], stitch_accuracy *accuracy, cli_console *console) {
    TRY(read_view(result_folder, &views[0], &console->error));
    TRY(read_view(truth_folder, &views[1], &console->error));
    if (!is_comparable(&views[0], &views[1].panorama) ||
        !is_comparable(&views[1], &views[1].panorama)) {
        return FAIL(console, OSW_FILE_ERROR, "%s and %s differ in size or format; run this again",
                    result_folder, truth_folder);
    }
    *accuracy = compare(&views[0], &views[1], near);
    return OSW_OK;
}

osw_status measure_accuracy(const char *result_folder, const char *truth_folder, double near,
                            stitch_accuracy *accuracy, cli_console *console) {
    view views[2] = {0};
    const osw_status status =
        read_and_compare(result_folder, truth_folder, near, views, accuracy, console);
    for (int i = 0; i < 2; i++) {
        osw_image_free(&views[i].panorama);
        osw_image_free(&views[i].distance);
    }
    return status;
}
