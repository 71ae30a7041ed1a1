/* A file that is written under a temporary name and then renamed into place. */
#ifndef OSW_IO_FILES_STAGED_H
#define OSW_IO_FILES_STAGED_H

#include "io/files/paths.h"

/* Zeroed, it holds nothing. */
typedef struct osw_staged {
    char *path;
    const char *tag; /* in the temporary names; NULL for the process's number */
    char *temporary; /* NULL once published */
    char *replaced;  /* a second name for the file that publishing replaced, if any */
    int descriptor;
    int failure; /* the errno of the first write that failed */
    /* If not NULL, it takes the bytes instead, as for a file inside another. */
    void (*divert)(struct osw_staged *file, const void *bytes, size_t count);
} osw_staged;

/* Puts `content` into the file with osw_staged_put. */
typedef osw_status osw_encoder(osw_staged *file, const void *content, osw_error *error);

/* After a failure the rest is skipped, and osw_staged_write reports the first cause. */
void osw_staged_put(osw_staged *file, const void *bytes, size_t count);
void osw_staged_put_text(osw_staged *file, const char *text);

/* Writes the temporary file. Release it afterwards, whatever the result. */
osw_status osw_staged_write(osw_staged *file, const char *path, const char *tag,
                            osw_encoder *encode, const void *content, osw_error *error);

/* Gives every file its name, or puts back what was there before. */
osw_status osw_staged_publish(osw_staged *files, int32_t count, osw_error *error);

/* Removes the temporary file, if it is still there. */
void osw_staged_release(osw_staged *file);

/* All of the above, for one file. */
osw_status osw_write_file(const char *path, osw_encoder *encode, const void *content,
                          osw_error *error);

/* Reports that `path` cannot be written, with the remedy that suits the errno. */
osw_status osw_cannot_write(const char *path, int cause, osw_error *error);

#endif
