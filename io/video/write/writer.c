/* The stream of frames into pieces. Three encoders take turns: one is fed, the one before finishes
 * on a thread, and the one after is started early, so the stream waits for neither. */
#include "base/image.h"
#include "base/memory.h"
#include "base/thread.h"
#include "io/video/write/encoder.h"
#include "io/video/write/join.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

enum { ENCODINGS = 3 };

typedef struct finisher {
    osw_encoding *encoding; /* NULL when there is no thread to wait for */
    pthread_t thread;
    osw_status status;
    osw_error error;
} finisher;

struct osw_video {
    osw_video_store store;
    uint8_t *raw;
    osw_encoding encodings[ENCODINGS];
    int32_t turn;
    finisher finisher;
    int64_t next_frame; /* of the run, or -1 */
    int64_t piece_end;  /* where the piece in hand is to stop */
    osw_pieces ragged;  /* the cells that the run has put exact pieces in */
    osw_pieces listed;
};

static osw_encoding *in_hand(osw_video *video) { return &video->encodings[video->turn]; }

static osw_encoding *upcoming(osw_video *video) {
    return &video->encodings[(video->turn + 1) % ENCODINGS];
}

static void *finish_piece(void *argument) {
    finisher *work = argument;
    work->status = osw_encoding_publish(work->encoding, &work->error);
    osw_encoding_release(work->encoding);
    return NULL;
}

static osw_status await_finisher(finisher *work, osw_error *error) {
    if (work->encoding != NULL) {
        pthread_join(work->thread, NULL);
        work->encoding = NULL;
    }
    const osw_status status = work->status;
    work->status = OSW_OK;
    return status == OSW_OK ? OSW_OK : OSW_FAIL(error, status, "%s", work->error.message);
}

static osw_status hand_over(osw_video *video, osw_error *error) {
    finisher *work = &video->finisher;
    OSW_TRY(await_finisher(work, error));
    work->encoding = in_hand(video);
    video->turn = (video->turn + 1) % ENCODINGS;
    if (!osw_thread_start(&work->thread, finish_piece, work)) {
        finish_piece(work);
        work->encoding = NULL;
    }
    return OSW_OK;
}

/* A piece that has all its frames is still finished. */
static void abandon_run(osw_video *video) {
    osw_encoding_release(in_hand(video));
    osw_encoding_release(upcoming(video));
    await_finisher(&video->finisher, NULL);
    video->next_frame = -1;
    video->ragged.count = 0;
}

/* Ends every call that uses the folder, which another process may have made needless. */
static osw_status conclude(osw_video *video, osw_status status) {
    if (status != OSW_OK) {
        abandon_run(video);
    }
    return status == OSW_FILE_ERROR && osw_store_is_finished(&video->store) ? OSW_OK : status;
}

osw_status osw_video_open(const char *path, const osw_video_options *options, osw_video **video,
                          osw_error *error) {
    if (path == NULL || video == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_video_open needs a path and a place for the video");
    }
    *video = NULL;
    osw_video *made = osw_allocate(1, sizeof *made);
    if (made == NULL) {
        return OSW_NO_MEMORY(error);
    }
    made->next_frame = -1;
    osw_status status = osw_store_open(&made->store, path, options, error);
    if (status == OSW_OK) {
        made->raw = osw_allocate(osw_raw_frame_size(&made->store.coding), 1);
        status = made->raw != NULL ? OSW_OK : OSW_NO_MEMORY(error);
    }
    if (status != OSW_OK) {
        osw_video_close(made);
        return status;
    }
    *video = made;
    return OSW_OK;
}

void osw_video_close(osw_video *video) {
    if (video != NULL) {
        abandon_run(video);
        osw_pieces_free(&video->ragged);
        osw_pieces_free(&video->listed);
        osw_free(video->raw);
        osw_free(video);
    }
}

int32_t osw_video_piece_frames(const osw_video *video) {
    return video != NULL ? video->store.coding.piece_frames : 0;
}

static osw_status check_range(const osw_video *video, int64_t first, int64_t end, int64_t least,
                              osw_error *error) {
    if (video == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the video is NULL");
    }
    const int64_t count = video->store.coding.frame_count;
    const int64_t limit =
        count > 0 && count < OSW_MOST_VIDEO_FRAMES ? count : OSW_MOST_VIDEO_FRAMES;
    return first >= 0 && first <= limit - least && end >= first + least
               ? OSW_OK
               : OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                          "%s: %" PRId64 ":%" PRId64 " is not a range of frames within 0:%" PRId64,
                          video->store.target, first, end, limit);
}

osw_status osw_video_missing(osw_video *video, int64_t first, int64_t end, int64_t gap[2],
                             osw_error *error) {
    OSW_TRY(check_range(video, first, end, 0, error));
    if (gap == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the place for the missing frames is NULL");
    }
    const osw_status status = osw_pieces_list(&video->store, &video->listed, error);
    osw_pieces_gap(&video->store, &video->listed, first, end, gap);
    /* The folder may also go while it is being listed. */
    if (osw_store_is_finished(&video->store)) {
        gap[0] = gap[1] = end;
        return OSW_OK;
    }
    return status;
}

