/* Further handles on a capture, for reading several frames at once. */
#include "io/capture/capture.h"

#include "base/memory.h"

#include <string.h>

osw_status osw_capture_share(const osw_capture *capture, int32_t threads, osw_capture **share,
                             osw_error *error) {
    if (capture == NULL || share == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_capture_share needs a capture and a place for the share");
    }
    *share = NULL;
    if (!osw_has_only_images(capture)) {
        return OSW_OK;
    }
    osw_capture *made = osw_allocate(1, sizeof *made);
    if (made == NULL) {
        return OSW_NO_MEMORY(error);
    }
    *made = *capture;
    made->is_share = true;
    made->frame = OSW_NO_FRAME;
    made->pool = NULL;
    memset(made->pictures, 0, sizeof made->pictures);
    const osw_status status = osw_pool_create(threads, &made->pool, error);
    if (status != OSW_OK) {
        osw_capture_destroy(made);
        return status;
    }
    *share = made;
    return OSW_OK;
}
