/* Tagging a video as a whole equirectangular sphere, after Google's Spherical Video RFCs.
 *
 * ffmpeg has no option for it. So it is asked to write a long text in the header, whose room the
 * tags then take. The header keeps its size, and no frame or offset moves, however large the file.
 */
#ifndef OSW_IO_VIDEO_WRITE_SPHERICAL_H
#define OSW_IO_VIDEO_WRITE_SPHERICAL_H

#include "io/video/write/coding.h"

/* Adds the output options that make the room. */
void osw_reserve_spherical(osw_command *command, osw_container container);

/* Changes the file at `path`, which is to become `target`. Its first track is the video. */
osw_status osw_tag_spherical(const char *path, const char *target, osw_error *error);

#endif
