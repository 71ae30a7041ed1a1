#include "io/video/examiner.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED = 2 * OSW_REORDERING, USUAL_B_FRAMES = 8, CAUSE_SIZE = 160 };

typedef enum verdict {
    SOUND,
    UNSURE, /* it may only lack what lies before the place where we started */
    SPOILT,
    ABSENT
} verdict;

typedef struct finding {
    int64_t time;
    verdict verdict;
} finding;

struct osw_examiner {
    const osw_clip *clip;
    osw_process *process;
    bool from_start;
    bool ended;
    finding findings[REMEMBERED]; /* a ring, whose newest may yet be complained of */
    int64_t count;
    int32_t keys;
    int64_t key_time;     /* or its number, in a clip that is counted */
    verdict chain;        /* of the packets since the last key frame */
    verdict chain_before; /* which frames that are shown before that key frame may need too */
    bool lost;            /* the container complained before the next packet */
    char cause[CAUSE_SIZE];
};

osw_status osw_refuse_frame(const osw_clip *clip, int32_t frame, const char *cause,
                            osw_error *error) {
    return OSW_FAIL(error, OSW_FILE_ERROR,
                    "%s: frame %06d is corrupt or truncated (%s); copy the file again, or leave "
                    "the frame out with --frames",
                    clip->path, frame, cause);
}

static void add_packet(osw_examiner *work, const osw_packet *packet) {
    const bool counted = work->clip->counted;
    const int64_t time = counted ? work->count : packet->time;
    if (packet->key) {
        work->keys++;
        work->key_time = time;
        work->chain_before = work->lost ? SPOILT : work->chain;
        work->chain = SOUND;
    } else if (work->lost) {
        work->chain = SPOILT;
    }
    work->lost = false;
    if (counted && (work->keys == 0 || packet->hidden)) {
        return;
    }
    const bool leads = !counted ? time < work->key_time
                                : work->clip->delay > 0 && work->keys > 1 &&
                                      time <= work->key_time + USUAL_B_FRAMES;
    work->findings[work->count % REMEMBERED] = (finding){
        time, leads && work->chain_before > work->chain ? work->chain_before : work->chain};
    work->count++;
}

static bool is_broken_header(const char *line) {
    return osw_starts_with(line, "[matroska") && strstr(line, "ended prematurely") == NULL;
}

static void add_complaint(osw_examiner *work, const char *line) {
    if (work->count == 0) {
        return;
    }
    if (work->chain != SPOILT && !work->lost) {
        (void)snprintf(work->cause, sizeof work->cause, "ffmpeg: %s", osw_log_text(line));
    }
    /* Other containers, and parsers, complain ahead of the packet. Where Matroska finds a header
     * broken, the damage has most likely begun in the packet before. */
    const bool from_container = osw_is_from_container(work->clip, line);
    work->lost |= from_container;
    if (osw_starts_with(line, "[NULL @") || (from_container && !is_broken_header(line))) {
        return;
    }
    finding *newest = &work->findings[(work->count - 1) % REMEMBERED];
    newest->verdict = work->from_start || work->keys > 1 ? SPOILT : UNSURE;
    /* No frame after a key frame needs one that is shown before it. */
    const bool leads = !work->clip->counted && newest->time < work->key_time;
    *(leads ? &work->chain_before : &work->chain) = newest->verdict;
}

static void read_packet(osw_examiner *work) {
    char line[256];
    while (osw_process_read_line(work->process, OSW_PIPE_OUTPUT, line, sizeof line)) {
        osw_packet packet;
        if (osw_packet_parse(line, &packet)) {
            add_packet(work, &packet);
            return;
        }
        if (osw_is_complaint(line)) {
            add_complaint(work, line);
        }
    }
    work->ended = true;
}

static verdict look_up(osw_examiner *work, int64_t time, int64_t tolerance) {
    for (;; read_packet(work)) {
        const int64_t settled = work->count - !work->ended;
        int32_t later = 0;
        for (int64_t i = work->count > REMEMBERED ? work->count - REMEMBERED : 0; i < settled;
             i++) {
            const finding *found = &work->findings[i % REMEMBERED];
            if (llabs(found->time - time) <= tolerance) {
                return found->verdict;
            }
            later += found->time > time;
        }
        if (work->ended || later >= OSW_REORDERING) {
            return ABSENT;
        }
    }
}

/* Without times, a frame may be any of the packets about its number. */
static verdict judge(osw_examiner *work, int32_t frame) {
    const osw_clip *clip = work->clip;
    if (!clip->counted) {
        return look_up(work, osw_clip_time(clip, frame), osw_clip_tolerance(clip));
    }
    verdict worst = look_up(work, frame, 0);
    for (int32_t i = 1; i <= clip->delay && i < OSW_REORDERING && worst == SOUND; i++) {
        worst = look_up(work, frame + i, 0) == SPOILT ? SPOILT : SOUND;
    }
    return worst;
}

static osw_status restart(osw_examiner *work, int32_t frame, int attempt, osw_error *error) {
    osw_process_destroy(work->process);
    char time[32];
    const bool seeks = osw_clip_seek_time(work->clip, frame, attempt, time);
    *work = (osw_examiner){.clip = work->clip,
                           .from_start = !seeks,
                           .key_time = INT64_MIN,
                           .chain = seeks ? UNSURE : SPOILT};
    osw_command command = {0};
    osw_command_add(&command, "ffprobe -threads 1 -count_frames");
    /* A parser complains ahead of its packet, and in newer versions under the decoder's name. */
    if (osw_starts_with(work->clip->container, "mov") ||
        osw_starts_with(work->clip->container, "matroska")) {
        osw_command_add(&command, "-fflags +noparse");
    }
    if (seeks) {
        osw_command_add(&command, "-read_intervals");
        osw_command_format(&command, "%s%%", time);
    }
    return osw_packets_start(work->clip, &command, &work->process, error);
}

osw_status osw_examine(osw_examiner **examiner, const osw_clip *clip, int32_t frame,
                       osw_error *error) {
    if (*examiner == NULL) {
        *examiner = osw_allocate(1, sizeof **examiner);
    }
    osw_examiner *work = *examiner;
    if (work == NULL) {
        return OSW_NO_MEMORY(error);
    }
    work->clip = clip;
    verdict found = work->process != NULL ? judge(work, frame) : UNSURE;
    /* The decoder has given this frame, so its absence means that we started too late. */
    for (int attempt = 0;
         work->process == NULL || (!work->from_start && (found == UNSURE || found == ABSENT));
         attempt++) {
        OSW_TRY(restart(work, frame, attempt, error));
        found = judge(work, frame);
    }
    return found == SOUND
               ? OSW_OK
               : osw_refuse_frame(
                     clip, frame,
                     work->cause[0] != '\0' ? work->cause : "it needs one that is lost", error);
}

void osw_examiner_destroy(osw_examiner *examiner) {
    if (examiner != NULL) {
        osw_process_destroy(examiner->process);
        osw_free(examiner);
    }
}
