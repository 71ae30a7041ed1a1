#include "cli/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cli_path path_of(const char *format, ...) {
    cli_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

int64_t size_of_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : -1;
}

bool has_file(const char *path) { return size_of_file(path) > 0; }

json_t *load_json(const char *path) {
    const int64_t size = size_of_file(path);
    return size > 0 && size <= 1 << 24 ? json_load_file(path, 0, NULL) : NULL;
}

bool is_same_file(const char *path, const char *other) {
    struct stat facts[2];
    return stat(path, &facts[0]) == 0 && stat(other, &facts[1]) == 0 &&
           facts[0].st_dev == facts[1].st_dev && facts[0].st_ino == facts[1].st_ino;
}

void visit_folder(const char *folder,
                  void (*visit)(void *user, const char *folder, const char *name), void *user) {
    DIR *listing = opendir(folder);
    if (listing == NULL) {
        return;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(listing)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            visit(user, folder, entry->d_name);
        }
    }
    closedir(listing);
}

void remove_entry(void *unused, const char *folder, const char *name) {
    (void)unused;
    unlink(path_of("%s/%s", folder, name).text);
}

void remove_folder(const char *folder) {
    visit_folder(folder, remove_entry, NULL);
    rmdir(folder);
}

osw_status refuse_writing(const char *path, osw_error *error) {
    explain(error,
            "%s: cannot write: %s; check the permissions and the free space, or choose another "
            "place to write to",
            path, strerror(errno));
    return OSW_FILE_ERROR;
}
