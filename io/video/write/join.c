/* ffmpeg's concat demuxer copies the listed pieces. It passes over a damaged one
 * without failing, so a second output lists every frame that was copied. */
#include "io/video/write/join.h"

#include "io/video/write/encoder.h"
#include "io/video/write/spherical.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sound kept from before the start, which its decoder needs and an MP4's edit list hides. */
#define LEAD_IN "-50ms"

enum { LEAST_TIME_SCALE = 10000, CORRUPT_PACKET = 2, LONGEST_SOUND_SECONDS = 1000000000 };

typedef struct joining {
    const osw_video_store *store;
    const osw_join_options *options;
    int64_t first;
    int64_t end;
    osw_pieces listed;
    osw_pieces chosen;
    char folder[OSW_PATH_SIZE]; /* as the list names it */
    int folder_descriptor;
    osw_draft list;
    osw_encoding output;
    bool sound_may_be_at_fault;
} joining;

static osw_status check_stop(const joining *job, osw_error *error) {
    return job->options->should_stop != NULL && job->options->should_stop(job->options->user) != 0
               ? OSW_FAIL(error, OSW_FILE_ERROR, "%s: stopped while joining; its pieces stay in %s",
                          job->store->target, job->store->folder)
               : OSW_OK;
}

static osw_status choose_pieces(joining *job, uint8_t *raw, osw_error *error) {
    const osw_video_store *store = job->store;
    OSW_TRY(osw_pieces_list(store, &job->listed, error));
    for (int64_t frame = job->first; frame < job->end;) {
        OSW_TRY(check_stop(job, error));
        const osw_piece *source = osw_pieces_source(store, &job->listed, frame, job->end);
        osw_piece piece = osw_cell_of(store, frame);
        piece.first = frame;
        piece.end = piece.exact && source != NULL ? source->end : piece.end;
        piece.end = piece.end < job->end ? piece.end : job->end;
        /* A listing can miss a piece that replaces others meanwhile. */
        while (frame < piece.end && !osw_piece_exists(store, piece)) {
            source = osw_pieces_source(store, &job->listed, frame, job->end);
            if (source == NULL) {
                return OSW_FAIL(error, OSW_FILE_ERROR,
                                "%s: frame %" PRId64
                                " is not among the pieces in %s; resume the job",
                                store->target, frame, store->folder);
            }
            frame = source->end;
        }
        OSW_TRY(osw_recode(store, &job->listed, piece, job->end, raw, error));
        OSW_TRY(osw_pieces_add(&job->chosen, piece, error));
        frame = piece.end;
    }
    return OSW_OK;
}

/* The list has no way to write a line break. */
static osw_status name_folder(joining *job, osw_error *error) {
    const char *folder = job->store->folder;
    if (strpbrk(folder, "\n\r") == NULL) {
        return osw_path_join("", folder, job->folder, error);
    }
    job->folder_descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    snprintf(job->folder, sizeof job->folder, "/proc/%ld/fd/%d", (long)getpid(),
             job->folder_descriptor);
    return job->folder_descriptor >= 0 ? OSW_OK : osw_cannot_write(folder, errno, error);
}

static double seconds_for(const joining *job, int64_t frames) {
    return (double)frames * job->store->coding.rate_denominator / job->store->coding.rate_numerator;
}

/* Whole microseconds, which also keep the locale's decimal sign out of commands. */
static long long microseconds_at(const joining *job, int64_t frame) {
    return llround(1e6 * seconds_for(job, frame - job->first));
}

/* Durations are differences of rounded times, so that their errors never add up. */
static void list_piece(const joining *job, osw_piece piece, FILE *list) {
    fputs("file 'file:", list);
    for (const char *letter = job->folder; *letter != '\0'; letter++) {
        fputs(*letter == '\'' ? "'\\''" : (const char[]){*letter, '\0'}, list);
    }
    char name[OSW_PIECE_NAME_SIZE];
    osw_name_piece(piece, name);
    fprintf(list, "/%s'\nduration %lldus\n", name,
            microseconds_at(job, piece.end) - microseconds_at(job, piece.first));
}

static osw_status write_list(joining *job, osw_error *error) {
    OSW_TRY(name_folder(job, error));
    OSW_TRY(osw_draft_create(job->store, &job->list, error));
    FILE *list = fopen(job->list.path, "we");
    if (list == NULL) {
        return osw_cannot_write(job->store->target, errno, error);
    }
    for (size_t i = 0; i < job->chosen.count; i++) {
        list_piece(job, job->chosen.items[i], list);
    }
    const bool failed = ferror(list) != 0;
    return fclose(list) != 0 || failed ? osw_cannot_write(job->store->target, errno, error)
                                       : OSW_OK;
}

static void add_sound(osw_command *command, const joining *job, bool copied) {
    osw_command_add(command, "-itsoffset");
    osw_command_format(command, "%lldus", llround(-1e6 * job->options->sound_time));
    osw_command_add_input(command, job->options->sound);
    osw_command_add(command, "-map 0:v -map 1:a:0? -c:a");
    osw_command_add(command, copied ? "copy" : "aac -q:a 2");
    const bool has_edits = osw_container_of(job->store->target) != OSW_CONTAINER_MATROSKA;
    osw_command_add(command,
                    copied && has_edits ? "-ss " LEAD_IN " -output_ts_offset " LEAD_IN : "-ss 0");
    osw_command_add(command, "-to");
    osw_command_format(command, "%lldus", microseconds_at(job, job->end));
}

