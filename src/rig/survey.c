#include "rig/survey.h"

#include "base/error.h"
#include "base/median.h"
#include "base/memory.h"
#include "geometry/pose.h"

/* Each picture is tried at this many points each way. */
enum { LATTICE = 40 };

double osw_baseline_across(const osw_array *array, int32_t a, int32_t b, const double ray[3],
                           double normal[3]) {
    double baseline[3];
    osw_subtract(array->poses[b].position, array->poses[a].position, baseline);
    osw_cross(ray, baseline, normal);
    return osw_length(baseline) < OSW_LEAST_BASELINE ? 0 : osw_normalise(normal);
}

/* The longest baseline to a camera that sees the point, but not one that dwarfs the shortest: in a
 * long row of cameras the neighbours are the better partners. */
static double useful_baseline(const osw_array *array, int32_t camera, const double ray[3],
                              const uint8_t *weights) {
    double shortest = INFINITY;
    double longest = 0;
    for (int32_t other = 0; other < array->count; other++) {
        double normal[3];
        const double across = osw_baseline_across(array, camera, other, ray, normal);
        if (weights[other] > 0 && across > 0) {
            double whole[3];
            osw_subtract(array->poses[other].position, array->poses[camera].position, whole);
            shortest = fmin(shortest, osw_length(whole));
            longest = fmax(longest, across);
        }
    }
    return fmin(longest, 4 * shortest);
}

/* Returns how many baselines it found. */
static int32_t survey_at(const osw_array *array, double inverse, osw_survey *survey,
                         double *baselines) {
    int32_t found = 0;
    survey->solid_angle = 0;
    for (int32_t camera = 0; camera < array->count; camera++) {
        const osw_coverage *cover = &array->cameras[camera];
        const double area = (double)cover->width * cover->height /
                            (LATTICE * LATTICE * cover->density * cover->density);
        for (int32_t i = 0; i < LATTICE * LATTICE; i++) {
            const int32_t row = i / LATTICE;
            double ray[3];
            uint8_t weights[OSW_CAMERAS];
            if (!osw_usable_ray(array, camera, (i % LATTICE + 0.5) * cover->width / LATTICE - 0.5,
                                (row + 0.5) * cover->height / LATTICE - 0.5, ray)) {
                continue;
            }
            osw_weigh_point(array, camera, ray, inverse, weights);
            const int32_t rank = osw_rank(array, camera, weights);
            survey->solid_angle += rank == 0 ? area : 0;
            survey->overlapping |= rank > 0;
            baselines[found] = useful_baseline(array, camera, ray, weights);
            found += rank < 2 && baselines[found] > 0;
        }
    }
    return found;
}

osw_status osw_survey_rig(const osw_array *array, osw_survey *survey, osw_error *error) {
    double *baselines = osw_allocate((size_t)array->count * LATTICE * LATTICE + 1, sizeof(double));
    if (baselines == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "out of memory while surveying the rig");
    }
    double densities[OSW_CAMERAS];
    double half_views[OSW_CAMERAS];
    double extent = OSW_LEAST_BASELINE;
    for (int32_t camera = 0; camera < array->count; camera++) {
        double offset[3];
        osw_subtract(array->poses[camera].position, array->poses[0].position, offset);
        extent = fmax(extent, osw_length(offset));
        densities[camera] = array->cameras[camera].density;
        half_views[camera] = array->cameras[camera].half_view;
    }
    *survey = (osw_survey){.density = osw_median_of(densities, array->count),
                           .half_view = osw_median_of(half_views, array->count)};
    /* Cameras that are turned towards each other share only nearer points. */
    for (int32_t attempt = 0; attempt < 5 && survey->baseline == 0; attempt++) {
        const int32_t found = survey_at(array, 0.25 * attempt / extent, survey, baselines);
        survey->baseline = found > 0 ? osw_median_of(baselines, found) : 0;
    }
    survey->solid_angle = fmin(fmax(survey->solid_angle, 1e-6), 4 * OSW_PI);
    osw_free(baselines);
    return OSW_OK;
}
