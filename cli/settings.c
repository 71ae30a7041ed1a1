/* The table of options, and reading the command line by it. */
#include "cli/settings.h"

#include "cli/console.h"
#include "cli/options.h"

#include <math.h>
#include <omnisweep/report.h>
#include <stdio.h>
#include <string.h>

const char *const method_names[] = {"sgm", "wta", "pyramid", NULL};
const char *const stereo_method_names[] = {"sgm", "bm", NULL};
const char *const quality_names[] = {"balanced", "fast", "best", NULL};
const char *const axes_names[] = {"level", "rig", NULL};
const char *const scene_names[] = {"room", "yard", NULL};
const char *const raw_format_names[] = {"rgb24",   "bgr24",    "gray", "rgb48le",
                                        "bgr48le", "gray16le", NULL};
const char *const codec_names[] = {"", "h264", "hevc", "ffv1", NULL};
const char *const lens_names[] = {"", "pinhole", "fisheye", NULL};
const char *const rig_format_names[] = {"",       "native",     "kalibr", "basalt",
                                        "colmap", "nerfstudio", NULL};
static const char *const unit_names[] = {"", "m", "cm", "mm", "in", NULL};
static const char *const path_counts[] = {"", "4", "8", NULL};
static const char *const switch_names[] = {"on", "off", NULL};
const char *const file_names[] = {"panorama",   "distance", "disparity", "depth",
                                  "confidence", "preview",  NULL};
static const char *const stitch_files[] = {"panorama",   "distance", "",     "",
                                           "confidence", "preview",  "none", NULL};
static const char *const stereo_files[] = {"",           "distance", "disparity", "depth",
                                           "confidence", "preview",  "none",      NULL};
/* In the order of the OSW_FORMAT bits. */
const char *const stereo_formats[] = {"int16", "kitti", "tiff", "exr", "mm", NULL};
const char *const stitch_formats[] = {"", "", "tiff", "exr", "mm", "jpeg", "cube", NULL};

double metres_per_unit(const cli_settings *settings) {
    static const double lengths[] = {0, 1, 0.01, 0.001, 0.0254};
    return lengths[settings->units];
}

bool joins_job(const cli_settings *settings) { return settings->resume || settings->range.given; }

double zero_as_none(optional_real number) {
    return number.given && number.value == 0 ? -1 : number.value;
}

#define AT(field) offsetof(cli_settings, field)
#define SHORTEST_DISTANCE 1e-6

enum {
    WORKERS = DEMO | SIMULATE | STITCH | STEREO | CHECK,
    READERS = SIMULATE | STITCH | STEREO | CHECK | REFINE | RIG,
    ALL = WORKERS | REFINE | RIG | CORNERS | DEVICES
};

