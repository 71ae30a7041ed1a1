/* A child's standard error: its lines for a watcher, and the last of them for a message. */
#ifndef OSW_IO_VIDEO_LOG_H
#define OSW_IO_VIDEO_LOG_H

#include "io/video/process.h"

#include <pthread.h>

enum { OSW_LOG_LINE_SIZE = 240, OSW_LOG_TAIL_LINES = 3 };

typedef struct osw_log {
    pthread_mutex_t lock;
    osw_log_watcher *watcher;
    void *user;
    char line[OSW_LOG_LINE_SIZE];
    size_t line_length;
    char tail[OSW_LOG_TAIL_LINES][OSW_LOG_LINE_SIZE];
} osw_log;

/* Takes what is in a pipe that does not block. False at its end. Any thread may call it. */
bool osw_log_drain(osw_log *log, int descriptor);

/* Replaces the text with the last lines, if there are any. */
void osw_log_describe(const osw_log *log, char *text, size_t size);

#endif
