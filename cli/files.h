/* Paths and folders. */
#ifndef OSW_CLI_FILES_H
#define OSW_CLI_FILES_H

#include "cli/console.h"

#include <limits.h>
#include <stdint.h>

typedef struct cli_path {
    char text[PATH_MAX + 1];
} cli_path;

/* One that is too long is cut, to a length that the system still refuses. */
cli_path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* -1 if it is no regular file. */
int64_t size_of_file(const char *path);

/* NULL if it is missing, damaged, or over 16 MiB. */
json_t *load_json(const char *path);

/* An empty one does not count: that is what a power cut leaves. */
bool has_file(const char *path);

bool is_same_file(const char *path, const char *other);

/* Calls `visit` with each entry, hidden ones too. A folder that cannot be read has none. */
void visit_folder(const char *folder,
                  void (*visit)(void *user, const char *folder, const char *name), void *user);

/* A visitor that removes files. */
void remove_entry(void *unused, const char *folder, const char *name);

/* With the files in it. */
void remove_folder(const char *folder);

/* Fails with the cause in errno. */
osw_status refuse_writing(const char *path, osw_error *error);

#endif
