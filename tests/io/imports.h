/* Unpacking the sample calibrations, and reading rigs from them. */
#ifndef OSW_TESTS_IO_IMPORTS_H
#define OSW_TESTS_IO_IMPORTS_H

#include "sample.h"
#include "scratch.h"

#define PATHS(...) ((const char *[]){__VA_ARGS__, NULL})

/* The files of the sample that was unpacked last. */
extern sample_file unpacked[SAMPLE_FILES];
extern int unpacked_count;

void for_each_sample(void (*check)(const char *name));

/* Valid until the next call. */
const char *load_sample(const char *name, size_t *count);

/* Unpacks it into SAMPLE_FOLDER, with every `from` changed to `to` unless they are NULL. */
void use_sample(const char *name, const char *from, const char *to);

/* `paths` end with NULL. These clear the notes first, and NULL options are `noting`. */
osw_rig *import_rig(const char *const *paths, const osw_read_options *options);
osw_camera import_camera(const char *const *paths, const osw_read_options *options, int32_t index);
void assert_not_imported(const char *const *paths, const char *cause);

/* Compares the rig with the sample's ".expected", and destroys it. */
void assert_as_expected(osw_rig *rig);

#endif
