/* A video's frames, by number, from one ffmpeg that runs while they are read forwards. */
#ifndef OSW_IO_VIDEO_DECODER_H
#define OSW_IO_VIDEO_DECODER_H

#include "io/video/clip.h"

typedef struct osw_decoder osw_decoder;

/* Decodes nothing yet. Any thread may call it. */
osw_status osw_decoder_open(const char *path, const osw_read_options *options,
                            osw_decoder **decoder, osw_error *error);
void osw_decoder_destroy(osw_decoder *decoder);
const osw_clip *osw_decoder_clip(const osw_decoder *decoder);

/* Makes osw_decoder_planes those of this frame, which the clip must have. */
osw_status osw_decoder_fetch(osw_decoder *decoder, int32_t frame, osw_error *error);
const void *osw_decoder_planes(const osw_decoder *decoder);

/* Fetches a frame into a new image. */
osw_status osw_decoder_read(osw_decoder *decoder, int32_t frame, osw_image *image,
                            osw_error *error);

#endif
