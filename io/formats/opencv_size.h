/* The image size in an OpenCV file. */
#ifndef OSW_IO_FORMATS_OPENCV_SIZE_H
#define OSW_IO_FORMATS_OPENCV_SIZE_H

#include "io/formats/formats.h"
#include "io/formats/opencv_keys.h"

/* The camera has its lens already. Its size stays unknown if the file has none. */
osw_status osw_storage_read_size(const osw_import *import, const osw_storage *storage,
                                 int32_t label, osw_camera *camera);

#endif
