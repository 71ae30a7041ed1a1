#include "io/video/write/encoder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void watch_log(void *user, const char *line) {
    static const struct {
        const char *words;
        int cause;
    } signs[] = {{"No space left on device", ENOSPC},
                 {"Disk quota exceeded", EDQUOT},
                 {"File too large", EFBIG},
                 {"Error writing trailer", EIO},
                 {"Error closing file", EIO}};
    osw_encoding *encoding = user;
    for (size_t i = 0; i < sizeof signs / sizeof *signs && encoding->cause == 0; i++) {
        encoding->cause = strstr(line, signs[i].words) != NULL ? signs[i].cause : 0;
    }
    if (strstr(line, "'" OSW_NO_DECODERS "'") == NULL && strstr(line, "message repeated") == NULL) {
        const size_t used = strlen(encoding->said);
        snprintf(encoding->said + used, sizeof encoding->said - used, "%s%s", used > 0 ? "; " : "",
                 osw_log_text(line));
    }
}

osw_status osw_encoding_launch(osw_encoding *encoding, osw_command *command, int pipes,
                               osw_error *error) {
    return osw_process_start(command, pipes, watch_log, encoding, &encoding->process, error);
}

osw_status osw_encoding_wait(osw_encoding *encoding, osw_error *error) {
    const char *target = encoding->store->target;
    const osw_status status = osw_process_finish(encoding->process, target, error);
    if (encoding->cause != 0) {
        return osw_cannot_write(target, encoding->cause, error);
    }
    return status != OSW_OK && encoding->said[0] != '\0'
               ? OSW_FAIL(error, status, "%s: ffmpeg failed: %s", target, encoding->said)
               : status;
}

osw_status osw_encoding_start(osw_encoding *encoding, const osw_video_store *store, int64_t first,
                              bool exact, osw_error *error) {
    *encoding = (osw_encoding){.store = store, .piece = {first, first, exact}};
    OSW_TRY(osw_draft_create(store, &encoding->draft, error));
    osw_command command = {0};
    osw_command_add(&command, "ffmpeg -v error -nostdin -xerror -y");
    osw_add_encoding(&command, &store->coding, exact);
    osw_command_add(&command, "-f nut");
    osw_command_add_path(&command, encoding->draft.path);
    return osw_encoding_launch(encoding, &command, OSW_PIPE_INPUT, error);
}

osw_status osw_encoding_add(osw_encoding *encoding, const uint8_t *raw, osw_error *error) {
    if (!osw_process_write(encoding->process, raw, osw_raw_frame_size(&encoding->store->coding))) {
        OSW_TRY(osw_encoding_wait(encoding, error));
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: ffmpeg failed: it stopped taking frames",
                        encoding->store->target);
    }
    encoding->piece.end++;
    return OSW_OK;
}

osw_status osw_encoding_publish(osw_encoding *encoding, osw_error *error) {
    OSW_TRY(osw_encoding_wait(encoding, error));
    struct stat written;
    if (stat(encoding->draft.path, &written) == 0 && written.st_size == 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: ffmpeg failed: it wrote nothing",
                        encoding->store->target);
    }
    char path[OSW_PATH_SIZE];
    OSW_TRY(osw_piece_path(encoding->store, encoding->piece, path, error));
    return osw_draft_publish(&encoding->draft, path, error);
}

void osw_encoding_release(osw_encoding *encoding) {
    osw_process_destroy(encoding->process);
    encoding->process = NULL;
    osw_draft_discard(&encoding->draft);
}

osw_status osw_refuse_piece(const osw_video_store *store, osw_piece piece, osw_error *error) {
    char path[OSW_PATH_SIZE];
    OSW_TRY(osw_piece_path(store, piece, path, error));
    return OSW_FAIL(error, OSW_FILE_ERROR,
                    "%s: this piece is damaged or gone; remove it, and resume the job", path);
}

/* FFV1's decoder covers up a slice with a wrong checksum. */
static void watch_for_damage(void *user, const char *line) {
    *(bool *)user |= strstr(line, "CRC mismatch") != NULL;
}

/* Adds what the source has of the frames before `end`. */
static osw_status pour(osw_encoding *encoding, osw_piece source, int64_t end, uint8_t *raw,
                       osw_error *error) {
    const osw_video_options *coding = &encoding->store->coding;
    char path[OSW_PATH_SIZE];
    OSW_TRY(osw_piece_path(encoding->store, source, path, error));
    osw_command command = {0};
    /* Any steady rate keeps ffmpeg from dropping or repeating frames. */
    osw_command_add(&command, "ffmpeg -v error -nostdin -xerror -r 25 -f nut -i");
    osw_command_add_path(&command, path);
    osw_add_raw_format(&command, coding);
    osw_command_add(&command, "pipe:1");
    osw_process *decoder = NULL;
    bool damaged = false;
    OSW_TRY(
        osw_process_start(&command, OSW_PIPE_OUTPUT, watch_for_damage, &damaged, &decoder, error));
    const size_t size = osw_raw_frame_size(coding);
    osw_status status = OSW_OK;
    int64_t frame = source.first;
    for (; status == OSW_OK && osw_process_read(decoder, raw, size) == size; frame++) {
        if (frame == encoding->piece.end && frame < end) {
            status = osw_encoding_add(encoding, raw, error);
        }
    }
    if (status == OSW_OK) {
        status = osw_process_finish(decoder, path, error);
    }
    osw_process_destroy(decoder);
    return status == OSW_OK && (damaged || frame != source.end)
               ? osw_refuse_piece(encoding->store, source, error)
               : status;
}

static osw_status recode(osw_encoding *encoding, const osw_pieces *pieces, osw_piece wanted,
                         int64_t end, uint8_t *raw, osw_error *error) {
    while (encoding->piece.end < wanted.end) {
        const osw_piece *source =
            osw_pieces_source(encoding->store, pieces, encoding->piece.end, end);
        OSW_TRY(source != NULL ? pour(encoding, *source, wanted.end, raw, error)
                               : osw_refuse_piece(encoding->store, wanted, error));
    }
    return osw_encoding_publish(encoding, error);
}

osw_status osw_recode(const osw_video_store *store, const osw_pieces *pieces, osw_piece wanted,
                      int64_t end, uint8_t *raw, osw_error *error) {
    if (osw_piece_exists(store, wanted)) {
        return OSW_OK;
    }
    osw_encoding encoding;
    osw_status status = osw_encoding_start(&encoding, store, wanted.first, wanted.exact, error);
    if (status == OSW_OK) {
        status = recode(&encoding, pieces, wanted, end, raw, error);
    }
    osw_encoding_release(&encoding);
    /* Another process may have been quicker, and removed the sources. */
    return status != OSW_OK && osw_piece_exists(store, wanted) ? OSW_OK : status;
}
