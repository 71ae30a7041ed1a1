/* cmocka's assertions work on the main thread only, so other threads count what goes wrong. */
#include "base/clock.h"
#include "base/pool.h"
#include "support/check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_ITEMS 97
#define MAX_WORKERS 8
#define PATIENCE_SECONDS 30

static osw_pool *create_pool(int32_t threads) {
    osw_error error;
    osw_pool *pool = NULL;
    assert_succeeds(osw_pool_create(threads, &pool, &error), &error);
    assert_int_equal(osw_pool_threads(pool), threads);
    return pool;
}

typedef struct tally {
    osw_pool *pool;
    size_t scratch_bytes;
    int calls[MAX_ITEMS];
    atomic_bool busy[MAX_WORKERS];
    atomic_int faults;
} tally;

static void count_call(void *argument, int32_t item, int32_t worker) {
    tally *job = argument;
    if (worker >= osw_pool_threads(job->pool) || atomic_exchange(&job->busy[worker], true)) {
        job->faults++;
        return;
    }
    job->calls[item]++;
    if (job->scratch_bytes > 0) {
        unsigned char *scratch = osw_pool_scratch(job->pool, worker);
        memset(scratch, item, job->scratch_bytes);
        job->faults += (uintptr_t)scratch % 64 != 0 || scratch[0] != item ||
                       memcmp(scratch, scratch + 1, job->scratch_bytes - 1) != 0;
    }
    job->busy[worker] = false;
}

static int faults_of_job(osw_pool *pool, int32_t items, size_t scratch_bytes) {
    tally job = {.pool = pool, .scratch_bytes = scratch_bytes};
    job.faults = osw_pool_reserve_scratch(pool, scratch_bytes, NULL) != OSW_OK;
    osw_pool_run(pool, items, count_call, &job);
    for (int32_t item = 0; item < MAX_ITEMS; item++) {
        job.faults += job.calls[item] != (item < items);
    }
    return job.faults;
}

static void every_item_runs_once_in_each_of_many_jobs(void **state) {
    (void)state;
    const int32_t thread_counts[] = {1, 2, MAX_WORKERS};
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        osw_pool *pool = create_pool(thread_counts[i]);
        for (int32_t job = 0; job < 5000; job++) {
            assert_int_equal(faults_of_job(pool, job % MAX_ITEMS, 0), 0);
        }
        osw_pool_destroy(pool);
    }
}

typedef struct meeting {
    int expected;
    atomic_int arrived;
    atomic_int gave_up;
} meeting;

static void wait_for_the_others(void *argument, int32_t item, int32_t worker) {
    (void)item;
    meeting *place = argument;
    const double deadline = osw_seconds() + PATIENCE_SECONDS;
    place->arrived++;
    while (place->arrived < place->expected && osw_seconds() < deadline) {
        usleep(100);
    }
    place->gave_up += place->arrived < place->expected;
    if (worker != 0) {
        usleep(5000); /* long enough for the caller to fall asleep too */
    }
}

static bool all_threads_run_at_once(osw_pool *pool) {
    meeting place = {.expected = osw_pool_threads(pool)};
    osw_pool_run(pool, place.expected, wait_for_the_others, &place);
    return place.arrived == place.expected && place.gave_up == 0;
}

static double process_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static void idle_workers_sleep_and_wake_again(void **state) {
    (void)state;
    osw_pool *pool = create_pool(2);
    assert_true(all_threads_run_at_once(pool));
    const double before = process_seconds();
    usleep(300000);
    assert_true(process_seconds() - before < 0.05);
    assert_true(all_threads_run_at_once(pool));
    osw_pool_destroy(pool);
}

typedef struct caller {
    osw_pool *pool;
    pthread_t thread;
    int faults;
} caller;

static void *run_jobs_with_growing_scratch(void *argument) {
    caller *self = argument;
    for (size_t job = 0; job < 400; job++) {
        self->faults += faults_of_job(self->pool, 20, 1 + 37 * job);
    }
    return NULL;
}

static void threads_share_a_pool_while_its_scratch_grows(void **state) {
    (void)state;
    osw_pool *pool = create_pool(3);
    caller callers[4];
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        callers[i] = (caller){.pool = pool};
        assert_int_equal(
            pthread_create(&callers[i].thread, NULL, run_jobs_with_growing_scratch, &callers[i]),
            0);
    }
    int faults = 0;
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        pthread_join(callers[i].thread, NULL);
        faults += callers[i].faults;
    }
    assert_int_equal(faults, 0);
    osw_pool_destroy(pool);
}

static void assert_child_succeeds(osw_pool *pool, bool runs_jobs) {
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(2 * PATIENCE_SECONDS);
        const bool sound =
            !runs_jobs || (faults_of_job(pool, 50, 100) == 0 && all_threads_run_at_once(pool));
        osw_pool_destroy(pool);
        _exit(sound ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

typedef struct stalled_job {
    osw_pool *pool;
    meeting place;
} stalled_job;

static void *run_stalled_job(void *argument) {
    stalled_job *job = argument;
    osw_pool_run(job->pool, 10, wait_for_the_others, &job->place);
    return NULL;
}

static void a_forked_child_has_all_threads_even_if_forked_in_mid_job(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* the sanitizer allows no new threads after a fork */
#endif
    osw_pool *pool = create_pool(3);
    assert_child_succeeds(pool, false);
    assert_child_succeeds(pool, true);

    /* The job's three threads wait for a fourth arrival, which is this thread's. */
    stalled_job job = {.pool = pool, .place = {.expected = 4}};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_stalled_job, &job), 0);
    while (job.place.arrived < 3) {
        usleep(100);
    }
    assert_child_succeeds(pool, true);
    job.place.arrived++;
    pthread_join(thread, NULL);

    assert_true(all_threads_run_at_once(pool));
    osw_pool_destroy(pool);
}

static void absurd_requests_are_refused(void **state) {
    (void)state;
    osw_error error;
    osw_pool *pool = NULL;
    assert_refused(osw_pool_create(-1, &pool, &error), OSW_INVALID_ARGUMENT, &error, "-1 threads");
    assert_refused(osw_pool_create(1 << 20, &pool, &error), OSW_INVALID_ARGUMENT, &error, "1024");
    pool = create_pool(2);
    assert_refused(osw_pool_reserve_scratch(pool, SIZE_MAX, &error), OSW_OUT_OF_MEMORY, &error,
                   "scratch");
    assert_int_equal(faults_of_job(pool, 10, 100), 0);
    osw_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once_in_each_of_many_jobs),
        cmocka_unit_test(idle_workers_sleep_and_wake_again),
        cmocka_unit_test(threads_share_a_pool_while_its_scratch_grows),
        cmocka_unit_test(a_forked_child_has_all_threads_even_if_forked_in_mid_job),
        cmocka_unit_test(absurd_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
