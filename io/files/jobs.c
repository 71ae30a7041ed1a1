#include "io/files/jobs.h"

#include "base/memory.h"
#include "io/files/paths.h"

typedef struct outcome {
    osw_status status;
    osw_error error;
} outcome;

typedef struct batch {
    osw_job *job;
    void *argument;
    outcome *outcomes;
} batch;

static void run_job(void *argument, int32_t item, int32_t worker) {
    (void)worker;
    const batch *jobs = argument;
    outcome *result = &jobs->outcomes[item];
    result->status = jobs->job(jobs->argument, item, &result->error);
}

osw_status osw_run_jobs(osw_pool *pool, int32_t items, osw_job *job, void *argument,
                        osw_error *error) {
    batch jobs = {job, argument, osw_allocate((size_t)items, sizeof(outcome))};
    if (jobs.outcomes == NULL) {
        return OSW_NO_MEMORY(error);
    }
    osw_pool_run(pool, items, run_job, &jobs);
    osw_status status = OSW_OK;
    for (int32_t i = 0; i < items && status == OSW_OK; i++) {
        if (jobs.outcomes[i].status != OSW_OK) {
            status = OSW_FAIL(error, jobs.outcomes[i].status, "%s", jobs.outcomes[i].error.message);
        }
    }
    osw_free(jobs.outcomes);
    return status;
}
