/* A small thread pool that survives fork. */
#ifndef OSW_BASE_POOL_H
#define OSW_BASE_POOL_H

#include <omnisweep/status.h>
#include <stddef.h>
#include <stdint.h>

typedef struct osw_pool osw_pool;

/* `worker` is below osw_pool_threads, and no two running calls of one job share it. */
typedef void osw_task(void *argument, int32_t item, int32_t worker);

/* `threads` counts the calling thread; 0 takes the CPUs that the process may use. */
osw_status osw_pool_create(int32_t threads, osw_pool **pool, osw_error *error);
void osw_pool_destroy(osw_pool *pool);
int32_t osw_pool_threads(const osw_pool *pool);

/* Calls the task for every item below `items`, handing them out in order, and returns when all are
 * done. Allocates nothing. Jobs from several threads take turns; tasks must not start jobs. */
void osw_pool_run(osw_pool *pool, int32_t items, osw_task *task, void *argument);

/* Grows every worker's scratch to at least `bytes`, between jobs. It never shrinks. */
osw_status osw_pool_reserve_scratch(osw_pool *pool, size_t bytes, osw_error *error);

/* Aligned to 64 bytes. For use within a task only, since it may move between jobs. */
void *osw_pool_scratch(const osw_pool *pool, int32_t worker);

#endif
