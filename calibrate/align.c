/* The public call for aligning a rig before a job. */
#include "base/error.h"
#include "base/image.h"
#include "calibrate/copy_rig.h"
#include "calibrate/correction.h"
#include "calibrate/diagnosis.h"
#include "calibrate/footage.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert(OSW_MAX_ALIGNED_CAMERAS == OSW_CAMERAS, "a turn for each camera");

/* Most rigs are sound, and a glance at small pictures shows that. A pair needs finer ones, since a
 * part of one of its rows matters. */
static const osw_effort GLANCE = {320, 300, 240, 30, 80, 2, 12, false};
static const osw_effort GLANCE_AT_PAIR = {640, 300, 80, 80, 80, 1, 12, false};
static const osw_effort CLOSE_LOOK = {2048, 2000, 6000, 200, 1000, 5, 24, false};

const char *osw_alignment_outcome_name(osw_alignment_outcome outcome) {
    static const char *const names[] = {"unchecked", "fits", "aligned", "rectified", "misfit"};
    return (uint32_t)outcome < sizeof names / sizeof *names ? names[outcome] : "unknown";
}

static osw_status examine(osw_arena *arena, const osw_rig *rig, osw_footage footage,
                          osw_correction *correction, osw_camera_set *left_out) {
    const osw_eye pair[2] = {{.pose = rig->cameras[0].camera.pose},
                             {.pose = rig->cameras[1].camera.pose}};
    const osw_effort *glance = osw_is_side_by_side(pair, rig->count) ? &GLANCE_AT_PAIR : &GLANCE;
    osw_evidence evidence;
    OSW_TRY(osw_match_footage(arena, rig, footage, glance, &evidence, left_out));
    OSW_TRY(osw_screen(arena, &evidence, correction));
    if (correction->outcome == OSW_ALIGNMENT_FITS) {
        return OSW_OK;
    }
    OSW_TRY(osw_match_footage(arena, rig, footage, &CLOSE_LOOK, &evidence, left_out));
    return osw_correct(arena, &evidence, correction);
}

static osw_status measure(osw_arena *arena, const osw_correction *correction,
                          osw_alignment *alignment) {
    const osw_evidence *evidence = &correction->evidence;
    double *room = osw_arena_host(arena, (size_t)evidence->count + 1, sizeof *room);
    OSW_TRY(arena->status);
    osw_median_error(evidence, evidence->eyes, NULL, room, &alignment->error_before);
    osw_median_error(evidence, correction->eyes, NULL, room, &alignment->error_after);
    for (int32_t i = 0; i < evidence->count; i++) {
        alignment->matches += evidence->observations[i].count == 0;
    }
    for (int32_t i = 0; i < evidence->cameras; i++) {
        alignment->turns[i] = correction->turns[i] / OSW_DEGREE;
    }
    alignment->rows = correction->rows;
    alignment->outcome = correction->outcome;
    alignment->left_out |= correction->strays;
    return OSW_OK;
}

