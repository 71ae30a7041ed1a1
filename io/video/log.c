#include "io/video/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *osw_log_text(const char *line) {
    while (line[0] == '[' && strstr(line, "] ") != NULL) {
        line = strstr(line, "] ") + 2;
    }
    return line + strspn(line, " ");
}

static void end_line(osw_log *log) {
    log->line[log->line_length] = '\0';
    log->line_length = 0;
    const char *text = osw_log_text(log->line);
    if (text[0] != '\0' && log->watcher != NULL) {
        log->watcher(log->user, log->line);
    }
    if (text[0] != '\0' && strcmp(text, log->tail[OSW_LOG_TAIL_LINES - 1]) != 0) {
        memmove(log->tail[0], log->tail[1], sizeof log->tail - OSW_LOG_LINE_SIZE);
        memcpy(log->tail[OSW_LOG_TAIL_LINES - 1], text, strlen(text) + 1);
    }
}

bool osw_log_drain(osw_log *log, int descriptor) {
    pthread_mutex_lock(&log->lock);
    char bytes[1024];
    ssize_t count = 0;
    while ((count = read(descriptor, bytes, sizeof bytes)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] == '\n' || bytes[i] == '\r') {
                end_line(log);
            } else if (log->line_length + 1 < OSW_LOG_LINE_SIZE) {
                log->line[log->line_length++] = (unsigned char)bytes[i] < ' ' ? ' ' : bytes[i];
            }
        }
    }
    const bool open = count < 0 && (errno == EAGAIN || errno == EINTR);
    if (!open) {
        end_line(log);
    }
    pthread_mutex_unlock(&log->lock);
    return open;
}

void osw_log_describe(const osw_log *log, char *text, size_t size) {
    size_t used = 0;
    for (int i = 0; i < OSW_LOG_TAIL_LINES && used < size; i++) {
        if (log->tail[i][0] != '\0') {
            used += (size_t)snprintf(text + used, size - used, "%s%s", used > 0 ? "; " : "",
                                     log->tail[i]);
        }
    }
}
