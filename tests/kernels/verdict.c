#include "verdict.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void name_place(const buffer *b, ptrdiff_t offset, char *text, size_t capacity) {
    const ptrdiff_t element = offset / (ptrdiff_t)b->element_size;
    const ptrdiff_t byte = offset % (ptrdiff_t)b->element_size;
    const osw_layout layout = b->layout;
    if (offset < 0) {
        snprintf(text, capacity, "%td bytes before %s", -offset, b->name);
    } else if (layout.pitch == 0) {
        snprintf(text, capacity, "%s[%td], byte %td,", b->name, element, byte);
    } else {
        snprintf(text, capacity, "%s at x %td, y %td, layer %td, byte %td,", b->name,
                 element % layout.pitch, element / layout.pitch % layout.rows,
                 element / layout.pitch / layout.rows, byte);
    }
}

/* The element that holds a byte, if it fits a number. Otherwise the byte. */
static uint64_t value_around(const buffer *b, const uint8_t *byte, ptrdiff_t offset) {
    uint64_t value = *byte;
    if (offset >= 0 && b->element_size <= sizeof value) {
        memcpy(&value, byte - (size_t)offset % b->element_size, b->element_size);
    }
    return value;
}

static bool buffer_agrees(const buffer *b, const buffer *reference, osw_error *why) {
    for (size_t i = 0; i < b->bytes; i++) {
        const ptrdiff_t offset = (ptrdiff_t)i - (ptrdiff_t)b->origin;
        const bool is_result = b->roles[i] == BYTE_RESULT;
        const uint8_t *wanted =
            is_result ? reference->after + reference->origin + offset : b->before + i;
        if (b->after[i] != *wanted && b->roles[i] != BYTE_UNDEFINED) {
            char place[128];
            name_place(b, offset, place, sizeof place);
            snprintf(why->message, sizeof why->message, "%s is 0x%" PRIx64 ", but %s 0x%" PRIx64,
                     place, value_around(b, b->after + i, offset),
                     is_result ? "the reference gives" : "is no result and should still be",
                     value_around(b, wanted, offset));
            return false;
        }
    }
    return true;
}

bool trial_agrees(const trial *t, const trial *reference, osw_error *why) {
    if (t->overran_scratch) {
        snprintf(why->message, sizeof why->message, "it wrote past the scratch that it asked for");
        return false;
    }
    const buffer *theirs = reference->buffers;
    for (const buffer *b = t->buffers; b != NULL; b = b->next, theirs = theirs->next) {
        if (!buffer_agrees(b, theirs, why)) {
            return false;
        }
    }
    return true;
}

int32_t count_result_values(const buffer *b) {
    bool seen[256] = {false};
    int32_t count = 0;
    for (size_t i = 0; i < b->bytes; i++) {
        if (b->roles[i] == BYTE_RESULT && !seen[b->after[i]]) {
            seen[b->after[i]] = true;
            count++;
        }
    }
    return count;
}
