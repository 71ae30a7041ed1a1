/* What the command line asks for. */
#ifndef OSW_CLI_SETTINGS_H
#define OSW_CLI_SETTINGS_H

#include <omnisweep/omnisweep.h>
#include <stdbool.h>

/* Bits, so that an option can name the commands that take it. */
enum {
    DEMO = 1,
    SIMULATE = 2,
    STITCH = 4,
    STEREO = 8,
    DEVICES = 16,
    RIG = 32,
    CORNERS = 64,
    CHECK = 128,
    REFINE = 256
};

enum { MOST_TEXTS = 256 };

typedef struct text_list {
    const char *items[MOST_TEXTS];
    int32_t count;
} text_list;

typedef struct optional_point {
    double value[3];
    bool given;
} optional_point;

typedef struct image_size {
    int32_t width;
    int32_t height;
} image_size;

typedef struct optional_integer {
    int32_t value;
    bool given;
} optional_integer;

typedef struct optional_real {
    double value;
    bool given;
} optional_real;

typedef struct real_list {
    double values[OSW_MAX_STITCH_CAMERAS];
    int32_t count;
} real_list;

typedef struct frame_rate {
    int32_t numerator;
    int32_t denominator;
} frame_rate;

/* The bit after the OSW_FILE ones, for --write none. */
enum { NO_FILE = 64 };

#define OPEN_END INT64_MAX

/* From `first`, up to but not including `end`. */
typedef struct frame_span {
    int64_t first;
    int64_t end;
} frame_span;

typedef struct frame_choice {
    frame_span span;
    bool given;
    bool piped; /* the spans come from standard input */
} frame_choice;

/* Unless it says otherwise, zero leaves the choice to the library. */
typedef struct cli_settings {
    text_list operands;
    text_list command; /* the rest of the line, ending with NULL; empty if it is too long */
    const char *output;
    text_list rigs;
    int32_t units; /* an index for metres_per_unit */
    image_size image_size;
    int32_t lens; /* an index into lens_names */
    double lens_spacing;
    const char *device;
    int32_t threads;
    int32_t repeat; /* at least 1 */
    bool json;
    bool quiet;
    bool help;

    int32_t width;
    double near_distance;
    double far_distance;
    int32_t method;
    int32_t quality;
    int32_t align_off;
    optional_point center;
    int32_t axes;
    double radius;
    double depth_scale; /* a fraction, or above 1 a divisor */
    int32_t steps;
    int32_t cameras_per_direction;
    optional_real min_confidence; /* for the library, through zero_as_none */
    bool fill;
    bool ply;

    osw_stereo_options stereo; /* the numbers that go to the library as they are */
    optional_integer min_disparity;
    int32_t paths; /* in fours */
    bool no_subpixel;
    bool raw;
    const char *masks[2];
    int32_t formats; /* as osw_output_options takes them */

    frame_choice range;
    bool resume;
    int32_t temporal_off;
    int32_t files; /* OSW_FILE bits */
    real_list offsets;
    bool skip_gaps;         /* no option sets it: see old_job.h */
    optional_real max_skew; /* likewise */
    image_size raw_size;    /* these three describe raw frames */
    int32_t raw_format;     /* an index into raw_format_names */
    bool side_by_side;
    frame_rate rate; /* these three describe a video that is written */
    int32_t codec;
    int32_t crf;

    int32_t rig_format; /* an index into rig_format_names */
    const char *coverage;
    double match_error; /* pixels */

    const char *pair;
    optional_integer frame; /* an index */
    bool positions;
    bool lenses;
    double max_turn; /* degrees */
    int32_t use_frames;

    int32_t max_corners;
    double threshold;

    uint64_t seed;
    int32_t frames; /* at least 1 */
    int32_t scene;
    int32_t moving_objects;
    int32_t first_moving_frame;
    double noise;         /* in levels of 255; zero is none */
    double field_of_view; /* degrees */
} cli_settings;

/* The words for each value of the library's enums, ending with NULL. */
extern const char *const method_names[];
extern const char *const stereo_method_names[];
extern const char *const quality_names[];
extern const char *const axes_names[];
extern const char *const scene_names[];
extern const char *const raw_format_names[];

/* In the order of the OSW_FILE bits, and of the OSW_FORMAT bits. */
extern const char *const file_names[];
extern const char *const stereo_formats[];
extern const char *const stitch_formats[];

/* These begin with "", for none. */
extern const char *const codec_names[];
extern const char *const lens_names[];
extern const char *const rig_format_names[];

double metres_per_unit(const cli_settings *settings);

/* Whether a run must fit the job that is there, rather than replace it. */
bool joins_job(const cli_settings *settings);

/* To the library zero asks for the default, so a zero that the user gave becomes negative. */
double zero_as_none(optional_real number);

/* Reads the program's name, the command's, and the arguments after them. After a mistake it returns
 * false, but still reads the rest, so that --json and --help hold wherever they stand. */
bool parse_settings(unsigned command, int count, char *const *arguments, cli_settings *settings,
                    osw_error *mistake);

void print_options(unsigned command);

#endif