static void add_container(osw_command *command, const joining *job) {
    const osw_video_options *coding = &job->store->coding;
    const osw_container container = osw_container_of(job->store->target);
    osw_command_add(command, "-c:v copy -map_metadata -1 -map_chapters -1 -r");
    osw_command_format(command, "%d/%d", coding->rate_numerator, coding->rate_denominator);
    if (osw_is_lossy(coding)) {
        osw_command_add(
            command, "-color_primaries bt709 -color_trc bt709 -colorspace bt709 -color_range tv");
    }
    if (job->options->panorama) {
        osw_reserve_spherical(command, container);
    }
    if (container == OSW_CONTAINER_MATROSKA) {
        osw_command_add(command, "-f matroska");
        return;
    }
    int32_t time_scale = coding->rate_numerator;
    while (time_scale < LEAST_TIME_SCALE) {
        time_scale *= 10;
    }
    osw_command_add(command, "-movflags +faststart -video_track_timescale");
    osw_command_format(command, "%d", time_scale);
    osw_command_add(command, coding->codec == OSW_CODEC_HEVC ? "-tag:v hvc1" : "-tag:v avc1");
    osw_command_add(command, container == OSW_CONTAINER_MOV ? "-f mov" : "-f mp4");
}

/* Counts the frames that are whole and on time. A frame's line is "0, DTS, PTS, ...", and ends with
 * its flags unless it is a plain key frame. */
static osw_status count_frames(const joining *job, int64_t *count, osw_error *error) {
    double tick = 0;
    bool intact = true;
    char line[256];
    while (osw_process_read_line(job->output.process, OSW_PIPE_OUTPUT, line, sizeof line)) {
        OSW_TRY(check_stop(job, error));
        if (osw_starts_with(line, "#tb 0:")) {
            char *rest = NULL;
            tick = (double)strtoll(line + strlen("#tb 0:"), &rest, 10);
            tick /= (double)strtoll(rest + (*rest == '/'), NULL, 10);
        } else if (osw_starts_with(line, "0,")) {
            const double time = tick * (double)strtoll(line + 2, NULL, 10);
            const char *flags = strstr(line, "F=");
            intact = intact && llround(time / seconds_for(job, 1)) == *count &&
                     (flags == NULL || (strtol(flags + 2, NULL, 16) & CORRUPT_PACKET) == 0);
            *count += intact;
        }
    }
    return OSW_OK;
}

static osw_status copy_pieces(joining *job, bool sound_copied, osw_error *error) {
    osw_encoding *output = &job->output;
    osw_encoding_release(output);
    *output = (osw_encoding){.store = job->store};
    OSW_TRY(osw_draft_create(job->store, &output->draft, error));
    osw_command command = {0};
    /* Given a decoder, ffmpeg would try it on the first frames of every piece, on one thread. */
    osw_command_add(&command,
                    "ffmpeg -v error -nostdin -y -copyts -start_at_zero -f concat -safe 0 "
                    "-auto_convert 0 -protocol_whitelist file -codec_whitelist " OSW_NO_DECODERS
                    " -i");
    osw_command_add_path(&command, job->list.path);
    if (job->options->sound != NULL) {
        add_sound(&command, job, sound_copied);
    }
    add_container(&command, job);
    osw_command_add_path(&command, output->draft.path);
    osw_command_add(&command, "-map 0:v -c copy -f framecrc pipe:1");
    OSW_TRY(osw_encoding_launch(output, &command, OSW_PIPE_OUTPUT, error));
    int64_t count = 0;
    OSW_TRY(count_frames(job, &count, error));
    const osw_status status = osw_encoding_wait(output, error);
    job->sound_may_be_at_fault =
        status != OSW_OK && output->cause == 0 && job->options->sound != NULL;
    OSW_TRY(status);
    for (size_t i = 0; i < job->chosen.count; i++) {
        if (job->chosen.items[i].end > job->first + count) {
            return osw_refuse_piece(job->store, job->chosen.items[i], error);
        }
    }
    return OSW_OK;
}

static osw_status join(joining *job, uint8_t *raw, osw_error *error) {
    const osw_video_store *store = job->store;
    if (!(fabs(job->options->sound_time) < LONGEST_SOUND_SECONDS)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "%s: the sound's time cannot be %g seconds",
                        store->target, job->options->sound_time);
    }
    OSW_TRY(choose_pieces(job, raw, error));
    OSW_TRY(write_list(job, error));
    /* What a container takes varies with ffmpeg's version, and a refusal comes at once. */
    osw_status status = copy_pieces(job, true, error);
    if (job->sound_may_be_at_fault) {
        status = copy_pieces(job, false, error);
    }
    OSW_TRY(status);
    if (job->options->panorama) {
        OSW_TRY(osw_tag_spherical(job->output.draft.path, store->target, error));
    }
    return osw_draft_publish(&job->output.draft, store->target, error);
}

osw_status osw_join(const osw_video_store *store, int64_t first, int64_t end,
                    const osw_join_options *options, uint8_t *raw, osw_error *error) {
    joining job = {
        .store = store, .options = options, .first = first, .end = end, .folder_descriptor = -1};
    const osw_status status = join(&job, raw, error);
    osw_encoding_release(&job.output);
    osw_draft_discard(&job.list);
    osw_pieces_free(&job.listed);
    osw_pieces_free(&job.chosen);
    if (job.folder_descriptor >= 0) {
        close(job.folder_descriptor);
    }
    return status;
}
