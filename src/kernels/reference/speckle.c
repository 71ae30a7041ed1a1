/* A band is decided in reading order. Nearly every pixel is joined to the one above or to its left,
 * and shares its fate. From the others a search spreads until the patch ends or proves large. */
#include "kernels/variants.h"

#include <string.h>

typedef struct place {
    int32_t x;
    int32_t y;
} place;

/* One bit for each of 64 pixels. What was seen and is not large belongs to a speckle, or to the
 * search under way. */
typedef struct marks {
    uint64_t seen;
    uint64_t large;
} marks;

typedef struct band {
    osw_speckle_args args;
    int32_t pitch;
    int32_t top;
    int32_t first_marked_row;
    marks *marks;
    place *queue;
} band;

/* How many steps a search can take from where it starts. */
static int32_t search_reach(const osw_speckle_args *args) {
    return osw_min(args->size, args->height);
}

static size_t marks_bytes(const osw_speckle_args *args) {
    const size_t rows = osw_min(OSW_SPECKLE_BAND + 2 * search_reach(args), args->height);
    return rows * (osw_match_pitch(args->width) / 64) * sizeof(marks);
}

static size_t queue_bytes(const osw_speckle_args *args) {
    return ((size_t)osw_min(args->size, args->width * args->height) + 1) * sizeof(place);
}

size_t osw_speckle_workspace(int32_t width, int32_t height) {
    return 2 * (size_t)osw_match_pitch(width) * height;
}

osw_work osw_speckle_work(const void *arguments) {
    const osw_speckle_args *args = arguments;
    return (osw_work){
        .items = osw_divide_up(args->height, OSW_SPECKLE_BAND),
        .scratch_bytes = marks_bytes(args) + queue_bytes(args) + args->width,
        .grid = {osw_divide_up(args->width, OSW_SPECKLE_TILE),
                 osw_divide_up(args->height, OSW_SPECKLE_TILE), 1},
        .block = {OSW_SPECKLE_TILE, OSW_SPECKLE_WARPS, 1},
    };
}

osw_work osw_speckle_edge_work(const void *arguments) {
    osw_work work = osw_speckle_work(arguments);
    work.block[1] = 2;
    return work;
}

static marks *marks_at(const band *b, place p) {
    return b->marks + ((uint32_t)((p.y - b->first_marked_row) * b->pitch + p.x) >> 6);
}

static uint64_t bit_of(place p) { return (uint64_t)1 << (p.x & 63); }

/* Queues the patch's pixels, and returns whether that is all of a speckle. */
static bool search(const band *b, place start, int32_t *found) {
    static const place steps[4] = {{0, -1}, {1, 0}, {-1, 0}, {0, 1}};
    const osw_speckle_args *args = &b->args;
    int32_t count = 1;
    bool small = args->size > 0;
    b->queue[0] = start;
    marks_at(b, start)->seen |= bit_of(start);
    for (int32_t next = 0; next < count && small; next++) {
        const place from = b->queue[next];
        const int32_t match = args->speckled[from.y * b->pitch + from.x];
        for (int32_t i = 0; i < 4 && small; i++) {
            const place to = {from.x + steps[i].x, from.y + steps[i].y};
            if (to.x < 0 || to.x >= args->width || to.y < 0 || to.y >= args->height ||
                !osw_same_patch(match, args->speckled[to.y * b->pitch + to.x], args->tolerance)) {
                continue;
            }
            marks *word = marks_at(b, to);
            if (word->seen & bit_of(to)) {
                small = !(word->large & bit_of(to));
                continue;
            }
            word->seen |= bit_of(to);
            b->queue[count++] = to;
            /* A speckle in a finished row would have been seen whole. */
            small = count <= args->size && !(to.y >= b->top && to.y < start.y);
        }
    }
    *found = count;
    return small;
}

static bool is_speckle(const band *b, place p) {
    const marks *word = marks_at(b, p);
    if (word->seen & bit_of(p)) {
        return !(word->large & bit_of(p));
    }
    int32_t found = 0;
    if (search(b, p, &found)) {
        return true;
    }
    for (int32_t i = 0; i < found; i++) {
        marks_at(b, b->queue[i])->large |= bit_of(b->queue[i]);
    }
    return false;
}

/* Decides what is joined to the row above, and copies and flags the other matches. */
static void follow_row_above(const band *b, int32_t y, const int32_t *restrict row,
                             int32_t *restrict kept, uint8_t *restrict undecided) {
    const int32_t width = b->args.width;
    const int32_t tolerance = b->args.tolerance;
    if (y == b->top) {
        for (int32_t x = 0; x < width; x++) {
            kept[x] = row[x];
            undecided[x] = row[x] != OSW_NO_MATCH;
        }
        return;
    }
    const int32_t *above = row - b->pitch;
    const int32_t *kept_above = kept - b->pitch;
    for (int32_t x = 0; x < width; x++) {
        const int32_t joined = -(int32_t)osw_same_patch(row[x], above[x], tolerance);
        /* OSW_NO_MATCH has every bit set. */
        kept[x] = row[x] | (joined & -(kept_above[x] == OSW_NO_MATCH));
        undecided[x] = (row[x] | joined) != OSW_NO_MATCH;
    }
}

void osw_reference_speckle(const void *arguments, int32_t item, void *scratch) {
    const osw_speckle_args *args = arguments;
    const int32_t top = item * OSW_SPECKLE_BAND;
    uint8_t *after_marks = (uint8_t *)memset(scratch, 0, marks_bytes(args)) + marks_bytes(args);
    uint8_t *undecided = after_marks + queue_bytes(args);
    const band b = {.args = *args,
                    .pitch = osw_match_pitch(args->width),
                    .top = top,
                    .first_marked_row = osw_max(top - search_reach(args), 0),
                    .marks = scratch,
                    .queue = (place *)after_marks};
    for (int32_t y = top; y < osw_min(top + OSW_SPECKLE_BAND, args->height); y++) {
        const int32_t *row = args->speckled + y * b.pitch;
        int32_t *kept = args->matches + y * b.pitch;
        follow_row_above(&b, y, row, kept, undecided);
        for (const uint8_t *flag = memchr(undecided, 1, args->width); flag != NULL;
             flag = memchr(flag + 1, 1, undecided + args->width - (flag + 1))) {
            const int32_t x = (int32_t)(flag - undecided);
            const bool follows_left = x > 0 && osw_same_patch(row[x], row[x - 1], args->tolerance);
            if (follows_left ? kept[x - 1] == OSW_NO_MATCH : is_speckle(&b, (place){x, y})) {
                kept[x] = OSW_NO_MATCH;
            }
        }
    }
}
