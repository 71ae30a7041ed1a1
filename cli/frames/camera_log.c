#include "cli/frames/camera_log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A camera that comes and goes gets this many notes. A live pipe has no end at which to read the
 * summary, so there it earns one more with every so many frames: ten seconds of video. */
enum { FIRST_NOTES = 8, FRAMES_PER_NOTE = 300 };

/* For each camera and state: the spans of frames that the report lists, and that the summary does.
 */
enum { KEPT_SPANS = 1000, SAID_SPANS = 8 };

static const char *const signs[STATE_COUNT] = {
    [OSW_CAMERA_COVERED] = "or too dark: nothing shows but noise",
    [OSW_CAMERA_OVEREXPOSED] = "burnt out all over",
    [OSW_CAMERA_FROZEN] = "the picture repeats",
    [OSW_CAMERA_DUPLICATED] = "another camera has the same picture",
    [OSW_CAMERA_LATE] = "no picture within --max-skew",
    [OSW_CAMERA_MISMATCHED] = "the neighbours show something else"};

PRINTF_LIKE static void append(osw_error *text, const char *format, ...) {
    const size_t used = strlen(text->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->message + used, sizeof text->message - used, format, arguments);
    va_end(arguments);
}

/* A pair without a calibration has no names of its own. */
static osw_camera camera_of(const cli_job *job, int32_t index) {
    osw_camera camera = {.size = sizeof camera};
    if (job->lacks_rig) {
        snprintf(camera.name, sizeof camera.name, "%s", index == 0 ? "left" : "right");
    } else {
        osw_rig_get_camera(osw_capture_rig(job->capture), index, &camera, NULL);
    }
    return camera;
}

/* "camera a is", or "cameras a, b and c are". */
static void append_subject(osw_error *text, const cli_job *job, uint32_t cameras) {
    const bool several = (cameras & (cameras - 1)) != 0;
    const char *lead = several ? "cameras " : "camera ";
    for (int32_t i = 0; i < MOST_INPUTS; i++) {
        if ((cameras >> i & 1) != 0) {
            append(text, "%s%s", lead, camera_of(job, i).name);
            cameras &= cameras - 1;
            lead = (cameras & (cameras - 1)) != 0 ? ", " : " and ";
        }
    }
    append(text, several ? " are" : " is");
}

static void record_frame(state_record *record, int64_t index) {
    if (record->frames++ == 0) {
        record->spans = json_array();
    }
    const size_t count = json_array_size(record->spans);
    json_t *end = count > 0 ? json_array_get(json_array_get(record->spans, count - 1), 1) : NULL;
    if (end != NULL && json_integer_value(end) == index) {
        json_integer_set(end, index + 1);
    } else if (count < KEPT_SPANS) {
        json_array_append_new(record->spans,
                              json_pack("[I, I]", (json_int_t)index, (json_int_t)index + 1));
    }
}

void release_camera_log(camera_log *log) {
    for (int32_t i = 0; i < MOST_INPUTS; i++) {
        for (int state = 0; state < STATE_COUNT; state++) {
            json_decref(log->cameras[i].states[state].spans);
        }
    }
}

static void note_change(const cli_job *job, uint32_t cameras, osw_camera_state state,
                        int64_t index) {
    osw_error text = {""};
    append_subject(&text, job, cameras);
    if (state == OSW_CAMERA_OK) {
        append(&text, " back");
    } else {
        append(&text, " %s (%s), and left out", osw_camera_state_name(state), signs[state]);
    }
    if (job->format.frame_count != 1) {
        append(&text, " from frame %lld", (long long)index);
    }
    note(job->console, text.message);
}

void log_cameras(camera_log *log, const cli_job *job, int64_t index, const osw_image *states) {
    const bool is_live = job->format.kind == OSW_CAPTURE_RAW;
    const int64_t allowed = FIRST_NOTES + (is_live ? log->frames / FRAMES_PER_NOTE : 0);
    uint32_t changed[STATE_COUNT] = {0};
    log->frames++;
    for (int32_t i = 0; i < states->width; i++) {
        camera_record *camera = &log->cameras[i];
        const osw_camera_state state = ((const uint8_t *)states->data)[i];
        record_frame(&camera->states[state], index);
        /* A new kind of fault is always news. */
        if (state != camera->told &&
            (camera->notes < allowed || camera->states[state].frames == 1)) {
            changed[state] |= UINT32_C(1) << i;
            camera->told = state;
            camera->notes++;
        }
    }
    for (osw_camera_state state = OSW_CAMERA_OK; (int)state < STATE_COUNT; state++) {
        if (changed[state] != 0) {
            note_change(job, changed[state], state, index);
        }
    }
}

osw_error name_lasting_faults(const camera_log *log, const cli_job *job) {
    osw_error text = {""};
    for (osw_camera_state state = OSW_CAMERA_OK + 1; (int)state < STATE_COUNT; state++) {
        uint32_t cameras = 0;
        for (int32_t i = 0; i < MOST_INPUTS; i++) {
            const int64_t frames = log->cameras[i].states[state].frames;
            cameras |= (uint32_t)(frames > 0 && 2 * frames >= log->frames) << i;
        }
        if (cameras != 0) {
            append(&text, "%s", text.message[0] != '\0' ? ", and " : "");
            append_subject(&text, job, cameras);
            append(&text, " %s", osw_camera_state_name(state));
        }
    }
    return text;
}

json_t *report_cameras_left_out(const camera_log *log, const cli_job *job) {
    json_t *list = json_array();
    for (int32_t i = 0; i < MOST_INPUTS; i++) {
        for (osw_camera_state state = OSW_CAMERA_OK + 1; (int)state < STATE_COUNT; state++) {
            const state_record *record = &log->cameras[i].states[state];
            if (record->frames > 0) {
                json_array_append_new(list, json_pack("{s:i, s:o, s:s, s:I, s:O}",               //
                                                      "camera", i,                               //
                                                      "name", json_text(camera_of(job, i).name), //
                                                      "state", osw_camera_state_name(state),     //
                                                      "frames", (json_int_t)record->frames,      //
                                                      "ranges", record->spans));
            }
        }
    }
    return list;
}

static void append_frames(osw_error *text, const state_record *record) {
    int64_t listed = 0;
    append(text, " in %lld frame%s", (long long)record->frames, record->frames == 1 ? "" : "s");
    for (size_t i = 0; i < SAID_SPANS && i < json_array_size(record->spans); i++) {
        const json_t *span = json_array_get(record->spans, i);
        const long long first = json_integer_value(json_array_get(span, 0));
        const long long end = json_integer_value(json_array_get(span, 1));
        append(text, "%s%lld", listed > 0 ? ", " : ": ", first);
        if (end > first + 1) {
            append(text, " to %lld", end - 1);
        }
        listed += end - first;
    }
    append(text, "%s", listed < record->frames ? " and more" : "");
}

void summarise_cameras_left_out(const camera_log *log, const cli_job *job) {
    for (int32_t i = 0; i < MOST_INPUTS; i++) {
        for (osw_camera_state state = OSW_CAMERA_OK + 1; (int)state < STATE_COUNT; state++) {
            const state_record *record = &log->cameras[i].states[state];
            osw_error frames = {""};
            if (record->frames > 0 && job->format.frame_count != 1) {
                append_frames(&frames, record);
            }
            if (record->frames > 0) {
                say(job->console, "  Camera %s was left out as %s%s", camera_of(job, i).name,
                    osw_camera_state_name(state), frames.message);
            }
        }
    }
}
