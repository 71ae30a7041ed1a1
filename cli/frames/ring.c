#include "cli/frames/ring.h"

#include <math.h>
#include <unistd.h>

enum { SPARE_SLOTS = 2 }; /* one being computed, and one waiting */

/* Batch systems grant memory by the core. */
static const double bytes_per_thread = 0.5e9;
static const double share_of_machine = 0.25;

static double slot_bytes(const cli_source *source, const cli_sink *sink) {
    enum { ALL_RESULTS = 12, ONE_RESULT = 4 }; /* bytes of a pixel, about */
    const bool has_one = sink->results != 0 && (sink->results & (sink->results - 1)) == 0;
    const double pixels = (double)sink->task->width * sink->task->height;
    return source->frame_bytes + (has_one ? ONE_RESULT : ALL_RESULTS) * pixels;
}

/* Readers and writers together: at least one of each. */
static int32_t affordable_workers(const cli_source *source, const cli_sink *sink) {
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double bytes = fmin(bytes_per_thread * source->threads, share_of_machine * machine);
    const double useful = fmin(MOST_READERS + MOST_WRITERS, (double)source->count);
    return (int32_t)fmax(fmin(bytes / slot_bytes(source, sink) - SPARE_SLOTS, useful), 2);
}

osw_status create_ring(cli_source *source, cli_sink *sink, osw_sequence **sequence,
                       osw_error *error) {
    const int32_t workers = affordable_workers(source, sink);
    source_release(source);
    /* Where both sides want more, the writers get more: they have the more files. */
    TRY(source_add_readers(
        source, sink->writers > workers / 2 ? workers / 3 : workers - sink->writers, error));
    sink->writers = (int32_t)fmin(fmin(sink->writers, source->threads), workers - source->readers);
    const osw_sequence_options options = {.size = sizeof options,
                                          .results = sink->results,
                                          .slots = source->readers + sink->writers + SPARE_SLOTS,
                                          .temporal = source->filters ? 0 : OSW_OFF,
                                          .stitcher = sink->task->stitcher,
                                          .stereo = sink->task->stereo,
                                          .masks = sink->task->masks};
    return osw_sequence_create(&options, sequence, error);
}
