/* Only system calls and nftw are used, which the ledger does not fail. */
#include "folder.h"

#include "failing.h"
#include "support/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t sum;
static uint64_t sum_before;

/* Added up, so that the listing's order does not matter. */
static int add_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)place;
    uint64_t digest = digest_of(0, path, strlen(path));
    if (kind == FTW_F) {
        const int file = open(path, O_RDONLY | O_CLOEXEC);
        char bytes[4096];
        for (ssize_t count = 0; (count = read(file, bytes, sizeof bytes)) > 0;) {
            digest = digest_of(digest, bytes, (size_t)count);
        }
        close(file);
    }
    sum += digest;
    return 0;
}

static uint64_t sum_of_folder(void) {
    sum = 0;
    require(nftw("out", add_entry, 8, FTW_PHYS) == 0);
    return sum;
}

void make_folder(const char *old_file) {
    require(mkdir("out", 0700) == 0);
    const int file = open(old_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(write(file, "old", 3) == 3);
    close(file);
    sum_before = sum_of_folder();
}

osw_status witness_folder(osw_status status) {
    const uint64_t sum_after = sum_of_folder();
    require((sum_after == sum_before) == (status != OSW_OK));
    witness(&sum_after, sizeof sum_after);
    remove_folder();
    return status;
}

void remove_folder(void) { require(remove_tree("out") == 0); }
