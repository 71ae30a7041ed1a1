#include "cli/signals.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int stop_signal;

static void remember(int number) { stop_signal = number; }

bool asked_to_stop(void) { return stop_signal != 0; }

int32_t is_cancelled(void *unused) {
    (void)unused;
    return asked_to_stop();
}

static void wake(int number) { (void)number; }

/* A waiting call looks its descriptor up again when a signal restarts it. */
void abandon_stream(int descriptor, const pthread_t *threads, int count) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, descriptor);
        close(nothing);
    }
    sigaction(SIGURG, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < count; i++) {
        pthread_kill(threads[i], SIGURG);
    }
}

void catch_signals(void) {
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGXFSZ, &ignore, NULL);
    sigaction(SIGPIPE, &ignore, NULL);

    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction once = {.sa_handler = remember, .sa_flags = SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        struct sigaction inherited;
        /* nohup, for one, has us ignore a signal. */
        if (sigaction(stops[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
            sigaction(stops[i], &once, NULL);
        }
    }
}

osw_status check_stop(cli_console *console) {
    return stop_signal == 0 ? OSW_OK : FAIL(console, OSW_FILE_ERROR, "stopped by a signal");
}

void honour_stop(void) {
    if (stop_signal != 0) {
        fflush(stdout);
        raise(stop_signal);
    }
}
