/* Reading or writing several files at once. */
#ifndef OSW_IO_FILES_JOBS_H
#define OSW_IO_FILES_JOBS_H

#include "base/pool.h"

typedef osw_status osw_job(void *argument, int32_t item, osw_error *error);

/* Runs every item, and reports the lowest that failed, so that the message does not depend on the
 * threads. */
osw_status osw_run_jobs(osw_pool *pool, int32_t items, osw_job *job, void *argument,
                        osw_error *error);

#endif
