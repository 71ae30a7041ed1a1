/* Listing a clip's frames from its packets, without decoding them. */
#include "io/video/clip.h"

#include "io/files/notes.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE = 64,       /* packets that must bear out a header's constant rate */
    NEAR_DAMAGE = 512, /* packets after a complaint, which may come well before its place */
    LONGEST_LOSS = 1 << 20
};

typedef struct listing {
    osw_clip *clip;
    const osw_read_options *options;
    int64_t waiting[OSW_REORDERING + 1]; /* times that an earlier one may yet follow, ascending */
    int32_t waiting_count;
    int64_t packets;
    int64_t shown;
    bool started; /* by a key frame */
    int32_t near_damage;
    bool cut_short;
} listing;

/* Where the container is damaged, a gap is frames that it has lost, and they keep their numbers. */
static osw_status add_time(listing *list, int64_t time, osw_error *error) {
    osw_clip *clip = list->clip;
    osw_series *times = &clip->times;
    if (times->list.count > 0 && time <= times->last) {
        clip->counted = true;
        return OSW_OK;
    }
    const int64_t from = times->last;
    const double steps = round((double)(time - from) / clip->period);
    if (times->list.count > 0 && list->near_damage > 0 && steps < LONGEST_LOSS) {
        for (int32_t i = 1; i < steps; i++) {
            clip->damaged = true;
            OSW_TRY(
                osw_series_add(times, from + llround(i * (double)(time - from) / steps), error));
        }
    }
    return osw_series_add(times, time, error);
}

static osw_status release(listing *list, int32_t kept, osw_error *error) {
    while (list->waiting_count > kept) {
        OSW_TRY(add_time(list, list->waiting[0], error));
        memmove(list->waiting, list->waiting + 1,
                (size_t)--list->waiting_count * sizeof *list->waiting);
    }
    return OSW_OK;
}

/* What comes before the first key frame, in either order, needs frames that the file lacks. */
static osw_status add_packet(listing *list, const osw_packet *packet, osw_error *error) {
    osw_clip *clip = list->clip;
    list->packets++;
    list->near_damage -= list->near_damage > 0;
    if (!list->started && packet->key) {
        list->started = true;
        clip->first = packet->time;
    }
    if (!list->started || packet->hidden ||
        (packet->timed && packet->time < clip->first && list->shown <= OSW_REORDERING)) {
        return OSW_OK;
    }
    list->shown++;
    clip->counted |= !packet->timed;
    if (clip->counted) {
        return OSW_OK;
    }
    int32_t at = list->waiting_count++;
    for (; at > 0 && list->waiting[at - 1] > packet->time; at--) {
        list->waiting[at] = list->waiting[at - 1];
    }
    list->waiting[at] = packet->time;
    return release(list, OSW_REORDERING, error);
}

static osw_status take_lines(listing *list, osw_process *process, osw_error *error) {
    const char *path = list->clip->path;
    char line[256];
    while (osw_process_read_line(process, OSW_PIPE_OUTPUT, line, sizeof line)) {
        osw_packet packet;
        if (osw_packet_parse(line, &packet)) {
            OSW_TRY(osw_check_cancelled(list->options, path, error));
            OSW_TRY(add_packet(list, &packet, error));
        } else if (osw_is_from_container(list->clip, line) && osw_is_complaint(line)) {
            list->near_damage = NEAR_DAMAGE;
            list->cut_short |=
                strstr(line, "ended prematurely") != NULL || strstr(line, "partial file") != NULL;
        }
    }
    OSW_TRY(osw_process_finish(process, path, error));
    return release(list, 0, error);
}

static osw_status list_packets(listing *list, bool sample, osw_error *error) {
    osw_clip *clip = list->clip;
    *list = (listing){.clip = clip, .options = list->options};
    osw_packed_free(&clip->times.list);
    clip->counted = clip->damaged = false;
    osw_command command = {0};
    osw_command_add(&command, "ffprobe");
    if (sample) {
        osw_command_add(&command, "-read_intervals");
        osw_command_format(&command, "%%+#%d", SAMPLE);
    }
    osw_process *process = NULL;
    OSW_TRY(osw_packets_start(clip, &command, &process, error));
    const osw_status status = take_lines(list, process, error);
    osw_process_destroy(process);
    return status;
}

/* MP4 and MOV state their frames' number and total duration, which spares reading the file. */
static bool is_stated_even(const osw_clip *clip, const osw_clip_extent *stated) {
    return osw_starts_with(clip->container, "mov") && stated->frames > SAMPLE &&
           stated->frames <= INT32_MAX &&
           fabs((double)stated->duration - (double)stated->frames * clip->period) <
               clip->period / 4;
}

/* The sample's last frames may still lack those between them. */
static bool is_sample_even(const listing *list) {
    const osw_clip *clip = list->clip;
    bool even = !clip->counted && !clip->damaged && list->shown == SAMPLE;
    for (int32_t i = 0; i < SAMPLE - OSW_REORDERING && even; i++) {
        even = osw_series_at(&clip->times, i) == clip->first + llround(i * clip->period);
    }
    return even;
}

/* A file that is cut short gets the frames that it should have had, or else one. */
static osw_status add_lost_end(listing *list, const osw_clip_extent *stated, osw_error *error) {
    osw_clip *clip = list->clip;
    const bool lacks_frames = list->near_damage > 0 && list->packets < stated->frames;
    const bool ends_in_damage = list->cut_short || list->near_damage == NEAR_DAMAGE;
    if (!ends_in_damage && !lacks_frames) {
        return OSW_OK;
    }
    clip->damaged = true;
    const int64_t filled = clip->counted ? 0 : clip->times.list.count - list->shown;
    const int64_t lost = (int64_t)fmin(
        LONGEST_LOSS, lacks_frames ? (double)(stated->frames - list->packets - filled) : 1);
    const int64_t from = clip->times.last;
    for (int64_t i = 1; i <= lost && !clip->counted; i++) {
        OSW_TRY(osw_series_add(&clip->times, from + llround((double)i * clip->period), error));
    }
    list->shown += lost;
    return OSW_OK;
}

osw_status osw_clip_list_frames(osw_clip *clip, const osw_clip_extent *stated,
                                const osw_read_options *options, osw_error *error) {
    listing list = {.clip = clip, .options = options};
    if (is_stated_even(clip, stated)) {
        OSW_TRY(list_packets(&list, true, error));
        if (is_sample_even(&list)) {
            osw_packed_free(&clip->times.list);
            clip->count = (int32_t)stated->frames;
            return OSW_OK;
        }
    }
    OSW_TRY(list_packets(&list, false, error));
    if (list.shown == 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the video has no frame that can be decoded; copy it again",
                        clip->path);
    }
    OSW_TRY(add_lost_end(&list, stated, error));
    if (clip->counted) {
        osw_packed_free(&clip->times.list);
    }
    clip->count = clip->counted ? (int32_t)list.shown : clip->times.list.count;
    clip->first = osw_clip_time(clip, 0);
    return OSW_OK;
}
