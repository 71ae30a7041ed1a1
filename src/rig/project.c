/* Batches of points to pixels, and back. */
#include "rig/rig.h"

#include "base/error.h"

static osw_status check_batch(const osw_rig *rig, int32_t index, const double *input, int64_t count,
                              const double *output, osw_error *error) {
    OSW_TRY(osw_rig_check_index(rig, index, error));
    if (count < 0) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the count, %lld, is negative",
                        (long long)count);
    }
    if (count > 0 && (input == NULL || output == NULL)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the %s array is NULL",
                        input == NULL ? "input" : "output");
    }
    return OSW_OK;
}

osw_status osw_rig_project(const osw_rig *rig, int32_t index, const double *points, int64_t count,
                           double *pixels, osw_error *error) {
    OSW_TRY(check_batch(rig, index, points, count, pixels, error));
    for (int64_t i = 0; i < count; i++) {
        osw_lens_project(&rig->cameras[index].lens, points + 3 * i, pixels + 2 * i);
    }
    return OSW_OK;
}

osw_status osw_rig_unproject(const osw_rig *rig, int32_t index, const double *pixels, int64_t count,
                             double *rays, osw_error *error) {
    OSW_TRY(check_batch(rig, index, pixels, count, rays, error));
    for (int64_t i = 0; i < count; i++) {
        osw_lens_unproject(&rig->cameras[index].lens, pixels + 2 * i, rays + 3 * i);
    }
    return OSW_OK;
}
