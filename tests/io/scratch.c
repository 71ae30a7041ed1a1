#include "scratch.h"
#include "support/tree.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char notes[4096];

static void keep_note(void *user, const char *message) {
    (void)user;
    const size_t used = strlen(notes);
    snprintf(notes + used, sizeof notes - used, "%s\n", message);
}

const osw_read_options noting = {.size = sizeof noting, .note = keep_note};

static char scratch[4096];

int enter_scratch(void **state) {
    (void)state;
    notes[0] = '\0';
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/omnisweep-XXXXXX", parent != NULL ? parent : "/tmp");
    return mkdtemp(scratch) == NULL ? -1 : chdir(scratch);
}

int leave_scratch(void **state) {
    (void)state;
    return chdir("/") != 0 ? -1 : remove_tree(scratch);
}

void write_bytes(const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

const char *read_bytes(const char *path, size_t *count) {
    static char content[1 << 20];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t length = fread(content, 1, sizeof content - 1, file);
    assert_true(feof(file));
    fclose(file);
    content[length] = '\0';
    if (count != NULL) {
        *count = length;
    }
    return content;
}

int count_entries(const char *folder) {
    DIR *listing = opendir(folder);
    if (listing == NULL) {
        return -1;
    }
    int count = 0;
    while (readdir(listing) != NULL) {
        count++;
    }
    closedir(listing);
    return count - 2;
}