__attribute__((format(printf, 2, 3))) static void add_words(osw_alignment *alignment,
                                                            const char *format, ...) {
    const size_t used = strlen(alignment->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(alignment->message + used, sizeof alignment->message - used, format, arguments);
    va_end(arguments);
}

static void describe_changes(const osw_rig *rig, osw_alignment *alignment) {
    int32_t count = 0;
    int32_t most = 0;
    for (int32_t i = 0; i < rig->count; i++) {
        count += alignment->turns[i] > 0;
        most = alignment->turns[i] > alignment->turns[most] ? i : most;
    }
    if (count == 0) {
        add_words(alignment, "Camera %s's principal point was moved by %.2f rows",
                  osw_name_of(rig, 1), alignment->rows);
    } else if (count == 1) {
        add_words(alignment, "Camera %s was turned by %.2f degrees", osw_name_of(rig, most),
                  alignment->turns[most]);
    } else {
        add_words(alignment, "%d cameras were turned, by up to %.2f degrees for camera %s", count,
                  alignment->turns[most], osw_name_of(rig, most));
    }
    add_words(alignment, ", which brings the matches' error from %.2g to %.2g degrees",
              alignment->error_before, alignment->error_after);
}

static void describe(const osw_rig *rig, osw_alignment *alignment) {
    switch (alignment->outcome) {
    case OSW_ALIGNMENT_UNCHECKED:
        add_words(alignment, "The pictures hold too few matches to check the calibration");
        break;
    case OSW_ALIGNMENT_FITS:
        add_words(alignment, "The calibration fits the pictures");
        break;
    case OSW_ALIGNMENT_ALIGNED:
        describe_changes(rig, alignment);
        break;
    case OSW_ALIGNMENT_RECTIFIED:
        add_words(alignment, "The images are rectified already, so the calibration's rectified "
                             "cameras are used in place of its raw ones");
        break;
    case OSW_ALIGNMENT_MISFIT:
        add_words(alignment, "The calibration does not fit the pictures, and turning the cameras "
                             "would not mend that: run omnisweep check");
        break;
    }
    if (alignment->left_out != 0 && alignment->outcome != OSW_ALIGNMENT_MISFIT) {
        const bool several = (alignment->left_out & (alignment->left_out - 1)) != 0;
        add_words(alignment, "; camera %s%s not fit the rest: run omnisweep check",
                  osw_name_of(rig, __builtin_ctz(alignment->left_out)),
                  several ? " and others do" : " does");
    }
    add_words(alignment, ".");
}

static osw_status align(osw_arena *arena, const osw_rig *rig, osw_footage footage,
                        osw_rig **aligned, osw_alignment *alignment) {
    osw_correction correction;
    OSW_TRY(examine(arena, rig, footage, &correction, &alignment->left_out));
    OSW_TRY(measure(arena, &correction, alignment));
    return correction.outcome == OSW_ALIGNMENT_ALIGNED
               ? osw_copy_rig(rig, correction.eyes, aligned, arena->error)
               : OSW_OK;
}

/* Replaces the images that are in device memory by copies in the arena. */
static osw_status fetch(osw_context *context, osw_arena *arena, const osw_rig *rig,
                        osw_footage *footage) {
    const size_t count = (size_t)footage->frames * rig->count;
    osw_image *images = osw_arena_host(arena, count, sizeof *images);
    OSW_TRY(arena->status);
    for (size_t i = 0; i < count; i++) {
        const osw_image *given = &footage->images[i];
        images[i] = *given;
        if (given->memory == OSW_DEVICE) {
            OSW_TRY(osw_image_layout(given->width, given->height, given->channels, given->type,
                                     &images[i], arena->error));
            images[i].data = osw_arena_host(arena, given->height, images[i].stride);
            OSW_TRY(arena->status);
            OSW_TRY(osw_context_copy_image(context, given, &images[i], NULL, arena->error));
        }
    }
    footage->images = images;
    return OSW_OK;
}

/* A GPU would take longer to set up for these small pictures than the CPU takes to examine them. */
static osw_status align_on_cpu(osw_context *context, const osw_rig *rig, osw_footage footage,
                               osw_rig **aligned, osw_alignment *alignment, osw_error *error) {
    osw_context *cpu = NULL;
    if (osw_context_is_gpu(context)) {
        const osw_context_options options = {.size = sizeof options,
                                             .threads = osw_pool_threads(osw_context_pool(context)),
                                             .device = "cpu"};
        OSW_TRY(osw_context_create(&options, &cpu, error));
    }
    osw_arena arena = {.context = cpu != NULL ? cpu : context, .error = error};
    osw_status status = fetch(context, &arena, rig, &footage);
    if (status == OSW_OK) {
        status = align(&arena, rig, footage, aligned, alignment);
    }
    osw_arena_release(&arena);
    osw_context_destroy(cpu);
    return status;
}

osw_status osw_align(osw_context *context, const osw_rig *rig, const osw_image *images,
                     int32_t frame_count, osw_rig **aligned, osw_alignment *alignment,
                     osw_error *error) {
    if (aligned != NULL) {
        *aligned = NULL;
    }
    if (context == NULL || rig == NULL || images == NULL || frame_count < 1 || aligned == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "osw_align needs a context, a rig, a frame, and a place for the new rig");
    }
    osw_alignment found = {.size = sizeof found, .error_before = NAN, .error_after = NAN};
    if (osw_check_matchable(context, rig, NULL) == OSW_OK) {
        OSW_TRY(
            align_on_cpu(context, rig, (osw_footage){images, frame_count}, aligned, &found, error));
    }
    describe(rig, &found);
    const osw_status status = alignment != NULL ? osw_write_struct(alignment, &found, sizeof found,
                                                                   "osw_alignment", error)
                                                : OSW_OK;
    if (status != OSW_OK) {
        osw_rig_destroy(*aligned);
        *aligned = NULL;
    }
    return status;
}
