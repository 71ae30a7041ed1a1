#include "cli/frames/sink.h"

#include <omnisweep/video.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

destination destination_of(const cli_settings *settings) {
    if (strcmp(settings->output, "-") == 0) {
        return TO_STANDARD_OUTPUT;
    }
    return osw_is_video_name(settings->output) ? TO_VIDEO : TO_FOLDER;
}

static osw_status check_pipes(const cli_settings *settings, cli_console *console) {
    const bool reads_pipe = reads_standard_input(settings);
    const bool writes_pipe = destination_of(settings) == TO_STANDARD_OUTPUT;
    if (reads_pipe && settings->operands.count > 1) {
        return MISUSE(console, "the input - holds every camera's frames; give it alone");
    }
    if (!reads_pipe &&
        (settings->raw_size.width != 0 || settings->raw_format != 0 || settings->side_by_side)) {
        return MISUSE(console,
                      "--raw-size, --raw-format and --raw-side-by-side are for the input -");
    }
    if (settings->range.piped && (reads_pipe || writes_pipe)) {
        return MISUSE(
            console, "--frames - needs standard input and output for itself; read and write files");
    }
    if (settings->resume && (reads_pipe || writes_pipe)) {
        return MISUSE(
            console,
            "--resume needs files to read and write; with a pipe, skip frames with --frames A:");
    }
    if (writes_pipe && settings->json) {
        return MISUSE(console, "--json and -o - both need standard output; leave one out");
    }
    if (writes_pipe && isatty(STDOUT_FILENO)) {
        return MISUSE(console, "-o - writes raw frames, and not to a terminal; add a pipe");
    }
    return OSW_OK;
}

/* Such a name is hardly meant for a new folder. */
static bool names_other_video(const char *path) {
    static const char *const endings[] = {".avi", ".webm", ".m4v", ".mpg",  ".mpeg",
                                          ".mts", ".ts",   ".gif", ".h264", ".y4m"};
    const char *ending = strrchr(path, '.');
    bool found = false;
    for (size_t i = 0; i < sizeof endings / sizeof *endings && ending != NULL; i++) {
        found |= strcasecmp(ending, endings[i]) == 0;
    }
    return found;
}

osw_status check_destination(const cli_settings *settings, cli_console *console) {
    const destination to = destination_of(settings);
    const int32_t files = settings->files & ~NO_FILE;
    const bool has_formats = settings->ply || settings->formats != 0;
    TRY(check_pipes(settings, console));
    if (names_other_video(settings->output)) {
        return MISUSE(
            console,
            "%s: a video must end in .mp4, .mov or .mkv; for a folder of this name, add a slash",
            settings->output);
    }
    if (to != TO_FOLDER && has_formats) {
        return MISUSE(console, "--format and --ply add files to a folder; give -o DIR");
    }
    if (settings->files != 0 && files == 0 && !has_formats) {
        return MISUSE(console, "--write none leaves nothing to write; add --format or --ply");
    }
    if (to != TO_VIDEO &&
        (settings->codec != 0 || settings->crf != 0 || settings->rate.numerator != 0)) {
        return MISUSE(console,
                      "--codec, --crf and --fps are for a video; end -o with .mp4, .mov or .mkv");
    }
    const bool stitches = strcmp(console->command, "stereo") != 0;
    const bool fits_video = stitches ? files == OSW_FILE_PANORAMA
                                     : files == OSW_FILE_DISPARITY || files == OSW_FILE_PREVIEW;
    if (to == TO_VIDEO && files != 0 && !fits_video) {
        return MISUSE(console, "a video holds only %s; for more, give -o DIR",
                      stitches ? "the panorama" : "the disparity or its preview");
    }
    if (to == TO_STANDARD_OUTPUT && stitches && (files & OSW_FILE_PREVIEW) != 0) {
        return MISUSE(console, "stitch has no raw preview; leave it out of --write");
    }
    console->output_is_taken = to == TO_STANDARD_OUTPUT || settings->range.piped;
    console->json &= !settings->range.piped;
    return OSW_OK;
}

frame_span next_gap(cli_sink *sink, frame_span within) {
    return sink->steps->find_gap != NULL && within.first < within.end
               ? sink->steps->find_gap(sink, within)
               : within;
}

int64_t count_missing(cli_sink *sink, frame_span within) {
    int64_t count = 0;
    for (frame_span gap; gap = next_gap(sink, within), gap.first < gap.end;
         within.first = gap.end) {
        count += gap.end - gap.first;
    }
    return count;
}
