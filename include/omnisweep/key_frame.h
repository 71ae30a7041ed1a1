/* Choosing the key frame among a caller's own frames. Link libomnisweep_io.
 *
 * Image circles, alignment and a pair's range come from one frame, which must show something. A
 * capture finds it by itself. Live frames cannot be searched ahead, so take the first one, and make
 * the plan again whenever a later one shows more: after black, in a fade, or once a lens is
 * uncovered. The rule is that of the command for raw frames. */
#ifndef OMNISWEEP_KEY_FRAME_H
#define OMNISWEEP_KEY_FRAME_H

#include <omnisweep/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct osw_key_finder osw_key_finder;

typedef struct osw_key_verdict {
    uint32_t size;
    int32_t is_key;   /* 1 for the first frame, and for each that shows more than those before */
    int32_t is_blank; /* 1 while no camera has shown anything */
    int32_t is_final; /* 1 once every camera has shown a clear picture: no later frame is a key */
} osw_key_verdict;

/* `rig` is NULL for a pair without a calibration. Otherwise its cameras need their sizes, and it
 * must outlive the finder. `circles` has a bit for each camera whose mask is its image circle. Take
 * those from the first frame with osw_rig_mask_image_circle; later key frames replace them. */
OSW_API osw_status osw_key_finder_create(osw_rig *rig, uint32_t circles, osw_key_finder **finder,
                                         osw_error *error);
OSW_API void osw_key_finder_destroy(osw_key_finder *finder);

/* Judges a frame: one host image for each camera, with 1 or 3 channels of OSW_U8 or OSW_U16.
 * `index` counts from 0 for the first, and rises; frames may be skipped. */
OSW_API osw_status osw_key_finder_add(osw_key_finder *finder, int64_t index,
                                      const osw_image *images, osw_key_verdict *verdict,
                                      osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
