#include "io/video/spawn.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* An empty entry would mean the working folder, which may be someone else's capture. */
osw_status osw_find_program(const char *name, char path[OSW_PATH_SIZE], osw_error *error) {
    const char *folders = getenv("PATH");
    folders = folders != NULL ? folders : "/usr/local/bin:/usr/bin:/bin";
    for (folders += strspn(folders, ":"); *folders != '\0'; folders += strspn(folders, ":")) {
        const size_t length = strcspn(folders, ":");
        if (snprintf(path, OSW_PATH_SIZE, "%.*s/%s", (int)length, folders, name) < OSW_PATH_SIZE &&
            osw_is_file(path) && access(path, X_OK) == 0) {
            return OSW_OK;
        }
        folders += length;
    }
    return OSW_FAIL(error, OSW_FILE_ERROR,
                    "video needs the program %s, which is not on the PATH; install the package "
                    "ffmpeg (on Debian and Ubuntu: sudo apt-get install ffmpeg)",
                    name);
}

/* This shares the parent's memory, so it makes only system calls. */
__attribute__((noreturn, noinline, no_sanitize("address", "thread"))) static void
become(const char *path, char *const *words, const int *descriptors, pid_t parent) {
    static const char complaint[] = "the program cannot be run; install it again\n";
    const struct sigaction standard = {.sa_handler = SIG_DFL};
    const struct sigaction ignored = {.sa_handler = SIG_IGN};
    bool ready = setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
    for (int number = 1; number < NSIG; number++) {
        /* Ignoring discards a Ctrl-C that came while we were still in the parent's group. */
        sigaction(number, &ignored, NULL);
        sigaction(number, &standard, NULL);
    }
    for (int i = 0; i < OSW_CHILD_DESCRIPTORS; i++) {
        ready = ready && dup2(descriptors[i], i) == i;
    }
#ifdef SYS_close_range
    syscall(SYS_close_range, OSW_CHILD_DESCRIPTORS, ~0U, 0);
#endif
    sigset_t none;
    sigemptyset(&none);
    if (ready && sigprocmask(SIG_SETMASK, &none, NULL) == 0) {
        execv(path, words);
    }
    _exit(write(STDERR_FILENO, complaint, sizeof complaint - 1) > 0 ? 127 : 126);
}

/* posix_spawn cannot tie the child's life to ours, and fork copies a large process's page tables.
 */
pid_t osw_spawn(const char *path, char *const *words,
                const int descriptors[OSW_CHILD_DESCRIPTORS]) {
    const pid_t parent = getpid();
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        become(path, words, descriptors, parent); /* NOLINT(clang-analyzer-unix.Vfork) */
    }
    return child;
}
