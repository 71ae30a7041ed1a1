#include "cli/frames/shared_job.h"

#include "cli/frames/old_job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static json_t *json_names(const char *const *names, int32_t bits) {
    char text[128] = "";
    for (int i = 0; names[i] != NULL; i++) {
        const size_t used = strlen(text);
        if ((bits >> i & 1) != 0) {
            snprintf(text + used, sizeof text - used, "%s%s", used > 0 ? "," : "", names[i]);
        }
    }
    return json_string(text);
}

static json_t *json_digest(uint64_t digest) {
    return json_sprintf("%016llx", (unsigned long long)digest);
}

static json_t *describe_mask(const osw_image *mask) {
    uint64_t digest = 0xcbf29ce484222325; /* FNV-1a */
    for (int32_t y = 0; y < mask->height; y++) {
        const uint8_t *row = (const uint8_t *)mask->data + y * mask->stride;
        for (int32_t x = 0; x < mask->width; x++) {
            digest = (digest ^ row[x]) * 0x100000001b3;
        }
    }
    return mask->data != NULL ? json_digest(digest) : json_null();
}

static json_t *describe_rig(const osw_rig *rig) {
    char *text = NULL;
    if (rig == NULL) {
        return json_null();
    }
    json_t *described =
        osw_rig_to_json(rig, &text, NULL) == OSW_OK ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return described;
}

static json_t *describe_masks(const osw_rig *rig) {
    json_t *digests = json_array();
    osw_image mask;
    for (int32_t i = 0; rig != NULL && osw_rig_get_mask(rig, i, &mask, NULL) == OSW_OK; i++) {
        json_array_append_new(digests, describe_mask(&mask));
    }
    return digests;
}

static json_t *describe_offsets(const real_list *offsets) {
    for (int32_t i = 0; i < offsets->count; i++) {
        if (offsets->values[i] != 0) {
            return json_numbers(offsets->values, offsets->count);
        }
    }
    return json_null();
}

static json_t *describe_settings(const cli_sink *sink, int32_t files) {
    static const osw_image no_masks[2];
    const cli_task *task = sink->task;
    const cli_settings *settings = task->job.settings;
    json_t *described = task_settings(task);
    json_object_del(described, "repeat");
    json_object_del(described, "memory");
    json_object_update_new(
        described, json_pack("{s:s, s:o, s:o, s:b}",                           //
                             "temporal", sink->source->filters ? "on" : "off", //
                             "write", json_names(file_names, files),           //
                             "format",
                             json_names(task->stereo != NULL ? stereo_formats : stitch_formats,
                                        settings->formats), //
                             "ply", settings->ply));
    /* What is nearer than a range that was given is too near, even if the default is that range. */
    json_object_set_new(
        described, "fixed_range",
        json_boolean(settings->near_distance != 0 || settings->stereo.disparities != 0));
    if (task->stereo != NULL) {
        const osw_image *masks = task->masks != NULL ? task->masks : no_masks;
        json_object_set_new(described, "left_mask", describe_mask(&masks[0]));
        json_object_set_new(described, "right_mask", describe_mask(&masks[1]));
    } else {
        json_object_set_new(described, "center",
                            settings->center.given ? json_numbers(settings->center.value, 3)
                                                   : json_null());
    }
    return described;
}

osw_status describe_job(cli_sink *sink, int32_t files) {
    const cli_job *job = &sink->task->job;
    const cli_source *source = sink->source;
    sink->job = json_pack("{s:i, s:s, s:s, s:o, s:o, s:{s:o, s:o}, s:o, s:o, s:b}", //
                          "version", JOB_FILE_VERSION,                              //
                          "omnisweep", osw_version(),                               //
                          "command", job->console->command,                         //
                          "rig", describe_rig(osw_capture_rig(job->capture)),       //
                          "offsets", describe_offsets(&job->settings->offsets),     //
                          "inputs", "frames",
                          source->is_stream ? json_null() : json_integer(source->count), //
                          "fingerprint", json_digest(job->format.fingerprint),           //
                          "masks", describe_masks(osw_capture_rig(job->capture)),        //
                          "settings", describe_settings(sink, files),                    //
                          "has_guesses", sink->task->joins_old_job);
    return sink->job != NULL ? OSW_OK : FAIL(job->console, OSW_OUT_OF_MEMORY, "out of memory");
}

job_match compare_job(const cli_sink *sink, const json_t *stored, osw_error *difference) {
    const cli_task *task = sink->task;
    json_t *migrated =
        is_version_1(stored) ? migrate_job(stored, sink->job, task->job.settings) : NULL;
    const job_match match =
        job_compare(migrated != NULL ? migrated : stored, sink->job, difference);
    json_decref(migrated);
    if (match == JOB_SAME && task->joins_old_job) {
        notef(task->job.console,
              "an earlier release began this job: the frames that it finished are kept, but hold "
              "guesses where distance is now unknown. A run without --resume and --frames computes "
              "all afresh");
    }
    return match;
}

job_match compare_job_file(const cli_sink *sink, const char *folder, osw_error *difference) {
    const cli_path path = path_of("%s/%s", folder, JOB_FILE_NAME);
    if (access(path.text, F_OK) != 0) {
        return JOB_ABSENT;
    }
    json_t *stored = load_json(path.text);
    if (stored == NULL) {
        explain(difference, "its %s is damaged or cannot be read", JOB_FILE_NAME);
        return JOB_OTHER;
    }
    const job_match match = compare_job(sink, stored, difference);
    json_decref(stored);
    return match;
}

static bool has_old_job_file(const char *folder) {
    json_t *stored = load_json(path_of("%s/%s", folder, JOB_FILE_NAME).text);
    const bool is_old = is_version_1(stored);
    json_decref(stored);
    return is_old;
}

osw_status refuse_other_job(const cli_sink *sink, const char *place, const osw_error *difference) {
    return FAIL(sink->task->job.console, OSW_FILE_ERROR,
                "%s belongs to another job: %s; give the same settings and inputs, choose another "
                "-o, or start afresh without --resume and --frames",
                place, difference->message);
}

osw_status refuse_busy(const cli_sink *sink, const char *place) {
    return FAIL(sink->task->job.console, OSW_FILE_ERROR,
                "%s: another run is writing there; wait for it, join it with --frames or --resume, "
                "or choose another -o",
                place);
}

osw_status enter_job(const cli_sink *sink, const cli_claim *claim, bool replaces) {
    osw_error difference;
    const job_match found =
        replaces ? JOB_OTHER : compare_job_file(sink, claim->folder, &difference);
    replaces |= found == JOB_SAME && has_old_job_file(claim->folder);
    if (replaces || found == JOB_ABSENT) {
        TRY(job_file_write(claim, sink->job, replaces, &sink->task->job.console->error));
    }
    /* Another run may have come first. */
    const job_match match = compare_job_file(sink, claim->folder, &difference);
    return match == JOB_OTHER ? refuse_other_job(sink, claim->folder, &difference) : OSW_OK;
}
