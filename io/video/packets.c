/* ffprobe's list of packets, and what ffmpeg's log says about them. */
#include "io/video/clip.h"

#include <stdlib.h>
#include <string.h>

/* ffprobe works on one thread, and flushes each packet's line before it decodes that packet. */
osw_status osw_packets_start(const osw_clip *clip, osw_command *command, osw_process **process,
                             osw_error *error) {
    osw_command_add(command, "-hide_banner -v repeat+level+info -of compact -show_entries "
                             "packet=pts,flags -select_streams");
    osw_command_format(command, "%d", clip->stream);
    osw_command_add_input(command, clip->path);
    return osw_process_start(command, OSW_PIPE_OUTPUT | OSW_PIPE_LOG, NULL, NULL, process, error);
}

bool osw_packet_parse(const char *line, osw_packet *packet) {
    static const char lead[] = "packet|pts=";
    const char *flags = strstr(line, "|flags=");
    if (!osw_starts_with(line, lead) || flags == NULL) {
        return false;
    }
    flags += strlen("|flags=");
    char *end = NULL;
    const int64_t time = strtoll(line + strlen(lead), &end, 10);
    const bool timed = end[0] == '|' && time > INT64_MIN / 4 && time < INT64_MAX / 4;
    *packet = (osw_packet){.time = timed ? time : 0,
                           .timed = timed,
                           .key = flags[0] == 'K',
                           .hidden = flags[0] != '\0' && flags[1] == 'D'};
    return true;
}

bool osw_is_complaint(const char *line) {
    /* These come of cameras' private data, or of starting in the middle, and spoil no pixel. */
    static const char *const harmless[] = {"SEI", "APP fields", "mmco: unref short failure"};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        if (strstr(line, harmless[i]) != NULL) {
            return false;
        }
    }
    const char *text = osw_log_text(line);
    return strstr(line, "[error] ") != NULL || strstr(line, "[fatal] ") != NULL ||
           osw_starts_with(text, "concealing ") || osw_starts_with(text, "Packet corrupt") ||
           osw_starts_with(text, "EOI missing");
}

/* A bare stream's reader has its decoder's name. */
bool osw_is_from_container(const osw_clip *clip, const char *line) {
    return line[0] == '[' && osw_starts_with(line + 1, clip->container) &&
           strstr(line, "[h264 @") != line && strstr(line, "[hevc @") != line;
}