/* The piece that starts at `first`, in a run that stops before `end`. */
static osw_piece plan_piece(const osw_video *video, int64_t first, int64_t end) {
    const osw_piece cell = osw_cell_of(&video->store, first);
    return first == cell.first && end >= cell.end
               ? cell
               : (osw_piece){first, end < cell.end ? end : cell.end, true};
}

static osw_status prepare(osw_video *video, osw_encoding *encoding, osw_piece piece,
                          osw_error *error) {
    if (encoding->process != NULL && encoding->piece.first == piece.first &&
        encoding->piece.exact == piece.exact) {
        return OSW_OK;
    }
    osw_encoding_release(encoding);
    return osw_encoding_start(encoding, &video->store, piece.first, piece.exact, error);
}

static osw_status begin_piece(osw_video *video, int64_t first, int64_t end, osw_error *error) {
    const osw_piece piece = plan_piece(video, first, end);
    video->piece_end = piece.end;
    OSW_TRY(prepare(video, in_hand(video), piece, error));
    if (piece.exact && osw_is_lossy(&video->store.coding)) {
        OSW_TRY(osw_pieces_add(&video->ragged, osw_cell_of(&video->store, first), error));
    }
    return piece.end < end && piece.end != video->store.coding.frame_count
               ? prepare(video, upcoming(video), plan_piece(video, piece.end, end), error)
               : OSW_OK;
}

static bool has_frames(const osw_encoding *encoding) {
    return encoding->process != NULL && encoding->piece.end > encoding->piece.first;
}

/* Encodes the cell if its exact pieces now fill it, and removes them. */
static osw_status complete_cell(osw_video *video, osw_piece cell, osw_error *error) {
    const osw_video_store *store = &video->store;
    OSW_TRY(osw_pieces_list(store, &video->listed, error));
    int64_t gap[2];
    osw_pieces_gap(store, &video->listed, cell.first, cell.end, gap);
    if (gap[0] < cell.end) {
        return OSW_OK;
    }
    OSW_TRY(osw_recode(store, &video->listed, cell, cell.end, video->raw, error));
    for (size_t i = 0; i < video->listed.count; i++) {
        const osw_piece piece = video->listed.items[i];
        char path[OSW_PATH_SIZE];
        if (piece.exact && piece.first >= cell.first && piece.end <= cell.end &&
            osw_piece_path(store, piece, path, NULL) == OSW_OK) {
            unlink(path);
        }
    }
    return OSW_OK;
}

static osw_status end_run(osw_video *video, osw_error *error) {
    if (has_frames(in_hand(video))) {
        OSW_TRY(hand_over(video, error));
    }
    OSW_TRY(await_finisher(&video->finisher, error));
    for (size_t i = 0; i < video->ragged.count; i++) {
        OSW_TRY(complete_cell(video, video->ragged.items[i], error));
    }
    abandon_run(video);
    return OSW_OK;
}

static osw_status add_frame(osw_video *video, int64_t index, int64_t end, const osw_image *frame,
                            osw_error *error) {
    if (index != video->next_frame) {
        OSW_TRY(end_run(video, error));
    }
    if (!has_frames(in_hand(video))) {
        OSW_TRY(begin_piece(video, index, end, error));
    }
    osw_pack_raw_frame(&video->store.coding, frame, video->raw);
    OSW_TRY(osw_encoding_add(in_hand(video), video->raw, error));
    video->next_frame = index + 1;
    return video->next_frame == video->piece_end ? hand_over(video, error) : OSW_OK;
}

osw_status osw_video_write(osw_video *video, int64_t index, int64_t end, const osw_image *frame,
                           osw_error *error) {
    OSW_TRY(check_range(video, index, end, 1, error));
    const osw_video_options *coding = &video->store.coding;
    OSW_TRY(osw_image_check(frame, "the video's frame", coding->width, coding->height,
                            coding->channels, coding->type, error));
    if (frame->memory != OSW_HOST) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the video's frame must be in host memory");
    }
    return conclude(video, add_frame(video, index, end, frame, error));
}

osw_status osw_video_flush(osw_video *video, osw_error *error) {
    OSW_TRY(check_range(video, 0, 0, 0, error));
    return conclude(video, end_run(video, error));
}

osw_status osw_video_join(osw_video *video, int64_t first, int64_t end,
                          const osw_join_options *options, osw_error *error) {
    OSW_TRY(check_range(video, first, end, 1, error));
    osw_join_options ours;
    OSW_TRY(osw_read_struct(options, &ours, sizeof ours, "osw_join_options", error));
    OSW_TRY(osw_video_flush(video, error));
    return conclude(video, osw_join(&video->store, first, end, &ours, video->raw, error));
}
