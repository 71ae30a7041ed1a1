/* A sample is a folder in one file: each of its files follows a line "==> PATH <==". Those in
 * calibrations/ end with ".expected", whose rows are a camera's name and size, a point in the rig
 * and its pixel. The fuzzer takes samples too, so all of this is in the header. */
#ifndef OSW_TESTS_IO_SAMPLE_H
#define OSW_TESTS_IO_SAMPLE_H

#include "support/tree.h"

#include <omnisweep/io.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SAMPLE_FOLDER "sample"
enum { SAMPLE_FILES = 8, SAMPLE_PATH_SIZE = 64, SAMPLE_SIZE = 16 << 10 };

typedef struct sample_file {
    char path[SAMPLE_PATH_SIZE];
    const char *bytes;
    size_t count;
} sample_file;

/* Whatever a header holds, the path stays inside the folder. */
static inline void name_sample_file(const char *header, size_t length, sample_file *file) {
    size_t used = (size_t)snprintf(file->path, sizeof file->path, SAMPLE_FOLDER "/");
    for (size_t i = 0; i < length && header[i] > ' ' && used + 1 < sizeof file->path; i++) {
        if (header[i] != '.' || file->path[used - 1] != '.') {
            file->path[used++] = header[i];
        }
    }
    file->path[used] = '\0';
}

static inline int split_sample(const char *bytes, size_t count, sample_file files[SAMPLE_FILES]) {
    const char *end = bytes + count;
    int found = 0;
    while (found < SAMPLE_FILES && end - bytes > 4) {
        const char *header_end = memchr(bytes + 4, '\n', (size_t)(end - bytes - 4));
        if (header_end == NULL) {
            break;
        }
        sample_file *file = &files[found++];
        name_sample_file(bytes + 4, (size_t)(header_end - bytes - 4), file);
        const char *next = memmem(header_end, (size_t)(end - header_end), "\n==> ", 5);
        file->bytes = header_end + 1;
        bytes = next != NULL ? next + 1 : end;
        file->count = bytes > file->bytes ? (size_t)(bytes - file->bytes) - 1 : 0;
    }
    return found;
}

static inline void write_sample_file(const sample_file *file) {
    char folder[SAMPLE_PATH_SIZE];
    for (const char *slash = file->path; (slash = strchr(slash + 1, '/')) != NULL;) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - file->path), file->path);
        mkdir(folder, 0700);
    }
    FILE *stream = fopen(file->path, "wb");
    if (stream != NULL) {
        fwrite(file->bytes, 1, file->count, stream);
        fclose(stream);
    }
}

/* Replaces the sample folder in the working one. */
static inline int unpack_sample(const char *bytes, size_t count, sample_file files[SAMPLE_FILES]) {
    remove_tree(SAMPLE_FOLDER);
    const int found = split_sample(bytes, count, files);
    for (int i = 0; i < found; i++) {
        write_sample_file(&files[i]);
    }
    return found;
}

/* Whatever it holds, a sample is refused by name, or gives a rig that saves and loads unchanged. */
static inline bool survives_sample(const char *bytes, size_t count, bool *loaded) {
    sample_file files[SAMPLE_FILES];
    unpack_sample(bytes, count, files);
    osw_rig *rigs[2] = {0};
    char *texts[2] = {0};
    osw_error error;
    const osw_status status = osw_rig_read((const char *[]){SAMPLE_FOLDER}, 1, NULL, rigs, &error);
    *loaded = status == OSW_OK;
    bool sound = *loaded ? osw_rig_to_json(rigs[0], texts, &error) == OSW_OK
                         : status == OSW_FILE_ERROR && rigs[0] == NULL &&
                               strstr(error.message, SAMPLE_FOLDER) != NULL;
    if (sound && *loaded) {
        const sample_file saved = {SAMPLE_FOLDER "/.saved", texts[0], strlen(texts[0])};
        write_sample_file(&saved);
        sound = osw_rig_read((const char *[]){saved.path}, 1, NULL, rigs + 1, &error) == OSW_OK &&
                osw_rig_to_json(rigs[1], texts + 1, &error) == OSW_OK &&
                strcmp(texts[0], texts[1]) == 0;
    }
    for (int i = 0; i < 2; i++) {
        osw_rig_destroy(rigs[i]);
        free(texts[i]);
    }
    return sound;
}

#endif