static const cli_option options[] = {
    {"--output", "DIR", DEMO | SIMULATE | CHECK, OPTION_TEXT, AT(output),
     .help = "the folder to write"},
    {"--output", "DIR|VIDEO|-", STITCH | STEREO, OPTION_TEXT, AT(output),
     .help = "a folder; a .mp4, .mov or .mkv file; or raw standard output"},
    {"--output", "FILE", REFINE | RIG, OPTION_TEXT, AT(output),
     .help = "save the rig; a folder for colmap"},
    {"--output", "FILE.csv", CORNERS, OPTION_TEXT, AT(output), .help = "the file to write"},
    {"--to", NULL, REFINE | RIG, OPTION_CHOICE, AT(rig_format), "the format to save (native)",
     .choices = rig_format_names},
    {"--coverage", "FILE.png", RIG, OPTION_TEXT, AT(coverage),
     .help = "draw how many cameras see each direction"},
    {"--match-error", "PIXELS", RIG, OPTION_REAL, AT(match_error),
     "the error of a match, for the expected distance error (0.5)", 0.001, .highest = 100},
    {"--rig", "FILE", READERS, OPTION_TEXTS, AT(rigs),
     .help = "the calibration; repeat it to join the cameras of several"},
    {"--units", NULL, READERS, OPTION_CHOICE, AT(units),
     "the unit of the calibration's lengths (its format's)", .choices = unit_names},
    {"--size", "WxH", READERS, OPTION_SIZE, AT(image_size),
     "the calibrated image size, if the file has none (the images')", 1,
     .highest = OSW_MAX_IMAGE_SIDE},
    {"--lens", NULL, READERS, OPTION_CHOICE, AT(lens),
     "what four unlabelled distortion coefficients mean (the likelier)", .choices = lens_names},
    {"--lens-spacing", "M", READERS, OPTION_REAL, AT(lens_spacing),
     "between back-to-back lenses, if the calibration has no baseline", SHORTEST_DISTANCE,
     .highest = 100},
    {"--width", "N", DEMO | SIMULATE | STITCH, OPTION_INTEGER, AT(width),
     "the panorama's width, even (2048)", 16, .highest = OSW_MAX_PANORAMA_WIDTH},
    {"--near", "M", STITCH, OPTION_REAL, AT(near_distance),
     "the near limit; anything nearer is -inf (from the rig's baselines)", SHORTEST_DISTANCE,
     .highest = 1e6},
    {"--near", "M", STEREO, OPTION_REAL, AT(near_distance),
     "the near limit; needs a calibration (from the images)", SHORTEST_DISTANCE, .highest = 1e6},
    {"--far", "M", STITCH, OPTION_REAL, AT(far_distance),
     "the far limit; anything farther is +inf (inf)", SHORTEST_DISTANCE, .highest = INFINITY},
    {"--method", NULL, DEMO | STITCH, OPTION_CHOICE, AT(method), "how distance is solved (sgm)",
     .choices = method_names},
    {"--method", NULL, STEREO, OPTION_CHOICE, AT(method), "semi-global or block matching (sgm)",
     .choices = stereo_method_names},
    {"--quality", NULL, DEMO | STITCH | STEREO, OPTION_CHOICE, AT(quality),
     "accuracy against time (balanced)", .choices = quality_names},
    {"--align", NULL, STITCH | STEREO, OPTION_CHOICE, AT(align_off),
     "first correct cameras that have turned a little (on)", .choices = switch_names},
    {"--center", "X,Y,Z", STITCH, OPTION_POINT, AT(center),
     .help = "the viewpoint, in the calibration's frame (the centroid)"},
    {"--axes", NULL, STITCH, OPTION_CHOICE, AT(axes),
     "level with the cameras, or the calibration's axes (level)", .choices = axes_names},
    {"--radius", "M", STITCH, OPTION_REAL, AT(radius),
     "solve nothing: assume this distance, or inf", SHORTEST_DISTANCE, .highest = INFINITY},
    {"--depth-scale", "F", STITCH, OPTION_REAL, AT(depth_scale),
     "resolution of distance: 0.5 and 2 both mean half", 1.0 / 64, .highest = 64},
    {"--steps", "N", STITCH, OPTION_INTEGER, AT(steps), "how many distances to try (from the rig)",
     2, .highest = OSW_MAX_STEPS},
    {"--cameras-per-direction", "N", STITCH, OPTION_INTEGER, AT(cameras_per_direction),
     "how many cameras solve each direction (2)", 1, .highest = OSW_MAX_STITCH_CAMERAS},
    {"--min-disparity", "N", STEREO, OPTION_SIGNED, AT(min_disparity),
     "the least disparity to try (from the images; 0 with --disparities)", -OSW_MAX_IMAGE_SIDE,
     .highest = OSW_MAX_IMAGE_SIDE},
    {"--disparities", "N", STEREO, OPTION_INTEGER, AT(stereo.disparities),
     "how many disparities to try (from the images)", 1, .highest = OSW_MAX_DISPARITIES},
    {"--paths", NULL, STEREO, OPTION_CHOICE, AT(paths), "sgm: directions (4)",
     .choices = path_counts},
    {"--window", "N", STEREO, OPTION_INTEGER, AT(stereo.window), "bm: the window's side, odd (9)",
     3, .highest = 51},
    {"--prefilter-cap", "N|off", STEREO, OPTION_SWITCHABLE, AT(stereo.prefilter_cap),
     "bm: where the Sobel response is clipped", 1, .highest = 127},
    {"--texture", "N|off", STEREO, OPTION_SWITCHABLE, AT(stereo.texture),
     "bm: the least mean Sobel response in a window", 0, .highest = 1020},
    {"--uniqueness", "PERCENT|off", STEREO, OPTION_SWITCHABLE, AT(stereo.uniqueness),
     "by how much the winner must beat any rival", 0, .highest = 100},
    {"--left-right", "PIXELS|off", STEREO, OPTION_SWITCHABLE, AT(stereo.left_right),
     "by how much the two views may disagree", 1, .highest = OSW_MAX_DISPARITIES},
    {"--speckle-size", "PIXELS|off", STEREO, OPTION_SWITCHABLE, AT(stereo.speckle_size),
     "remove patches up to this size", 0, .highest = 100000},
    {"--no-subpixel", NULL, STEREO, OPTION_FLAG, AT(no_subpixel), .help = "give whole pixels"},
    {"--min-confidence", "P", STITCH | STEREO, OPTION_AMOUNT, AT(min_confidence),
     "a lower confidence, from 0 to 1, is unknown (see result.json)", 0, .highest = 1},
    {"--fill", NULL, STITCH, OPTION_FLAG, AT(fill),
     .help = "guess the distance where it is unknown, with confidence 0"},
    {"--fill", NULL, STEREO, OPTION_FLAG, AT(fill),
     .help = "give holes the background's disparity, with confidence 0"},
    {"--raw", NULL, STEREO, OPTION_FLAG, AT(raw),
     .help = "the bare integer winner: no prefilter, checks or smoothing"},
    {"--left-mask", "FILE", STEREO, OPTION_TEXT, AT(masks[0]),
     .help = "black where the first image is unusable"},
    {"--right-mask", "FILE", STEREO, OPTION_TEXT, AT(masks[1]),
     .help = "black where the second image is unusable"},
    {"--memory", "SIZE", STEREO, OPTION_BYTES, AT(stereo.memory_limit),
     .help = "a limit on working memory, such as 500M or 2G"},
    {"--format", NULL, STEREO, OPTION_CHOICES, AT(formats),
     "further files of disparity or depth; repeatable", .choices = stereo_formats},
    {"--format", NULL, STITCH, OPTION_CHOICES, AT(formats),
     "further files of distance or panorama; repeatable", .choices = stitch_formats},
    {"--ply", NULL, DEMO | STITCH | STEREO, OPTION_FLAG, AT(ply),
     .help = "also write cloud.ply, a coloured point cloud"},
    {"--write", "LIST", STITCH, OPTION_CHOICES, AT(files),
     "some of panorama,distance,confidence,preview (all)", .choices = stitch_files},
    {"--write", "LIST", STEREO, OPTION_CHOICES, AT(files),
     "some of distance,disparity,depth,confidence,preview (all)", .choices = stereo_files},
    {"--frames", "A:B|-", STITCH | STEREO, OPTION_RANGE, AT(range),
     .help = "from A up to but not including B; or ranges from standard input"},
    {"--resume", NULL, STITCH | STEREO, OPTION_FLAG, AT(resume),
     .help = "skip the frames that are finished"},
    {"--temporal", NULL, STITCH | STEREO, OPTION_CHOICE, AT(temporal_off),
     "steady a sequence's results over time (on)", .choices = switch_names},
    {"--offsets", "S,S,...", STITCH | STEREO | CHECK | REFINE, OPTION_REALS, AT(offsets),
     .help = "seconds added to each camera's timestamps"},
    {"--max-skew", "S", STITCH | STEREO, OPTION_AMOUNT, AT(max_skew),
     "leave out a camera that is over S seconds off (half a frame)", 0, .highest = INFINITY},
    {"--raw-size", "WxH", STITCH | STEREO, OPTION_SIZE, AT(raw_size),
     "raw input: one camera's size (the calibration's)", 1, .highest = OSW_MAX_IMAGE_SIDE},
    {"--raw-format", "NAME", STITCH | STEREO, OPTION_CHOICE, AT(raw_format),
     "raw input: rgb24, bgr24, gray, or their 16-bit forms (rgb24)", .choices = raw_format_names},
    {"--raw-side-by-side", NULL, STITCH | STEREO, OPTION_FLAG, AT(side_by_side),
     .help = "raw input: the cameras share one picture"},
    {"--fps", "RATE", STITCH | STEREO, OPTION_RATE, AT(rate),
     "a video's frames a second (the first camera's, or 30)", 0.001, .highest = 1000},
    {"--codec", NULL, STITCH | STEREO, OPTION_CHOICE, AT(codec),
     "a video's codec (h264; for .mkv the lossless ffv1)", .choices = codec_names},
    {"--crf", "N", STITCH | STEREO, OPTION_INTEGER, AT(crf),
     "a lossy video's quality: lower is better (18)", 1, .highest = 51},
    {"--width", "N", CHECK, OPTION_INTEGER, AT(width), "the pictures' width, even (2048)", 16,
     .highest = OSW_MAX_REPORT_WIDTH},
    {"--pair", "worst|first|A,B", CHECK, OPTION_TEXT, AT(pair),
     .help = "which two cameras the views compare (worst)"},
    {"--frame", "N", CHECK, OPTION_SIGNED, AT(frame),
     "which frame of a sequence to check (the first that shows something)", 0, .highest = 1e9},
    {"--positions", NULL, REFINE, OPTION_FLAG, AT(positions),
     .help = "adjust the positions too; the rig keeps its size"},
    {"--lenses", NULL, REFINE, OPTION_FLAG, AT(lenses), .help = "adjust the lens parameters too"},
    {"--max-turn", "DEGREES", REFINE, OPTION_REAL, AT(max_turn),
     "how far out two cameras are expected to be (4)", 0.1, .highest = 20},
    {"--use-frames", "N", REFINE, OPTION_INTEGER, AT(use_frames),
     "how many frames to use, spread evenly over a sequence (16)", 1, .highest = 10000},
    {"--max", "N", CORNERS, OPTION_INTEGER, AT(max_corners),
     "the N best, between pixels (all that the published method finds)", 1, .highest = 1e9},
    {"--threshold", "SCORE", CORNERS, OPTION_REAL, AT(threshold),
     "what a score must exceed (2.5e8; with --max, 0)", 1e-30, .highest = 1e38},
    {"--mask", "FILE", CORNERS, OPTION_TEXT, AT(masks[0]),
     .help = "black where the image is unusable"},
    {"--scene", NULL, DEMO | SIMULATE, OPTION_CHOICE, AT(scene), "indoors, or under a sky (room)",
     .choices = scene_names},
    {"--seed", "N", DEMO | SIMULATE, OPTION_SEED, AT(seed),
     .help = "varies the scene, the noise and the cameras' gains (0)"},
    {"--frames", "N", SIMULATE, OPTION_INTEGER, AT(frames), "frames, each with fresh noise (1)", 1,
     .highest = 1000000},
    {"--moving", "N", SIMULATE, OPTION_INTEGER, AT(moving_objects),
     "objects that circle the rig: a figure, then balls (0)", 0, .highest = OSW_MAX_MOVING_OBJECTS},
    {"--moving-from", "FRAME", SIMULATE, OPTION_INTEGER, AT(first_moving_frame),
     "the frame in which they appear (0)", 0, .highest = 1000000},
    {"--noise", "LEVELS", SIMULATE, OPTION_REAL, AT(noise),
     "the sensor noise's standard deviation, of 255 (1.5)", 0, .highest = 255},
    {"--fov", "DEGREES", SIMULATE, OPTION_REAL, AT(field_of_view),
     "limit each picture to an image circle this wide", 1, .highest = 360},
    {"--device", "NAME", WORKERS | REFINE | CORNERS, OPTION_TEXT, AT(device),
     .help = "auto, cpu, cuda, or a name from `omnisweep devices` (auto)"},
    {"--threads", "N", ALL, OPTION_INTEGER, AT(threads), "CPU threads (all that it may use)", 1,
     .highest = 1024},
    {"--repeat", "N", DEMO | STITCH | STEREO | CHECK | REFINE | CORNERS, OPTION_INTEGER, AT(repeat),
     "compute N times, write once, report the median time", 1, .highest = 1000000},
    {"--json", NULL, ALL, OPTION_FLAG, AT(json), .help = "print one JSON object instead of text"},
    {"--quiet", NULL, ALL, OPTION_FLAG, AT(quiet), .help = "print no summary and no notes"},
    {"--help", NULL, ALL, OPTION_FLAG, AT(help), .help = "print this text"},
};
enum { OPTION_COUNT = sizeof options / sizeof *options };

