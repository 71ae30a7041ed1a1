/* How many frames are in flight at once. */
#ifndef OSW_CLI_FRAMES_RING_H
#define OSW_CLI_FRAMES_RING_H

#include "cli/frames/sink.h"

/* Sets the source's readers and the sink's writers by the threads and the memory, and makes a
 * sequence with a frame for each. */
osw_status create_ring(cli_source *source, cli_sink *sink, osw_sequence **sequence,
                       osw_error *error);

#endif
