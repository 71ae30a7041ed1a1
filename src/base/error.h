/* Reporting failures, and reading the caller's size-first structs. */
#ifndef OSW_BASE_ERROR_H
#define OSW_BASE_ERROR_H

#include <omnisweep/status.h>
#include <stddef.h>

/* Writes the message, if `error` is not NULL. */
void osw_set_message(osw_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A macro, so that static analysis sees which status comes back. */
#define OSW_FAIL(error, status, ...) (osw_set_message((error), __VA_ARGS__), (status))

#define OSW_TRY(call)                                                                              \
    do {                                                                                           \
        const osw_status tried = (call);                                                           \
        if (tried != OSW_OK) {                                                                     \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Copies a caller's size-first struct (NULL for all defaults) into ours, zeroing what an older
 * caller lacks. Refuses an unset size, and non-zero fields that this version does not know. */
osw_status osw_read_struct(const void *theirs, void *ours, size_t our_size, const char *name,
                           osw_error *error);

/* Fills as much of a caller's size-first struct as it has, keeping its size. */
osw_status osw_write_struct(void *theirs, const void *ours, size_t our_size, const char *name,
                            osw_error *error);

#endif
