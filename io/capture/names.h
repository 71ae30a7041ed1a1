/* What the names of files and folders say about whose pictures they hold. */
#ifndef OSW_IO_CAPTURE_NAMES_H
#define OSW_IO_CAPTURE_NAMES_H

#include "io/capture/layout.h"

enum { OSW_STEM_SIZE = 256 };

/* Each returns its last argument. */
const char *osw_stem_of(const char *path, char stem[OSW_STEM_SIZE]);

/* The text with # for each number: the frames of one recording have the same. */
const char *osw_pattern_of(const char *text, char pattern[OSW_STEM_SIZE]);
const char *osw_stem_pattern(const char *path, char pattern[OSW_STEM_SIZE]);

/* Where a camera's label stands in the text, in any case. NULL if it is absent. */
const char *osw_find_label(const char *text, const char *label);

/* Whether the name is that of a mask, of ground truth or of a result. */
bool osw_is_by_product(const char *path);
bool osw_is_source_folder(const char *path, const void *unused);

/* Whether a picture's name, or its folder's, says that its distortion was removed. */
bool osw_is_named_rectified(const char *path);

#endif
