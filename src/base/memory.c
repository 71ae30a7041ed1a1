#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ALIGNMENT ((size_t)64)
#define HUGE_PAGE ((size_t)2 << 20)

/* The address sanitizer guards only what comes from the heap. */
#ifdef __SANITIZE_ADDRESS__
#define SMALLEST_MAPPED SIZE_MAX
#else
#define SMALLEST_MAPPED HUGE_PAGE
#endif

/* Lies ALIGNMENT bytes before the caller's memory. */
typedef struct block_header {
    void *start;
    size_t mapped_bytes; /* 0 for a block from the heap */
} block_header;

static void *after_header(char *place, block_header header) {
    memcpy(place, &header, sizeof header);
    return place + ALIGNMENT;
}

static void *allocate_from_heap(size_t bytes) {
    void *start = NULL;
    if (posix_memalign(&start, ALIGNMENT, ALIGNMENT + bytes) != 0) {
        return NULL;
    }
    memset(start, 0, ALIGNMENT + bytes);
    return after_header(start, (block_header){.start = start});
}

/* Blocks that all began at a huge page's start would compete for the same cache sets whenever a
 * loop walks them in step, so each begins up to 64 KiB further on. */
static size_t stagger(const char *huge_page) {
    return (uintptr_t)huge_page / HUGE_PAGE * 397 % 1024 * ALIGNMENT;
}

static void *allocate_mapped(size_t bytes) {
    const size_t mapped_bytes = bytes + 2 * HUGE_PAGE;
    char *start =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return NULL;
    }
    char *aligned = start + (0 - (uintptr_t)start) % HUGE_PAGE;
    const size_t offset = stagger(aligned);
#ifdef MADV_HUGEPAGE
    /* Only advice. The last part is left out, where a huge page would be partly waste. */
    (void)madvise(aligned, (offset + bytes) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return after_header(aligned + offset, (block_header){start, mapped_bytes});
}

void *osw_allocate(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - 2 * HUGE_PAGE) {
        return NULL;
    }
    return bytes < SMALLEST_MAPPED ? allocate_from_heap(bytes) : allocate_mapped(bytes);
}

void osw_free(void *memory) {
    if (memory == NULL) {
        return;
    }
    block_header header;
    memcpy(&header, (char *)memory - ALIGNMENT, sizeof header);
    if (header.mapped_bytes == 0) {
        free(header.start);
    } else {
        munmap(header.start, header.mapped_bytes);
    }
}
