/* omnisweep devices */
#include "cli/commands.h"

static osw_status find_default(const cli_settings *settings, osw_device_info *chosen,
                               cli_console *console) {
    osw_context *context = NULL;
    TRY(create_context(settings, "auto", &context, console));
    const osw_status status = osw_context_describe(context, chosen, &console->error);
    osw_context_destroy(context);
    return status;
}

osw_status run_devices(const cli_settings *settings, cli_console *console) {
    if (settings->operands.count > 0) {
        return MISUSE(console, "devices takes no input, but got %s", settings->operands.items[0]);
    }
    osw_device_info chosen = {.size = sizeof chosen};
    TRY(find_default(settings, &chosen, console));
    console->report = json_pack("{s:i, s:s, s:i, s:[]}", "version", 1, "default", chosen.name,
                                "threads", chosen.threads, "devices");
    const int32_t count = osw_device_count();
    for (int32_t i = 0; i < count; i++) {
        osw_device_info device = {.size = sizeof device};
        TRY(osw_device_describe(i, &device, &console->error));
        say(console, "%-14s %-11s %s", device.name, device.usable ? "usable" : "not usable",
            device.usable ? device.description : device.note);
        json_array_append_new(json_object_get(console->report, "devices"),
                              json_pack("{s:s, s:b, s:b, s:o, s:o}", "name", device.name, "usable",
                                        device.usable, "gpu", device.is_gpu, "description",
                                        json_text(device.description), "note",
                                        json_text(device.note)));
    }
    say(console, "The default is %s, with %d CPU thread%s.", chosen.name, chosen.threads,
        chosen.threads == 1 ? "" : "s");
    return OSW_OK;
}
