/* The folder `out`, in the working one, for scenarios that write files. */
#ifndef OSW_TESTS_ALLOCATION_FOLDER_H
#define OSW_TESTS_ALLOCATION_FOLDER_H

#include <omnisweep/status.h>

/* Makes it, with one file in it. */
void make_folder(const char *old_file);

/* Witnesses its files, or after a failure requires them to be as they were. Then removes it, and
 * returns `status`. */
osw_status witness_folder(osw_status status);

void remove_folder(void);

#endif
