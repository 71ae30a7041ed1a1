/* Telling a file's format from its content. */
#include "io/formats/formats.h"

#include <string.h>

static const osw_rig_format *const line_formats[] = {&osw_middlebury_format, &osw_kitti_format,
                                                     &osw_hugin_format,      &osw_colmap_format,
                                                     &osw_ocamcalib_format,  NULL};

/* OpenCV's keys are the author's choice, so it comes last. */
static const osw_rig_format *const tree_formats[] = {
    &osw_omnimvs_format, &osw_native_format,     &osw_basalt_format,      &osw_kalibr_format,
    &osw_euroc_format,   &osw_ros_format,        &osw_videostitch_format, &osw_facebook_format,
    &osw_colmap_format,  &osw_nerfstudio_format, &osw_opencv_format,      NULL};

static const osw_rig_format *recognise(const osw_rig_format *const *formats,
                                       const osw_document *document, osw_match *match) {
    for (; *formats != NULL; formats++) {
        *match = (*formats)->recognise(document);
        if (*match != OSW_NO_MATCH) {
            break;
        }
    }
    return *formats;
}

static const osw_rig_format *recognise_start(osw_document *document, osw_match *match) {
    char *end = document->text + strnlen(document->text, OSW_DOCUMENT_START_BYTES);
    const char hidden = *end;
    *end = '\0';
    const osw_rig_format *format = recognise(line_formats, document, match);
    *end = hidden;
    return format;
}

osw_status osw_identify(const char *path, osw_document *document, const osw_rig_format **format,
                        osw_match *match, osw_error *error) {
    *format = NULL;
    *match = OSW_NO_MATCH;
    OSW_TRY(osw_document_read(path, document, error));
    const bool begins_as_tree = osw_document_begins_as_tree(document);
    if (!begins_as_tree) {
        *format = recognise_start(document, match);
        if (*format != NULL) {
            return osw_document_check_size(document, (*format)->max_bytes, error);
        }
    }
    OSW_TRY(osw_document_check_size(document, OSW_MAX_DOCUMENT_BYTES, error));
    /* Any other text may be YAML, but one that is not should not be told of YAML's rules. */
    const bool is_tree = begins_as_tree || osw_is_tree_name(path);
    if (document->binary || (!is_tree && strchr(document->text, ':') == NULL)) {
        return OSW_OK;
    }
    const osw_status status = osw_document_parse(document, error);
    if (status == OSW_OK) {
        *format = recognise(tree_formats, document, match);
    }
    return is_tree || status == OSW_OUT_OF_MEMORY ? status : OSW_OK;
}
