#include "cli/alignment.h"

#include <math.h>
#include <string.h>

/* It is then a note, which is seen even where standard output carries frames or JSON. */
static bool is_warning(const osw_alignment *found) {
    return found->outcome == OSW_ALIGNMENT_MISFIT || found->outcome == OSW_ALIGNMENT_RECTIFIED;
}

static osw_status align_frames(const cli_job *job, const osw_image *images, const uint32_t *late,
                               int32_t frames, cli_alignment *alignment) {
    const osw_rig *rig = osw_capture_rig(job->capture);
    const int32_t count = osw_rig_camera_count(rig);
    osw_image timely[2 * MOST_INPUTS];
    for (int32_t i = 0; i < frames * count; i++) {
        timely[i] = (late[i / count] >> i % count & 1) != 0 ? (osw_image){0} : images[i];
    }
    alignment->found.size = sizeof alignment->found;
    return (frames == 1 ? osw_align : osw_align_confirm)(job->context, rig, timely, frames,
                                                         &alignment->rig, &alignment->found,
                                                         &job->console->error);
}

/* Reads the key frame and the one halfway from it to the end into `images`, and aligns by both. If
 * that frame cannot be read, `alignment` stands: the range that has it will say why. */
static osw_status align_by_two(const cli_job *job, const osw_image *shapes, osw_image *images,
                               cli_alignment *alignment) {
    const int32_t count = osw_rig_camera_count(osw_capture_rig(job->capture));
    const int64_t key = job->format.key_frame;
    const int64_t indices[2] = {key, key + (job->format.frame_count - key) / 2};
    uint32_t late[2];
    for (int32_t i = 0; i < 2 * count; i++) {
        const osw_image *shape = &shapes[i % count];
        TRY(osw_image_create(shape->width, shape->height, shape->channels, shape->type, &images[i],
                             &job->console->error));
    }
    for (int32_t i = 0; i < 2; i++) {
        osw_frame frame = {.size = sizeof frame};
        if (osw_capture_read_into(job->capture, indices[i], images + i * count, &frame, NULL) !=
            OSW_OK) {
            return OSW_OK;
        }
        late[i] = frame.late;
    }
    return align_frames(job, images, late, 2, alignment);
}

static osw_status consult_another_frame(cli_job *job, osw_image *first, cli_alignment *alignment) {
    osw_image images[2 * MOST_INPUTS] = {{0}};
    const osw_status status = align_by_two(job, first, images, alignment);
    for (int32_t i = 0; i < 2 * MOST_INPUTS; i++) {
        osw_image_free(&images[i]);
    }
    TRY(status);
    osw_frame frame;
    TRY(job_read_frame(job, job->format.key_frame, &frame));
    memcpy(first, frame.images, (size_t)frame.image_count * sizeof *first);
    return OSW_OK;
}

osw_status align_job(cli_job *job, osw_image *images, uint32_t late, cli_alignment *alignment) {
    release_alignment(alignment);
    if (job->lacks_rig || job->settings->align_off) {
        return OSW_OK;
    }
    TRY(align_frames(job, images, &late, 1, alignment));
    const osw_alignment *found = &alignment->found;
    if (found->is_tentative && job->format.frame_count > job->format.key_frame + 1) {
        TRY(consult_another_frame(job, images, alignment));
    }
    if (is_warning(found)) {
        note(job->console, found->message);
    }
    return OSW_OK;
}

void release_alignment(cli_alignment *alignment) {
    osw_rig_destroy(alignment->rig);
    *alignment = (cli_alignment){0};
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
    if (alignment->found.size != 0 && !is_warning(&alignment->found)) {
        say(job->console, "  %.*s", (int)strlen(message) - 1, message);
    }
}
