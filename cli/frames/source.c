#include "cli/frames/source.h"

cli_source source_of(const cli_task *task) {
    const cli_job *job = &task->job;
    const bool is_stream = job->format.kind == OSW_CAPTURE_RAW;
    const bool filters = !job->settings->temporal_off && job->format.frame_count != 1;
    cli_source source = {.capture = job->capture,
                         .count = is_stream ? OPEN_END : job->format.frame_count,
                         .is_stream = is_stream,
                         .filters = filters,
                         .look_back = filters ? OSW_TEMPORAL_FRAMES : job->format.frame_count != 1,
                         .threads = job->runner.device.threads};
    for (int32_t i = 0; i < task->camera_count; i++) {
        source.frame_bytes += (double)row_bytes(&task->first[i]) * task->first[i].height;
    }
    return source;
}

osw_status source_add_readers(cli_source *source, int32_t wanted, osw_error *error) {
    /* Cameras may share one file, whose decoding keeps only one thread busy. */
    const int32_t useful = (source->threads + 1) / 2;
    const int32_t readers = useful < wanted ? useful : wanted;
    source->readers = 1;
    for (int32_t i = 0; readers > 1 && i < readers && i < MOST_READERS; i++) {
        TRY(osw_capture_share(source->capture, (source->threads - 1) / readers + 1,
                              &source->shares[i], error));
        if (source->shares[i] == NULL) {
            break;
        }
        source->readers = i + 1;
    }
    return OSW_OK;
}

void source_release(cli_source *source) {
    for (int32_t i = 0; i < MOST_READERS; i++) {
        osw_capture_destroy(source->shares[i]);
        source->shares[i] = NULL;
    }
}

osw_status source_read(const cli_source *source, int32_t reader, int64_t index,
                       const osw_image *images, osw_frame *frame, osw_error *error) {
    *frame = (osw_frame){.size = sizeof *frame};
    osw_capture *capture =
        source->shares[reader] != NULL ? source->shares[reader] : source->capture;
    osw_error cause;
    const osw_status status = osw_capture_read_into(capture, index, images, frame, &cause);
    if (status != OSW_OK) {
        explain(error, "cannot read frame %lld: %s", (long long)index, cause.message);
    }
    return status;
}

osw_frame_label source_label(const cli_source *source, int64_t index) {
    osw_frame_label label = {.size = sizeof label};
    osw_capture_label(source->capture, index, &label, NULL);
    return label;
}
