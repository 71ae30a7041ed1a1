#include "cli/commands.h"

#include "cli/signals.h"

#include <string.h>
#include <time.h>

bool reads_standard_input(const cli_settings *settings) {
    bool found = false;
    for (int32_t i = 0; i < settings->operands.count; i++) {
        found |= strcmp(settings->operands.items[i], "-") == 0;
    }
    return found;
}

osw_read_options read_options_for(const cli_settings *settings, cli_console *console) {
    return (osw_read_options){
        .size = sizeof(osw_read_options),
        .threads = settings->threads,
        .metres_per_unit = metres_per_unit(settings),
        .note = note,
        .user = console,
        .width = settings->image_size.width,
        .height = settings->image_size.height,
        .lens = settings->lens > 0 ? lens_names[settings->lens] : NULL,
        .lens_spacing = settings->lens_spacing,
        .offset_count = settings->offsets.count,
        .offsets = settings->offsets.values,
        .raw_format = raw_format_names[settings->raw_format],
        .raw_width = settings->raw_size.width,
        .raw_height = settings->raw_size.height,
        .raw_side_by_side = settings->side_by_side,
        .cancelled = is_cancelled,
        .skip_gaps = settings->skip_gaps,
        .max_skew = zero_as_none(settings->max_skew),
        .command = settings->command.items[0] != NULL ? settings->command.items : NULL};
}

osw_status create_context(const cli_settings *settings, const char *default_device,
                          osw_context **context, cli_console *console) {
    const osw_context_options options = {.size = sizeof options,
                                         .threads = settings->threads,
                                         .device = settings->device != NULL ? settings->device
                                                                            : default_device};
    const osw_status status = osw_context_create(&options, context, &console->error);
    console->misused = status == OSW_INVALID_ARGUMENT;
    return status;
}

double milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
