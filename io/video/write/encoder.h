/* The ffmpeg that writes one file in a video's folder. */
#ifndef OSW_IO_VIDEO_WRITE_ENCODER_H
#define OSW_IO_VIDEO_WRITE_ENCODER_H

#include "io/video/write/pieces.h"

/* A list of allowed decoders that names none. ffmpeg's complaints about it mean nothing. */
#define OSW_NO_DECODERS "no_decoders"

/* Zeroed, it is idle. It must stay where it is while it runs. */
typedef struct osw_encoding {
    const osw_video_store *store;
    osw_process *process;
    osw_draft draft;
    int cause;       /* the errno of a failed write, going by the log */
    char said[512];  /* the start of the log */
    osw_piece piece; /* the frames so far */
} osw_encoding;

/* Starts a command that writes `draft`, which exists already. */
osw_status osw_encoding_launch(osw_encoding *encoding, osw_command *command, int pipes,
                               osw_error *error);

/* Waits for that command. Before version 6.1, ffmpeg may exit with 0 after a failed write. */
osw_status osw_encoding_wait(osw_encoding *encoding, osw_error *error);

/* These three make a piece that starts at frame `first`, from raw frames. */
osw_status osw_encoding_start(osw_encoding *encoding, const osw_video_store *store, int64_t first,
                              bool exact, osw_error *error);
osw_status osw_encoding_add(osw_encoding *encoding, const uint8_t *raw, osw_error *error);
osw_status osw_encoding_publish(osw_encoding *encoding, osw_error *error);

/* Stops it and removes its draft, if need be. Call it after the above, whatever their result. */
void osw_encoding_release(osw_encoding *encoding);

/* Makes `wanted` out of the listed pieces, which hold its frames, unless it is there by now. `end`
 * is the video's, and `raw` has room for a raw frame. */
osw_status osw_recode(const osw_video_store *store, const osw_pieces *pieces, osw_piece wanted,
                      int64_t end, uint8_t *raw, osw_error *error);

/* Reports that a piece does not hold what its name says. */
osw_status osw_refuse_piece(const osw_video_store *store, osw_piece piece, osw_error *error);

#endif
