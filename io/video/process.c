/* Each child has a thread of its own, the keeper, which starts it and drains its standard error.
 * Linux kills a child when the thread that started it ends, so no caller's thread would do. */
#include "io/video/process.h"

#include "base/memory.h"
#include "io/video/log.h"
#include "io/video/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INPUT, OUTPUT, LOG, SIDE };
enum { PIPE_BYTES = 1 << 20, STACK_BYTES = 1 << 20 };

typedef struct lookahead {
    char bytes[1024];
    size_t start;
    size_t end;
} lookahead;

struct osw_process {
    char path[OSW_PATH_SIZE];
    char *const *words;
    int ours[OSW_CHILD_DESCRIPTORS];
    int theirs[OSW_CHILD_DESCRIPTORS];
    lookahead ahead[2];
    pthread_t keeper;
    bool kept; /* the keeper has yet to be joined */
    sem_t started;
    pid_t child;
    int cause; /* the errno of a failed start */
    int ending;
    osw_log log;
};

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

void osw_process_catch_up(osw_process *process) {
    osw_log_drain(&process->log, process->ours[LOG]);
}

static void *keep(void *argument) {
    osw_process *process = argument;
    const pid_t child = process->child = osw_spawn(process->path, process->words, process->theirs);
    process->cause = errno;
    sem_post(&process->started);
    if (child > 0) {
        while (osw_log_drain(&process->log, process->ours[LOG])) {
            poll(&(struct pollfd){.fd = process->ours[LOG], .events = POLLIN}, 1, -1);
        }
        /* Left unreaped, its number cannot go to another process before the last kill. */
        waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    }
    return NULL;
}

/* Out of the way of the child's own numbers, which are free in a host that has closed them. */
static int lifted(int descriptor) {
    if (descriptor < 0 || descriptor >= OSW_CHILD_DESCRIPTORS) {
        return descriptor;
    }
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, OSW_CHILD_DESCRIPTORS);
    close(descriptor);
    return copy;
}

static bool connect_pipe(osw_process *process, int number, bool wanted) {
    if (!wanted) {
        process->theirs[number] = lifted(open("/dev/null", O_RDWR | O_CLOEXEC));
        return process->theirs[number] >= 0;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    process->ours[number] = lifted(ends[number == INPUT]);
    process->theirs[number] = lifted(ends[number != INPUT]);
    if (number == INPUT || number == OUTPUT) {
        fcntl(process->ours[number], F_SETPIPE_SZ, PIPE_BYTES); /* a refusal costs only speed */
    }
    return process->ours[number] >= 0 && process->theirs[number] >= 0;
}

/* A stack of the usual size may be given a huge page. The small one is refused in a host with much
 * thread-local data. */
static int start_keeper(osw_process *process) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&process->keeper, &small, keep, process);
    cause = cause == EINVAL ? pthread_create(&process->keeper, NULL, keep, process) : cause;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&small);
    return cause;
}

/* Returns an errno. */
static int launch(osw_process *process, int pipes) {
    if (!connect_pipe(process, INPUT, pipes & OSW_PIPE_INPUT) ||
        !connect_pipe(process, OUTPUT, pipes & OSW_PIPE_OUTPUT) ||
        !connect_pipe(process, SIDE, pipes & OSW_PIPE_SIDE) || !connect_pipe(process, LOG, true) ||
        fcntl(process->ours[LOG], F_SETFL, O_NONBLOCK) != 0 ||
        ((pipes & OSW_PIPE_LOG) != 0 &&
         dup3(process->theirs[OUTPUT], process->theirs[LOG], O_CLOEXEC) < 0)) {
        return errno;
    }
    const int cause = start_keeper(process);
    if (cause != 0) {
        return cause;
    }
    process->kept = true;
    while (sem_wait(&process->started) != 0) {
    }
    return process->child > 0 ? 0 : process->cause;
}

static osw_status start(osw_process *process, osw_command *command, int pipes, osw_error *error) {
    /* An empty word makes room for the NULL that ends the list. */
    osw_paths *words = &command->words;
    if (command->failed || osw_paths_add(words, "", NULL) != OSW_OK) {
        return OSW_NO_MEMORY(error);
    }
    OSW_TRY(osw_find_program(words->items[0], process->path, error));
    char *last = words->items[words->count - 1];
    words->items[words->count - 1] = NULL;
    process->words = words->items;
    const int cause = launch(process, pipes);
    words->items[words->count - 1] = last;
    for (int i = 0; i < OSW_CHILD_DESCRIPTORS; i++) {
        close_descriptor(&process->theirs[i]);
    }
    const bool exhausted = cause == ENOMEM || cause == EAGAIN;
    return cause == 0 ? OSW_OK
                      : OSW_FAIL(error, exhausted ? OSW_OUT_OF_MEMORY : OSW_FILE_ERROR,
                                 "%s: cannot start: %s; check the limits on processes and files",
                                 process->path, strerror(cause));
}

