/* The calibration formats. A new one needs a file here and a row in the table of rig_file.c. */
#ifndef OSW_IO_FORMATS_FORMATS_H
#define OSW_IO_FORMATS_FORMATS_H

#include "io/files/staged.h"
#include "io/formats/document.h"

#include <omnisweep/io.h>

/* One file being read into a rig. */
typedef struct osw_import {
    const osw_document *document;
    const osw_read_options *options;
    osw_rig *rig;
    osw_error *error;
} osw_import;

typedef struct osw_rig_format {
    const char *name;
    /* Judges only the outline, so that a faulty file gets its own format's message. */
    bool (*recognise)(const osw_document *document);
    osw_status (*read)(const osw_import *import);
    osw_encoder *write; /* of an osw_rig; may be NULL */
} osw_rig_format;

extern const osw_rig_format osw_native_format;
extern const osw_rig_format osw_basalt_format;
extern const osw_rig_format osw_middlebury_format;

/* Applies the units, checks the camera and adds it to the rig. */
osw_status osw_import_camera(const osw_import *import, const osw_camera *camera);

/* NULL if no format knows it. */
const osw_rig_format *osw_recognise_format(const osw_document *document);

/* The file in a folder that is meant to be its calibration, though it may be broken. */
osw_status osw_find_calibration(const char *folder, const osw_read_options *options,
                                char path[OSW_PATH_SIZE], osw_error *error);

/* Warns of cameras so far apart that the unit is probably wrong, and refuses absurd spacings. */
osw_status osw_check_units(const osw_rig *rig, const char *path, const osw_read_options *options,
                           osw_error *error);

#endif
