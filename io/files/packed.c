#include "io/files/packed.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 64, LONGEST_NUMBER = 10, MOST_ENTRIES = 1 << 26 };

static const char numerals[16] = "0123456789._-";

void osw_packed_free(osw_packed *list) {
    const osw_packed old = *list;
    memset(list, 0, sizeof *list);
    free(old.bytes);
    free(old.blocks);
}

/* Makes room for an entry of at most `bytes`. */
static osw_status begin_entry(osw_packed *list, size_t bytes, osw_error *error) {
    if (list->count == MOST_ENTRIES || list->length > INT32_MAX) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "a camera has too many frames (the limit is %d); split the recording",
                        MOST_ENTRIES);
    }
    if (list->length + bytes > list->capacity) {
        const size_t capacity = list->capacity + list->capacity / 4 + bytes + 256;
        uint8_t *grown = realloc(list->bytes, capacity);
        if (grown == NULL) {
            return OSW_NO_MEMORY(error);
        }
        list->bytes = grown;
        list->capacity = capacity;
    }
    if (list->count % BLOCK == 0) {
        const size_t block = (size_t)list->count / BLOCK;
        uint32_t *grown = realloc(list->blocks, (block / 256 + 1) * 256 * sizeof *grown);
        if (grown == NULL) {
            return OSW_NO_MEMORY(error);
        }
        list->blocks = grown;
        list->blocks[block] = (uint32_t)list->length;
    }
    list->count++;
    return OSW_OK;
}

/* Seven bits a byte, the lowest first. */
static void put_number(osw_packed *list, uint64_t value) {
    for (; value > 127; value >>= 7) {
        list->bytes[list->length++] = (uint8_t)(value | 128);
    }
    list->bytes[list->length++] = (uint8_t)value;
}

static uint64_t take_number(const uint8_t **at) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        const uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128) {
            return value;
        }
    }
}

/* An entry is the change in the step, with its sign in the lowest bit. The arithmetic wraps. */
osw_status osw_series_add(osw_series *series, int64_t value, osw_error *error) {
    const bool restarts = series->list.count % BLOCK == 0;
    OSW_TRY(begin_entry(&series->list, LONGEST_NUMBER, error));
    const uint64_t step = (uint64_t)value - (uint64_t)series->last;
    const uint64_t change = restarts ? (uint64_t)value : step - (uint64_t)series->step;
    put_number(&series->list, change << 1 ^ (0 - (change >> 63)));
    series->step = restarts ? 0 : (int64_t)step;
    series->last = value;
    return OSW_OK;
}

static uint64_t take_signed(const uint8_t **at) {
    const uint64_t coded = take_number(at);
    return coded >> 1 ^ (0 - (coded & 1));
}

int64_t osw_series_at(const osw_series *series, int32_t index) {
    const uint8_t *at = series->list.bytes + series->list.blocks[index / BLOCK];
    uint64_t value = take_signed(&at);
    uint64_t step = 0;
    for (int32_t i = 0; i < index % BLOCK; i++) {
        step += take_signed(&at);
        value += step;
    }
    return (int64_t)value;
}

/* Most entries replace a few digits in the same place, counted from the end, as the one before did.
 * Such an entry is twice their count, then the digits, two to a byte. Any other is an odd number
 * that holds the letters' count, then the lengths of the start and the end that stay, then the
 * letters. */
static osw_status add_path(osw_packed *list, const char *before, const char *path, size_t *end,
                           osw_error *error) {
    const size_t old_length = strlen(before);
    const size_t length = strlen(path);
    if (length >= OSW_PATH_SIZE) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%.200s...: the path is too long; use a shorter one",
                        path);
    }
    OSW_TRY(begin_entry(list, length + 3 * (size_t)LONGEST_NUMBER, error));
    size_t start = 0;
    while (start < length && before[start] == path[start]) {
        start++;
    }
    size_t shared = 0;
    while (start + shared < length && start + shared < old_length &&
           before[old_length - 1 - shared] == path[length - 1 - shared]) {
        shared++;
    }
    const bool usual = length == old_length && shared >= *end &&
                       strspn(path + start, numerals) >= length - start - *end;
    *end = usual ? *end : shared;
    const size_t letters = length - start - *end;
    put_number(list, 2 * letters + !usual);
    if (!usual) {
        put_number(list, start);
        put_number(list, *end);
        memcpy(list->bytes + list->length, path + start, letters);
        list->length += letters;
    }
    for (size_t i = 0; i < letters && usual; i++) {
        const uint8_t code = (uint8_t)(strchr(numerals, path[start + i]) - numerals);
        uint8_t *byte = &list->bytes[list->length - i % 2];
        *byte = (uint8_t)(i % 2 == 0 ? code : *byte | code << 4);
        list->length += 1 - i % 2;
    }
    return OSW_OK;
}

/* A block is coded against the very first path, which spares it the folder's name. */
osw_status osw_pack_paths(const osw_paths *paths, osw_packed *list, osw_error *error) {
    osw_packed_free(list);
    size_t end = 0;
    for (int32_t i = 0; i < paths->count; i++) {
        const bool restarts = i % BLOCK == 0;
        end = restarts ? SIZE_MAX : end;
        const char *before = i == 0 ? "" : paths->items[restarts ? 0 : i - 1];
        OSW_TRY(add_path(list, before, paths->items[i], &end, error));
    }
    return OSW_OK;
}

typedef struct unpacking {
    char *path;
    size_t length;
    size_t end;
} unpacking;

static const uint8_t *apply_entry(const uint8_t *at, unpacking *state) {
    const uint64_t head = take_number(&at);
    const size_t letters = head / 2;
    if (head % 2 == 0) {
        char *place = state->path + state->length - state->end - letters;
        for (size_t i = 0; i < letters; i++) {
            place[i] = numerals[at[i / 2] >> (i % 2 * 4) & 15];
        }
        return at + (letters + 1) / 2;
    }
    const size_t start = take_number(&at);
    state->end = take_number(&at);
    memmove(state->path + start + letters, state->path + state->length - state->end, state->end);
    state->length = start + letters + state->end;
    memcpy(state->path + start, at, letters);
    return at + letters;
}

const char *osw_packed_path(const osw_packed *list, int32_t index, char path[OSW_PATH_SIZE]) {
    unpacking state = {.path = path};
    if (index >= BLOCK) {
        apply_entry(list->bytes, &state);
    }
    const uint8_t *at = list->bytes + list->blocks[index / BLOCK];
    for (int32_t i = 0; i <= index % BLOCK; i++) {
        at = apply_entry(at, &state);
    }
    path[state.length] = '\0';
    return path;
}

osw_status osw_unpack_paths(const osw_packed *list, osw_paths *paths, osw_error *error) {
    for (int32_t i = 0; i < list->count; i++) {
        char path[OSW_PATH_SIZE];
        OSW_TRY(osw_paths_add(paths, osw_packed_path(list, i, path), error));
    }
    return OSW_OK;
}
