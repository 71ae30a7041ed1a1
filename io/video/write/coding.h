/* How a video's frames are coded: everything that decides its bytes. */
#ifndef OSW_IO_VIDEO_WRITE_CODING_H
#define OSW_IO_VIDEO_WRITE_CODING_H

#include "io/video/process.h"

#include <omnisweep/video.h>

typedef enum osw_container {
    OSW_CONTAINER_MP4,
    OSW_CONTAINER_MOV,
    OSW_CONTAINER_MATROSKA,
    OSW_CONTAINER_NONE
} osw_container;

osw_container osw_container_of(const char *path);

/* Checks a caller's options and fills in the defaults. Elsewhere such options are called a coding.
 */
osw_status osw_coding_settle(const char *path, const osw_video_options *options,
                             osw_video_options *coding, osw_error *error);

osw_status osw_coding_check_encoder(const char *path, osw_codec codec, osw_error *error);

const char *osw_codec_name(osw_codec codec);

static inline bool osw_is_lossy(const osw_video_options *coding) {
    return coding->codec != OSW_CODEC_FFV1;
}

/* A raw frame is what an encoder takes: planes of Y'CbCr for a lossy codec, or else packed rows. */
size_t osw_raw_frame_size(const osw_video_options *coding);
void osw_pack_raw_frame(const osw_video_options *coding, const osw_image *image, uint8_t *raw);

/* Adds the format of raw frames, for an input or an output. */
void osw_add_raw_format(osw_command *command, const osw_video_options *coding);

/* Adds all between ffmpeg's general options and its output, to code raw frames from standard input.
 * `exact` asks for FFV1, whatever the video's codec. */
void osw_add_encoding(osw_command *command, const osw_video_options *coding, bool exact);

#endif
