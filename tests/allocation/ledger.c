#include "ledger.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_HELD = 1 << 14 };

typedef struct entry {
    uintptr_t resource;
    const char *call;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool (*judge)(int number); /* NULL while the ledger is closed */
static int allocations;
static entry held[MOST_HELD];
static int held_count;

void ledger_open(bool (*refuses)(int number)) {
    judge = refuses;
    allocations = held_count = 0;
}

int ledger_close(const char **leaked) {
    judge = NULL;
    *leaked = held_count > 0 ? held[0].call : NULL;
    return allocations;
}

bool ledger_refuses(void) {
    pthread_mutex_lock(&lock);
    const bool refused = judge != NULL && judge(++allocations);
    pthread_mutex_unlock(&lock);
    errno = refused ? ENOMEM : errno;
    return refused;
}

static void enter(uintptr_t resource, const char *call) {
    pthread_mutex_lock(&lock);
    if (judge != NULL && resource != 0) {
        if (held_count == MOST_HELD) {
            abort();
        }
        held[held_count++] = (entry){resource, call};
    }
    pthread_mutex_unlock(&lock);
}

/* Comes before the release, after which another thread may be given the same address. */
static void strike(uintptr_t resource) {
    pthread_mutex_lock(&lock);
    for (int i = held_count - 1; i >= 0; i--) {
        if (held[i].resource == resource) {
            held[i] = held[--held_count];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses):
 * the names are the linker's. Under a sanitizer it refuses hidden ones. */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    __attribute__((visibility("default"))) type __wrap_##name parameters;                          \
    type __wrap_##name parameters

#define WRAP_TAKING(type, name, failure, parameters, arguments)                                    \
    WRAP(type, name, parameters) {                                                                 \
        type result = ledger_refuses() ? (failure) : __real_##name arguments;                      \
        enter(result != (failure) ? (uintptr_t)result : 0, #name);                                 \
        return result;                                                                             \
    }

WRAP_TAKING(void *, malloc, NULL, (size_t size), (size))
WRAP_TAKING(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP_TAKING(char *, strdup, NULL, (const char *text), (text))
WRAP_TAKING(char *, strndup, NULL, (const char *text, size_t size), (text, size))
WRAP_TAKING(void *, mmap, MAP_FAILED, /* NOLINT(performance-no-int-to-ptr) */
            (void *place, size_t size, int access, int flags, int file, off_t offset),
            (place, size, access, flags, file, offset))
WRAP_TAKING(FILE *, fdopen, NULL, (int file, const char *mode), (file, mode))
WRAP_TAKING(FILE *, fmemopen, NULL, (void *bytes, size_t size, const char *mode),
            (bytes, size, mode))
WRAP_TAKING(FILE *, open_memstream, NULL, (char **text, size_t *size), (text, size))
WRAP_TAKING(DIR *, opendir, NULL, (const char *path), (path))
WRAP_TAKING(locale_t, newlocale, NULL, (int mask, const char *name, locale_t base),
            (mask, name, base))

/* Every thread pool tries many files for its CPU quota, and is used to missing them. */
WRAP(FILE *, fopen, (const char *path, const char *mode)) {
    const bool spared = strncmp(path, "/sys/", 5) == 0 || strncmp(path, "/proc/", 6) == 0;
    FILE *file = !spared && ledger_refuses() ? NULL : __real_fopen(path, mode);
    enter((uintptr_t)file, "fopen");
    return file;
}

WRAP(void *, realloc, (void *memory, size_t size)) {
    if (ledger_refuses()) {
        return NULL;
    }
    strike((uintptr_t)memory);
    void *moved = __real_realloc(memory, size);
    enter((uintptr_t)moved, "realloc");
    return moved;
}

WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size)) {
    const int cause = ledger_refuses() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    enter(cause == 0 ? (uintptr_t)*memory : 0, "posix_memalign");
    return cause;
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments)) {
    const int length = ledger_refuses() ? -1 : __real_vasprintf(text, format, arguments);
    enter(length >= 0 ? (uintptr_t)*text : 0, "vasprintf");
    return length;
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *options, void *(*run)(void *), void *argument)) {
    const int cause =
        ledger_refuses() ? EAGAIN : __real_pthread_create(thread, options, run, argument);
    enter(cause == 0 ? (uintptr_t)*thread : 0, "pthread_create");
    return cause;
}

#define WRAP_RETURNING(name, resource, parameters, arguments)                                      \
    WRAP(int, name, parameters) {                                                                  \
        strike((uintptr_t)(resource));                                                             \
        return __real_##name arguments;                                                            \
    }

WRAP_RETURNING(munmap, place, (void *place, size_t size), (place, size))
WRAP_RETURNING(fclose, file, (FILE * file), (file))
WRAP_RETURNING(closedir, listing, (DIR * listing), (listing))
WRAP_RETURNING(pthread_join, thread, (pthread_t thread, void **result), (thread, result))

WRAP(void, free, (void *memory)) {
    strike((uintptr_t)memory);
    __real_free(memory);
}

WRAP(void, freelocale, (locale_t locale)) {
    strike((uintptr_t)locale);
    __real_freelocale(locale);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */
