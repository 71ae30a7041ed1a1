/* The pictures and the page of a rig's check. Link libomnisweep_io. */
#ifndef OMNISWEEP_REPORT_H
#define OMNISWEEP_REPORT_H

#include <omnisweep/calibrate.h>
#include <omnisweep/io.h>
#include <omnisweep/overlap.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSW_MAX_REPORT_WIDTH 8192

typedef struct osw_check_files {
    uint32_t size;
    int32_t width; /* of the pictures, as for a stitcher. Default 2048 */
    const osw_diagnosis *diagnosis;
    const osw_rig *rig;      /* these two are what osw_check was given */
    const osw_image *images; /* all of one format */
    const char *title;       /* what was checked, such as a folder's name. Optional */
    /* Its choice of cameras and its squares are used. Default: the worst pair. */
    const osw_overlap_options *views;
} osw_check_files;

/* Stitches the frame and draws its overlap views on `context`. Adds them in display colours as
 * count.png, error.png, exposure.png, checker.png and pair.png, and adds report.html, which needs
 * no other file. What the rig does not allow is left out, and the page and a note say why. */
OSW_API osw_status osw_output_add_check(osw_output *output, osw_context *context,
                                        const osw_check_files *files, osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
