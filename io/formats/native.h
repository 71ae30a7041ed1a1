/* What the native rig file's reader and writer share. */
#ifndef OSW_IO_FORMATS_NATIVE_H
#define OSW_IO_FORMATS_NATIVE_H

#include "geometry/lens_host.h"
#include "io/formats/formats.h"

enum { OSW_NATIVE_VERSION = 1 };

extern const char *const osw_crop_names[OSW_CROP_ELLIPSE + 1];

/* A lens's first parameters have keys of their own. NULL for those in the list "distortion". */
const char *osw_native_key(const osw_lens_facts *lens, int32_t parameter);

osw_encoder osw_native_write;

#endif
