/* Starting a program. */
#ifndef OSW_IO_VIDEO_SPAWN_H
#define OSW_IO_VIDEO_SPAWN_H

#include "io/files/paths.h"

#include <sys/types.h>

enum { OSW_CHILD_DESCRIPTORS = 4 };

/* Searches the PATH for ffmpeg or ffprobe. */
osw_status osw_find_program(const char *name, char path[OSW_PATH_SIZE], osw_error *error);

/* `descriptors` become the child's 0 to 3, and must all be above those. The calling thread must
 * block every signal, and the child is killed when that thread ends. Returns -1 and sets errno on
 * failure. */
pid_t osw_spawn(const char *path, char *const *words, const int descriptors[OSW_CHILD_DESCRIPTORS]);

#endif