static const char *short_name(const cli_option *option) {
    if (option->offset == AT(output)) {
        return "-o";
    }
    return option->offset == AT(help) ? "-h" : "";
}

static bool spells(const char *argument, const char *name) {
    const size_t length = strcspn(argument, "=");
    return strlen(name) == length && strncmp(argument, name, length) == 0;
}

static const cli_option *find_option(unsigned command, const char *argument) {
    for (const cli_option *option = options; option < options + OPTION_COUNT; option++) {
        if ((option->commands & command) != 0 &&
            (spells(argument, option->name) || spells(argument, short_name(option)))) {
            return option;
        }
    }
    return NULL;
}

/* Takes the option at `*next`, and its value. That may begin with one dash, as numbers do. */
static bool take_option(unsigned command, int count, char *const *arguments, int *next,
                        cli_settings *settings, osw_error *mistake) {
    const char *argument = arguments[(*next)++];
    const cli_option *option = find_option(command, argument);
    if (option == NULL) {
        explain(mistake, "this command has no option %s", argument);
        return false;
    }
    const char *value = strchr(argument, '=');
    if (value != NULL) {
        value++;
    } else if (option->kind != OPTION_FLAG && *next < count &&
               strncmp(arguments[*next], "--", 2) != 0) {
        value = arguments[(*next)++];
    }
    return read_option(option, value, settings, mistake);
}

