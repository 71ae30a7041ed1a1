/* Clearing up after a test. The fuzzers link no helpers, so this is all in the header. */
#ifndef OSW_TESTS_SUPPORT_TREE_H
#define OSW_TESTS_SUPPORT_TREE_H

#include <ftw.h>
#include <stdio.h>

static inline int remove_entry(const char *path, const struct stat *facts, int kind,
                               struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

/* A folder and all below it, without following links. 0 on success. */
static inline int remove_tree(const char *folder) {
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#endif
