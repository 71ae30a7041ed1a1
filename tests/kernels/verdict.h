/* Judging trials that have run. */
#ifndef OSW_TESTS_KERNELS_VERDICT_H
#define OSW_TESTS_KERNELS_VERDICT_H

#include "trial.h"

/* Whether `t` has the reference's results and wrote nothing else. If not, `why` names the first
 * wrong element. */
bool trial_agrees(const trial *t, const trial *reference, osw_error *why);

/* How many of the 256 values occur among the bytes of a buffer's results. */
int32_t count_result_values(const buffer *b);

#endif
