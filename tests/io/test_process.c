/* The child process, with the shell and its tools standing in for ffmpeg. */
#include "scratch.h"

#include "io/video/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static osw_process *start_script(const char *script, int pipes) {
    osw_command command = {0};
    osw_command_add(&command, "sh -c");
    osw_command_format(&command, "%s", script);
    osw_process *process = NULL;
    assert_int_equal(osw_process_start(&command, pipes, NULL, NULL, &process, NULL), OSW_OK);
    return process;
}

static void assert_line(osw_process *process, int pipe, const char *expected) {
    char line[64];
    assert_true(osw_process_read_line(process, pipe, line, sizeof line));
    assert_string_equal(line, expected);
}

static void a_missing_program_names_its_package(void **state) {
    (void)state;
    osw_command command = {0};
    osw_command_add(&command, "ffmpeg-that-is-absent -version");
    osw_error error;
    assert_int_equal(osw_process_run(&command, "a.mp4", &error), OSW_FILE_ERROR);
    assert_non_null(strstr(error.message, "install the package ffmpeg"));
}

static void a_long_log_blocks_nothing_and_its_tail_is_kept(void **state) {
    (void)state;
    osw_process *process = start_script("seq 100000 >&2; echo '[x @ 0x1] why' >&2; echo side >&3; "
                                        "echo out; exit 3",
                                        OSW_PIPE_OUTPUT | OSW_PIPE_SIDE);
    assert_line(process, OSW_PIPE_OUTPUT, "out");
    assert_line(process, OSW_PIPE_SIDE, "side");
    osw_error error;
    assert_int_equal(osw_process_finish(process, "a.mp4", &error), OSW_FILE_ERROR);
    assert_string_equal(error.message, "a.mp4: sh failed: 99999; 100000; why");
    osw_process_destroy(process);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void writing_to_a_dead_child_raises_no_signal(void **state) {
    (void)state;
    static const char bytes[4 << 20];
    osw_process *process = start_script("exit 0", OSW_PIPE_INPUT);
    assert_false(osw_process_write(process, bytes, sizeof bytes));
    osw_process_destroy(process);
}

static void the_child_has_its_own_group_and_default_signals(void **state) {
    (void)state;
    assert_true(signal(SIGTERM, SIG_IGN) != SIG_ERR);
    osw_process *process =
        start_script("echo $$; read line; kill -TERM $$", OSW_PIPE_INPUT | OSW_PIPE_OUTPUT);
    assert_true(signal(SIGTERM, SIG_DFL) != SIG_ERR);
    char line[32];
    assert_true(osw_process_read_line(process, OSW_PIPE_OUTPUT, line, sizeof line));
    const pid_t child = (pid_t)strtol(line, NULL, 10);
    assert_int_equal(getpgid(child), child);
    osw_error error;
    assert_int_equal(osw_process_finish(process, "a.mp4", &error), OSW_FILE_ERROR);
    assert_non_null(strstr(error.message, "signal 15"));
    osw_process_destroy(process);
}

static void *start_cat(void *unused) {
    (void)unused;
    return start_script("exec cat", OSW_PIPE_INPUT | OSW_PIPE_OUTPUT);
}

static void the_child_outlives_the_thread_that_started_it(void **state) {
    (void)state;
    pthread_t thread;
    void *process = NULL;
    assert_int_equal(pthread_create(&thread, NULL, start_cat, NULL), 0);
    assert_int_equal(pthread_join(thread, &process), 0);
    assert_true(osw_process_write(process, "alive\n", 6));
    assert_line(process, OSW_PIPE_OUTPUT, "alive");
    assert_int_equal(osw_process_finish(process, "a.mp4", NULL), OSW_OK);
    osw_process_destroy(process);
}

/* The orphan comes to this process, which can then see how it ended. */
static void the_child_dies_with_its_parent(void **state) {
    (void)state;
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    const pid_t parent = fork();
    if (parent == 0) {
        start_script("exec sleep 20", 0);
        raise(SIGKILL);
    }
    for (int i = 0; i < 2; i++) {
        int ending = 0;
        assert_true(wait(&ending) > 0);
        assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_program_names_its_package),
        cmocka_unit_test(a_long_log_blocks_nothing_and_its_tail_is_kept),
        cmocka_unit_test(writing_to_a_dead_child_raises_no_signal),
        cmocka_unit_test(the_child_has_its_own_group_and_default_signals),
        cmocka_unit_test(the_child_outlives_the_thread_that_started_it),
        cmocka_unit_test(the_child_dies_with_its_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