osw_status osw_process_start(osw_command *command, int pipes, osw_log_watcher *watcher, void *user,
                             osw_process **process, osw_error *error) {
    osw_process *made = osw_allocate(1, sizeof *made);
    if (made != NULL) {
        *made = (osw_process){.ours = {-1, -1, -1, -1},
                              .theirs = {-1, -1, -1, -1},
                              .log = {.watcher = watcher, .user = user}};
        pthread_mutex_init(&made->log.lock, NULL);
        sem_init(&made->started, 0, 0);
    }
    const osw_status status =
        made != NULL ? start(made, command, pipes, error) : OSW_NO_MEMORY(error);
    osw_paths_free(&command->words);
    command->failed = false;
    if (status != OSW_OK) {
        osw_process_destroy(made);
    }
    *process = status == OSW_OK ? made : NULL;
    return status;
}

/* A host that ignores SIGCHLD leaves no status to collect, which then reads as success. */
static void reap(osw_process *process) {
    close_descriptor(&process->ours[INPUT]);
    close_descriptor(&process->ours[OUTPUT]);
    close_descriptor(&process->ours[SIDE]);
    if (process->kept) {
        pthread_join(process->keeper, NULL);
    }
    while (process->child > 0 && waitpid(process->child, &process->ending, 0) < 0 &&
           errno == EINTR) {
    }
    process->kept = false;
    process->child = 0;
}

void osw_process_destroy(osw_process *process) {
    if (process == NULL) {
        return;
    }
    if (process->child > 0) {
        kill(-process->child, SIGKILL);
    }
    reap(process);
    close_descriptor(&process->ours[LOG]);
    pthread_mutex_destroy(&process->log.lock);
    sem_destroy(&process->started);
    osw_free(process);
}

osw_status osw_process_finish(osw_process *process, const char *subject, osw_error *error) {
    reap(process);
    const char *name = osw_path_name(process->path);
    if (WIFSIGNALED(process->ending)) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: %s failed: signal %d ended it", subject, name,
                        WTERMSIG(process->ending));
    }
    if (process->ending == 0) {
        return OSW_OK;
    }
    char said[sizeof(osw_error)];
    (void)snprintf(said, sizeof said, "its status is %d", WEXITSTATUS(process->ending));
    osw_log_describe(&process->log, said, sizeof said);
    return OSW_FAIL(error, OSW_FILE_ERROR, "%s: %s failed: %s", subject, name, said);
}

osw_status osw_process_run(osw_command *command, const char *subject, osw_error *error) {
    osw_process *process = NULL;
    OSW_TRY(osw_process_start(command, 0, NULL, NULL, &process, error));
    const osw_status status = osw_process_finish(process, subject, error);
    osw_process_destroy(process);
    return status;
}

/* The signal is held back in this thread, and taken away if the write raised it. */
bool osw_process_write(osw_process *process, const void *bytes, size_t count) {
    sigset_t broken;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    sigpending(&pending);
    size_t done = 0;
    while (done < count) {
        const ssize_t step = write(process->ours[INPUT], (const char *)bytes + done, count - done);
        if (step < 0 && errno != EINTR) {
            break;
        }
        done += step > 0 ? (size_t)step : 0;
    }
    if (done < count && !sigismember(&pending, SIGPIPE)) {
        while (sigtimedwait(&broken, NULL, &(struct timespec){0}) < 0 && errno == EINTR) {
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done == count;
}

size_t osw_read_fully(int descriptor, void *bytes, size_t count) {
    size_t done = 0;
    while (done < count) {
        errno = 0;
        const ssize_t step = read(descriptor, (char *)bytes + done, count - done);
        if (step > 0) {
            done += (size_t)step;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            break;
        }
    }
    return done;
}

size_t osw_process_read(osw_process *process, void *bytes, size_t count) {
    return osw_read_fully(process->ours[OUTPUT], bytes, count);
}

bool osw_process_read_line(osw_process *process, int pipe, char *line, size_t size) {
    const int descriptor = process->ours[pipe == OSW_PIPE_SIDE ? SIDE : OUTPUT];
    lookahead *ahead = &process->ahead[pipe == OSW_PIPE_SIDE];
    size_t length = 0;
    for (;;) {
        line[length] = '\0';
        if (ahead->start == ahead->end) {
            const ssize_t count = read(descriptor, ahead->bytes, sizeof ahead->bytes);
            if (count < 0 && errno == EINTR) {
                continue;
            }
            if (count <= 0) {
                return length > 0;
            }
            ahead->start = 0;
            ahead->end = (size_t)count;
        }
        const char letter = ahead->bytes[ahead->start++];
        if (letter == '\n') {
            return true;
        }
        if (length + 1 < size) {
            line[length++] = letter;
        }
    }
}
