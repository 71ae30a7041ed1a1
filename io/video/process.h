/* Running ffmpeg and ffprobe: from the PATH, without a shell, through pipes.
 *
 * The child has its own process group, so that a terminal's Ctrl-C reaches only us, and it dies
 * when we do. One thread may use a process at a time, and it need not be the one that started it.
 */
#ifndef OSW_IO_VIDEO_PROCESS_H
#define OSW_IO_VIDEO_PROCESS_H

#include "io/files/paths.h"

/* The program's name and its arguments. Zeroed, it is empty. Running out of memory is reported by
 * osw_process_start. */
typedef struct osw_command {
    osw_paths words;
    bool failed;
} osw_command;

/* Adds words of our own, which spaces separate. */
void osw_command_add(osw_command *command, const char *words);

/* Adds one word, whatever it holds. */
void osw_command_format(osw_command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a path that cannot be taken for an option or a protocol. For an output, name the format with
 * -f, since some extensions make % a pattern. */
void osw_command_add_path(osw_command *command, const char *path);

/* Adds -i and a user's file, which may only be in a format that opens nothing further. */
void osw_command_add_input(osw_command *command, const char *path);

/* Pipes, as bits. Without its pipe, standard input or output is /dev/null. */
enum {
    OSW_PIPE_INPUT = 1,  /* the child's pipe:0 */
    OSW_PIPE_OUTPUT = 2, /* pipe:1 */
    OSW_PIPE_SIDE = 4,   /* pipe:3, a second output */
    OSW_PIPE_LOG = 8     /* standard error joins the output, in order, and has no tail */
};

/* Given each line of standard error, one call at a time, on any thread. */
typedef void osw_log_watcher(void *user, const char *line);

typedef struct osw_process osw_process;

/* Empties the command, whatever the result. `watcher` may be NULL. */
osw_status osw_process_start(osw_command *command, int pipes, osw_log_watcher *watcher, void *user,
                             osw_process **process, osw_error *error);

/* Kills the child if it still runs, and reaps it. */
void osw_process_destroy(osw_process *process);

/* False if the child has stopped reading: osw_process_finish then says why. Raises no SIGPIPE. */
bool osw_process_write(osw_process *process, const void *bytes, size_t count);

/* Reads the output. Returns fewer than `count` only at its end. */
size_t osw_process_read(osw_process *process, void *bytes, size_t count);

/* Reads a line of OSW_PIPE_OUTPUT or OSW_PIPE_SIDE, without its end, and cut to fit. False when
 * there is none left. It reads ahead, so do not mix it with osw_process_read on one pipe. */
bool osw_process_read_line(osw_process *process, int pipe, char *line, size_t size);

/* On return the watcher has seen every line that the child wrote before the call. */
void osw_process_catch_up(osw_process *process);

/* Closes the pipes and waits for the child. Unless it succeeded, this fails with OSW_FILE_ERROR and
 * "SUBJECT: ffmpeg failed: " and its last lines. */
osw_status osw_process_finish(osw_process *process, const char *subject, osw_error *error);

/* Runs a command that needs no pipes to its end. */
osw_status osw_process_run(osw_command *command, const char *subject, osw_error *error);

/* A line of ffmpeg's log without the tags in brackets that lead it. */
const char *osw_log_text(const char *line);

/* Reads from any descriptor until `count` bytes or its end, where errno is 0, or a failure. */
size_t osw_read_fully(int descriptor, void *bytes, size_t count);

#endif
