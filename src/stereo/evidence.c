#include "stereo/evidence.h"

#include "base/error.h"
#include "stereo/planes.h"

/* The thresholds are means over a window's cells. */
static const struct {
    /* How many times nearer than the full range the coarse one reaches. A range that nobody chose
     * tells only where things were at first, so it gets more. */
    double reach;
    double automatic_reach;
    /* The two ZNCCs together. On noise the search finds up to about this much by chance. */
    double texture;
    /* Of two: each cell's full match can pass its checks, and the coarse one can agree. The corner
     * of a well-matched surface has 0.72. */
    double votes;
    /* Of four, with the sparse window's. A small thing with nothing to match round it must be
     * nearly perfect, and what unrelated pictures give by chance is not. */
    double wide_votes;
    /* More chance matches pass the checks of SGM without its speckle filter, and of blocks. */
    double speckled_wide_votes;
    double blocks_wide_votes;
    double banding; /* of two: both windows are all but wholly a smooth shading */
    /* ZNCCs that show a repeating pattern: see osw_correlate_args. The last is of two together. */
    double repeating;
    double rivalling;
    double perfect;
    /* By how much the two ZNCCs of a match outside the range must beat those of the best inside. A
     * repeating pattern fits both alike. */
    double claim_lead;
    double claim_confidence; /* of 255 */
} tuning = {.reach = 4,
            .automatic_reach = 5,
            .texture = 0.22,
            .votes = 0.68,
            .wide_votes = 1.8,
            .speckled_wide_votes = 2.5,
            .blocks_wide_votes = 2.2,
            .repeating = 0.8,
            .rivalling = 0.6,
            .perfect = 1.94,
            .banding = 1.75,
            .claim_lead = 0.4,
            .claim_confidence = 5};

/* Every back end takes as long for fewer disparities than the first, and about as long for any
 * count up to a multiple of the second. */
enum { LEAST_DISPARITIES = 64, RANGE_STEP = 32 };

/* A shift of half a cell changes the signs of a coarse picture's slopes, so its blocks are wider
 * than a verdict's window and keep more of the slopes' size. */
enum { COARSE_WINDOW = 7, COARSE_PREFILTER_CAP = 31 };

/* Pixels of disparity beyond any range, whose substeps still fit in an integer. */
enum { FARTHEST = 1 << 20 };

static void choose_range(const osw_stereo_options *full, osw_interval possible,
                         osw_stereo_options *coarse) {
    const double last = full->min_disparity + full->disparities - 1.0;
    const double farthest = fmin(possible.low, full->min_disparity);
    const bool automatic = full->extend_range > 0;
    const double steps = (automatic ? tuning.automatic_reach : tuning.reach) * (last - farthest) /
                         (OSW_PAIR_CELL * RANGE_STEP);
    const double count =
        fmax((automatic ? ceil(steps) : round(steps)) * RANGE_STEP, LEAST_DISPARITIES);
    const double start = floor(farthest / OSW_PAIR_CELL);
    const double low = fmax(start, 1 - coarse->width);
    const double high = fmin(fmin(start + count - 1, coarse->width - 1),
                             ceil(fmax(possible.high, last) / OSW_PAIR_CELL));
    /* If not all fits, what is near matters more than what is far. */
    const double first = fmin(fmax(low, high - OSW_MAX_DISPARITIES + 1),
                              fmax(low, floor((double)full->min_disparity / OSW_PAIR_CELL)));
    coarse->min_disparity = (int32_t)first;
    coarse->disparities = (int32_t)fmax(1, fmin(high - first + 1, OSW_MAX_DISPARITIES));
}

static osw_stereo_options coarse_options(const osw_stereo_options *full, osw_interval possible) {
    const bool blocks = full->method == OSW_STEREO_BM;
    osw_stereo_options coarse = {.size = sizeof coarse,
                                 .width = osw_divide_up(full->width, OSW_PAIR_CELL),
                                 .height = osw_divide_up(full->height, OSW_PAIR_CELL),
                                 .method = full->method,
                                 .window = blocks ? COARSE_WINDOW : 0,
                                 .prefilter_cap = COARSE_PREFILTER_CAP,
                                 .uniqueness = 1,
                                 .speckle_size = OSW_OFF};
    choose_range(full, possible, &coarse);
    return coarse;
}

