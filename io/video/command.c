/* Command lines in which users' paths stay paths. */
#include "io/video/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void osw_command_format(osw_command *command, const char *format, ...) {
    char *word = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&word, format, arguments);
    va_end(arguments);
    if (length < 0) {
        command->failed = true;
        return;
    }
    command->failed |= osw_paths_add(&command->words, word, NULL) != OSW_OK;
    free(word);
}

void osw_command_add(osw_command *command, const char *words) {
    for (words += strspn(words, " "); *words != '\0'; words += strspn(words, " ")) {
        const size_t length = strcspn(words, " ");
        osw_command_format(command, "%.*s", (int)length, words);
        words += length;
    }
}

void osw_command_add_path(osw_command *command, const char *path) {
    osw_command_format(command, "file:%s", path);
}

/* No playlists, lists of files or patterns. MOV's references to other files are off by default. */
void osw_command_add_input(osw_command *command, const char *path) {
    osw_command_add(command, "-protocol_whitelist file -format_whitelist "
                             "mov,matroska,avi,mpegts,mpeg,mxf,nut,flv,asf,ogg,ivf,yuv4mpegpipe,"
                             "h264,hevc -i");
    osw_command_add_path(command, path);
}
