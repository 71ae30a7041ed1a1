/* Writing rigs, in whichever format. */
#include "io/formats/formats.h"

#include <string.h>

osw_status osw_rig_write(const char *path, const osw_rig *rig, const char *format,
                         osw_error *error) {
    if (path == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_rig_write needs a path");
    }
    if (format == NULL || strcmp(format, "native") == 0) {
        return osw_write_file(path, osw_native_format.write, rig, error);
    }
    return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                    "%s: rigs cannot be written in the format \"%s\"; use \"native\"", path,
                    format);
}