static double wide_votes_for(const osw_stereo_options *options) {
    return options->method == OSW_STEREO_BM   ? tuning.blocks_wide_votes
           : options->speckle_size == OSW_OFF ? tuning.speckled_wide_votes
                                              : tuning.wide_votes;
}

static int32_t over_window(double mean) { return (int32_t)ceil(mean * OSW_EVIDENCE_CELLS); }

osw_status osw_evidence_create(osw_arena *arena, const osw_stereo_options *options,
                               osw_interval possible, osw_evidence *evidence) {
    osw_stereo_options coarse = coarse_options(options, possible);
    OSW_TRY(osw_matcher_settle(&coarse, arena->error));
    const osw_extent cells = {coarse.width, coarse.height, 1};
    osw_quarter_args quarter = {.extent = {cells.width, cells.height, 2}};
    for (int32_t i = 0; i < 2; i++) {
        quarter.coarse_greys[i] = osw_plane_create(arena, cells.width, cells.height, 1);
        quarter.coarse_masks[i] = osw_plane_create(arena, cells.width, cells.height, 1);
    }
    int32_t *readings = osw_match_plane_create(arena, cells);
    int32_t *claims = osw_match_plane_create(arena, cells);
    *evidence = (osw_evidence){
        .quarter = quarter,
        .correlate = {.extent = cells,
                      .coarse_greys = {quarter.coarse_greys[0], quarter.coarse_greys[1]},
                      .min_disparity = options->min_disparity,
                      .disparities = options->disparities,
                      .coarse_min_disparity = coarse.min_disparity,
                      .infinity = (int32_t)lround(fmax(-FARTHEST, fmin(possible.low, FARTHEST)) *
                                                  OSW_SUBSTEPS),
                      .repeating = (int32_t)(tuning.repeating * OSW_FULL_ZNCC),
                      .rivalling = (int32_t)(tuning.rivalling * OSW_FULL_ZNCC),
                      .perfect = (int32_t)(tuning.perfect * OSW_FULL_ZNCC),
                      .readings = readings,
                      .claims = claims},
        .assess = {.extent = cells,
                   .least_texture = over_window(tuning.texture * OSW_FULL_ZNCC),
                   .least_votes = over_window(tuning.votes),
                   .least_wide_votes = over_window(wide_votes_for(options)),
                   .most_banding = over_window(tuning.banding),
                   .least_claim_score = over_window(tuning.claim_lead * OSW_FULL_ZNCC / 4),
                   .least_claim_confidence = over_window(tuning.claim_confidence),
                   .coarse_grey = quarter.coarse_greys[0],
                   .readings = readings,
                   .claims = claims,
                   .verdicts = osw_match_plane_create(arena, cells)}};
    OSW_TRY(arena->status);
    return osw_matcher_create(arena, &coarse, (osw_other_memory){0}, &evidence->matcher);
}

void osw_evidence_match(osw_evidence *evidence, osw_queue *queue, const osw_pair_frame *greys) {
    osw_quarter_args quarter = evidence->quarter;
    osw_pair_frame coarse = {0};
    for (int32_t i = 0; i < 2; i++) {
        quarter.greys[i] = greys->images[i];
        quarter.masks[i] = greys->masks[i];
        coarse.images[i] = quarter.coarse_greys[i];
        coarse.masks[i] = greys->masks[i].data != NULL ? quarter.coarse_masks[i] : (osw_picture){0};
    }
    OSW_LAUNCH(queue, quarter, &quarter);
    const osw_matched matched = osw_matcher_run(evidence->matcher, queue, &coarse);
    evidence->correlate.coarse_winners = matched.winners;
    evidence->correlate.coarse_matches = matched.matches;
}

void osw_evidence_assess(const osw_evidence *evidence, osw_queue *queue,
                         const osw_pair_frame *greys, const osw_matched *full) {
    osw_correlate_args correlate = evidence->correlate;
    correlate.greys[0] = greys->images[0];
    correlate.greys[1] = greys->images[1];
    correlate.winners = full->winners;
    correlate.matches = full->matches;
    OSW_LAUNCH(queue, correlate, &correlate);
    OSW_LAUNCH(queue, assess, &evidence->assess);
}
