/* Finding which frames a decoder's complaint is about.
 *
 * ffmpeg decodes ahead on many threads and conceals damage, so its log tells neither which frame is
 * spoilt nor how many. ffprobe, on one thread, complains right after the packet at fault. That
 * packet spoils every one after it until the next key frame. */
#ifndef OSW_IO_VIDEO_EXAMINER_H
#define OSW_IO_VIDEO_EXAMINER_H

#include "io/video/clip.h"

typedef struct osw_examiner osw_examiner;

/* Fails, naming the file and the frame, unless that frame is sound. `*examiner` may be NULL, and is
 * kept for later frames, which must not be earlier ones. */
osw_status osw_examine(osw_examiner **examiner, const osw_clip *clip, int32_t frame,
                       osw_error *error);
void osw_examiner_destroy(osw_examiner *examiner);

/* `cause` is ffmpeg's, or a clause of ours. */
osw_status osw_refuse_frame(const osw_clip *clip, int32_t frame, const char *cause,
                            osw_error *error);

#endif
