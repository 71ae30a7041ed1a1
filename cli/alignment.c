#include "cli/alignment.h"

#include <math.h>
#include <string.h>

static osw_status align_frames(cli_job *job, const osw_image *images, int32_t frames,
                               cli_alignment *alignment) {
    osw_rig_destroy(alignment->rig);
    alignment->found.size = sizeof alignment->found;
    return osw_align(job->context, osw_capture_rig(job->capture), images, frames, &alignment->rig,
                     &alignment->found, &job->console->error);
}

osw_status align_job(cli_job *job, osw_image *images, cli_alignment *alignment) {
    if (job->lacks_rig || job->settings->align_off) {
        return OSW_OK;
    }
    TRY(align_frames(job, images, 1, alignment));
    return OSW_OK;
}

const osw_rig *aligned_rig(const cli_job *job, const cli_alignment *alignment) {
    return alignment->rig != NULL ? alignment->rig : osw_capture_rig(job->capture);
}

static json_t *json_degrees(double angle) {
    return isnan(angle) ? json_null() : json_real(round(angle * 1e4) / 1e4);
}

json_t *report_alignment(const cli_job *job, const cli_alignment *alignment) {
    const osw_alignment *found = &alignment->found;
    if (found->size == 0) {
        return json_object();
    }
    json_t *turns = json_array();
    json_t *left_out = json_array();
    const int32_t count = osw_rig_camera_count(osw_capture_rig(job->capture));
    for (int32_t i = 0; i < count; i++) {
        json_array_append_new(turns, json_degrees(found->turns[i]));
        if ((found->left_out >> i & 1) != 0) {
            json_array_append_new(left_out, json_integer(i));
        }
    }
    return json_pack("{s:{s:s, s:o, s:i, s:o, s:o, s:o, s:f, s:o}}", "alignment", //
                     "outcome", osw_alignment_outcome_name(found->outcome),       //
                     "message", json_text(found->message),                        //
                     "matches", found->matches,                                   //
                     "error_before", json_degrees(found->error_before),           //
                     "error_after", json_degrees(found->error_after),             //
                     "turns", turns,                                              //
                     "shift", round(found->shift * 1e3) / 1e3,                    //
                     "left_out", left_out);
}

void summarise_alignment(const cli_job *job, const cli_alignment *alignment) {
    const char *message = alignment->found.message;
    if (alignment->found.size != 0) {
        say(job->console, "  %.*s", (int)strlen(message) - 1, message);
    }
}
