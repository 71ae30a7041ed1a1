#include "cli/frames/video_files.h"

#include <libgen.h>
#include <string.h>

video_record read_record(const cli_sink *sink, const char *report_path) {
    const frame_span range = sink->task->job.settings->range.span;
    const int64_t count = sink->source->count;
    video_record record = {JOB_ABSENT};
    json_t *report = load_json(report_path);
    json_t *job = NULL;
    json_int_t bytes = 0;
    json_int_t first = 0;
    json_int_t end = 0;
    json_int_t kept = 0;
    int whole = 0;
    if (json_unpack(report, "{s:{s:I, s:I, s:I, s:I, s:b, s:o}}", "video", "bytes", &bytes, "first",
                    &first, "end", &end, "frames_kept", &kept, "whole", &whole, "job", &job) == 0 &&
        bytes == size_of_file(sink->task->job.settings->output)) {
        record.match = compare_job(sink, job, &record.difference);
        record.is_whole = whole;
        record.is_only_clip = !whole && first == range.first &&
                              end == (range.end < count ? range.end : count) && kept == end - first;
    }
    json_decref(report);
    return record;
}

/* The job file stays, so that no piece is ever without one. */
static void remove_piece(void *tag, const char *folder, const char *name) {
    if (strcmp(name, JOB_FILE_NAME) != 0 && strstr(name, tag) == NULL) {
        remove_entry(NULL, folder, name);
    }
}

/* The encoders' drafts have no tags, so they are known for dead only when no other run is left. */
static void remove_dead_draft(void *claim, const char *folder, const char *name) {
    const char *ending = strrchr(name, '.');
    if (ending != NULL && strcmp(ending, ".draft") == 0) {
        const other_runs others = claim_sweep(claim);
        if (others.live + others.doubtful == 0) {
            remove_entry(NULL, folder, name);
        }
    }
}

void clear_pieces_folder(cli_claim *claim, bool with_pieces) {
    if (with_pieces) {
        visit_folder(claim->folder, remove_piece, claim->tag);
    }
    visit_folder(claim->folder, remove_dead_draft, claim);
}

/* The folder is moved aside to be removed, and a run may be killed just then. */
static void remove_if_aside(void *pieces, const char *parent, const char *name) {
    enum { DIGITS = 16 };
    const size_t length = strlen(pieces);
    if (strncmp(name, pieces, length) == 0 && name[length] == '-' &&
        strlen(name + length + 1) == DIGITS &&
        strspn(name + length + 1, "0123456789abcdef") == DIGITS) {
        remove_folder(path_of("%s/%s", parent, name).text);
    }
}

void remove_old_folders(const char *folder) {
    cli_path copies[2] = {path_of("%s", folder), path_of("%s", folder)};
    visit_folder(dirname(copies[0].text), remove_if_aside, basename(copies[1].text));
}
