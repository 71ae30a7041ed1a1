#include "cli/frames/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <omnisweep/io.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

enum { ATTEMPTS = 100 };

static const char lock_start[] = ".run.";

static cli_path lock_path(const char *folder, const char *tag) {
    return path_of("%s/%s%s.lock", folder, lock_start, tag);
}

cli_path claim_temporary(const cli_claim *claim, const char *name) {
    return path_of("%s/.%s.%s-part", claim->folder, name, claim->tag);
}

/* A shared output keeps the folders that it makes. */
static osw_status make_folder(const char *folder, const char *tag, osw_error *error) {
    const osw_output_options options = {.size = sizeof options, .threads = 1, .tag = tag};
    osw_output *output = NULL;
    TRY(osw_output_create(folder, &options, &output, error));
    osw_output_destroy(output);
    return OSW_OK;
}

osw_status claim_take(cli_claim *claim, const char *folder, osw_error *error) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        unsigned long long number = 0;
        if (getrandom(&number, sizeof number, 0) != sizeof number) {
            break;
        }
        snprintf(claim->tag, sizeof claim->tag, "%016llx", number);
        TRY(make_folder(folder, claim->tag, error));
        const cli_path path = lock_path(folder, claim->tag);
        claim->descriptor = open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (claim->descriptor < 0 && errno != ENOENT) {
            break;
        }
        if (claim->descriptor >= 0) {
            /* Until it is locked, another run may take it for a dead one's and remove it. */
            flock(claim->descriptor, LOCK_EX);
            if (access(path.text, F_OK) == 0) {
                claim->folder = folder;
                return OSW_OK;
            }
            close(claim->descriptor);
        }
    }
    return refuse_writing(folder, error);
}

void claim_release(cli_claim *claim) {
    if (claim->folder != NULL) {
        /* NFS would keep an open file under another name. */
        close(claim->descriptor);
        unlink(lock_path(claim->folder, claim->tag).text);
    }
    *claim = (cli_claim){0};
}

static void remove_if_marked(void *mark, const char *folder, const char *name) {
    if (name[0] == '.' && strstr(name, mark) != NULL) {
        remove_entry(NULL, folder, name);
    }
}

static void remove_marked_below(void *mark, const char *folder, const char *name) {
    remove_if_marked(mark, folder, name);
    visit_folder(path_of("%s/%s", folder, name).text, remove_if_marked, mark);
}

typedef struct sweep {
    const cli_claim *claim;
    other_runs others;
} sweep;

static void examine(void *user, const char *folder, const char *name) {
    sweep *found = user;
    char tag[TAG_LENGTH + 1] = "";
    if (strncmp(name, lock_start, strlen(lock_start)) == 0) {
        snprintf(tag, sizeof tag, "%.*s", TAG_LENGTH, name + strlen(lock_start));
    }
    if (strlen(tag) != TAG_LENGTH || strcmp(tag, found->claim->tag) == 0) {
        return;
    }
    const cli_path path = lock_path(folder, tag);
    const int descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        found->others.doubtful += errno != ENOENT;
        return;
    }
    if (flock(descriptor, LOCK_SH | LOCK_NB) == 0) {
        visit_folder(folder, remove_marked_below, path_of(".%s-", tag).text);
        unlink(path.text);
    } else {
        ++*(errno == EWOULDBLOCK ? &found->others.live : &found->others.doubtful);
    }
    close(descriptor);
}

other_runs claim_sweep(const cli_claim *claim) {
    sweep found = {.claim = claim};
    visit_folder(claim->folder, examine, &found);
    return found.others;
}