static bool take_operand(const char *argument, text_list *operands, osw_error *mistake) {
    if (operands->count == MOST_TEXTS) {
        explain(mistake, "there are over %d inputs; give a folder for each camera instead",
                MOST_TEXTS);
        return false;
    }
    operands->items[operands->count++] = argument;
    return true;
}

static void remember(char *const *words, int count, text_list *command) {
    for (int i = 0; i < count; i++, command->count++) {
        if (command->count + 1 < MOST_TEXTS) {
            command->items[command->count] = words[i];
        } else {
            command->items[0] = NULL;
        }
    }
}

static bool check_together(const cli_settings *settings, osw_error *mistake) {
    if (settings->width % 2 != 0) {
        explain(mistake, "--width must be even, since the height is half of it");
        return false;
    }
    if (settings->far_distance > 0 && settings->far_distance <= settings->near_distance) {
        explain(mistake, "--near (%g) must be less than --far (%g)", settings->near_distance,
                settings->far_distance);
        return false;
    }
    return true;
}

bool parse_settings(unsigned command, int count, char *const *arguments, cli_settings *settings,
                    osw_error *mistake) {
    *settings = (cli_settings){.range.span.end = OPEN_END, .repeat = 1, .frames = 1, .noise = 1.5};
    bool sound = true;
    bool options_ended = false;
    remember(arguments, 2, &settings->command);
    for (int next = 2; next < count;) {
        osw_error *first_mistake = sound ? mistake : &(osw_error){0};
        const char *argument = arguments[next];
        if (options_ended || argument[0] != '-' || argument[1] == '\0') {
            sound &= take_operand(arguments[next++], &settings->operands, first_mistake);
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
            next++;
        } else {
            const int start = next;
            sound &= take_option(command, count, arguments, &next, settings, first_mistake);
            remember(arguments + start, next - start, &settings->command);
        }
    }
    return sound && check_together(settings, mistake);
}

void print_options(unsigned command) {
    for (const cli_option *option = options; option < options + OPTION_COUNT; option++) {
        if ((option->commands & command) != 0) {
            const char *letter = short_name(option);
            char value[64];
            char usage[128];
            snprintf(usage, sizeof usage, "%s%s%s %s", letter, letter[0] != '\0' ? ", " : "",
                     option->name, describe_value(option, value, sizeof value));
            printf("  %-29s %s\n", usage, option->help);
        }
    }
}
