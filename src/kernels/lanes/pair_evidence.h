/* The evidence for a pair's matches: quarter, correlate, assess and review. */
#ifndef OSW_KERNELS_LANES_PAIR_EVIDENCE_H
#define OSW_KERNELS_LANES_PAIR_EVIDENCE_H

#include "kernels/arguments/pair_evidence.h"
#include "kernels/lanes/check.h"

/* Four neighbouring greys from column x on, the first in the lowest byte. They are moved to lie
 * inside the picture, and the last repeats in one that is narrower than that. */
OSW_INLINE vi osw_read_four(const osw_picture *grey, vi x, int32_t y) {
    const uint8_t *row = osw_picture_row(grey, osw_clamp(y, 0, grey->height - 1));
    const int32_t last = osw_min(grey->width, OSW_PAIR_CELL) - 1;
    const vi first = vi_clamp(x, 0, grey->width - 1 - last);
#if OSW_LANES > 1
    if (last == OSW_PAIR_CELL - 1) {
        return vi_gather_at(row, first);
    }
#endif
    const uint8_t *at = row + vi_first(first);
    return vi_of((int32_t)(at[0] | at[osw_min(1, last)] << 8 | at[osw_min(2, last)] << 16 |
                           (uint32_t)at[last] << 24));
}

/* The same for row y of the cells from x on, which vectors and a GPU load whole where they can. */
OSW_INLINE vi osw_read_cell_row(const osw_picture *grey, int32_t x, int32_t y) {
#if OSW_LANES > 1 || defined(__CUDACC__)
    const uint8_t *at = osw_picture_row(grey, osw_min(y, grey->height - 1)) + x * OSW_PAIR_CELL;
    if ((x + OSW_LANES) * OSW_PAIR_CELL <= grey->width &&
        (OSW_LANES > 1 || (uintptr_t)at % sizeof(int32_t) == 0)) {
        return vi_load((const int32_t *)(const void *)at);
    }
#endif
    return osw_read_four(grey, vi_counting(x) * OSW_PAIR_CELL, y);
}

OSW_INLINE void osw_quarter_at(const osw_quarter_args *args, int32_t x, int32_t y, int32_t layer) {
    vi sum = vi_of(0);
    for (int32_t j = 0; j < OSW_PAIR_CELL; j++) {
        sum += vi_byte_distance(osw_read_cell_row(&args->greys[layer], x, y * OSW_PAIR_CELL + j),
                                vi_of(0));
    }
    osw_write_bytes(&args->coarse_greys[layer], x, y, (sum + 8) >> 4);
    if (args->masks[layer].data != NULL) {
        vi least = vi_of(255);
        for (int32_t j = 0; j < OSW_PAIR_CELL; j++) {
            const vi four = osw_read_cell_row(&args->masks[layer], x, y * OSW_PAIR_CELL + j);
            for (int32_t i = 0; i < OSW_PAIR_CELL; i++) {
                least = vi_min(least, four >> 8 * i & 255);
            }
        }
        osw_write_bytes(&args->coarse_masks[layer], x, y, least);
    }
}

/* How 4×4 pixels vary along their rows: the upper and the lower pair of rows each give the three
 * Walsh-Hadamard coefficients beside their mean. */
#define OSW_VARIATIONS 6

typedef struct osw_variation {
    vi coefficients[OSW_VARIATIONS];
    vf energy;
} osw_variation;

/* The energy of a standard deviation of 0.4 grey levels, a little more than rounding leaves. */
#define OSW_ROUNDING_ENERGY 20

OSW_INLINE osw_variation osw_variation_of(const vi rows[OSW_PAIR_CELL]) {
    osw_variation found;
    for (int32_t half = 0; half < 2; half++) {
        const vi upper = rows[2 * half];
        const vi lower = rows[2 * half + 1];
        const vi even = (upper & 0xFF00FF) + (lower & 0xFF00FF);
        const vi odd = (upper >> 8 & 0xFF00FF) + (lower >> 8 & 0xFF00FF);
        const vi left_step = (even & 0xFFFF) - (odd & 0xFFFF);
        const vi right_step = (even >> 16) - (odd >> 16);
        found.coefficients[3 * half] = ((even + odd) & 0xFFFF) - ((even + odd) >> 16);
        found.coefficients[3 * half + 1] = left_step + right_step;
        found.coefficients[3 * half + 2] = left_step - right_step;
    }
    vi energy = vi_of(OSW_ROUNDING_ENERGY);
    for (int32_t k = 0; k < OSW_VARIATIONS; k++) {
        energy += found.coefficients[k] * found.coefficients[k];
    }
    found.energy = vf_from(energy);
    return found;
}

OSW_INLINE osw_variation osw_variation_at(const osw_picture *grey, vi left, int32_t top) {
    vi rows[OSW_PAIR_CELL];
    for (int32_t j = 0; j < OSW_PAIR_CELL; j++) {
        rows[j] = osw_read_four(grey, left, top + j);
    }
    return osw_variation_of(rows);
}

/* Between -OSW_FULL_ZNCC and OSW_FULL_ZNCC. */
OSW_INLINE vi osw_zncc_with(const osw_variation *own, const osw_picture *other, vi left,
                            int32_t top) {
    const osw_variation theirs = osw_variation_at(other, left, top);
    vi shared = vi_of(0);
    for (int32_t k = 0; k < OSW_VARIATIONS; k++) {
        shared += own->coefficients[k] * theirs.coefficients[k];
    }
    /* A GPU divides zero slowly, so the reciprocal is taken. */
    return vi_truncate(vf_from(shared) * (OSW_FULL_ZNCC / vf_sqrt(own->energy * theirs.energy)));
}

/* The left picture in a cell, and in the 4×4 cells round it. */
typedef struct osw_cell_patches {
    osw_variation fine;
    osw_variation coarse;
} osw_cell_patches;

/* Returns the sum of both patches' ZNCC at a disparity, which is in substeps of a pixel. */
OSW_INLINE vi osw_shared_texture(const osw_correlate_args *args, const osw_cell_patches *own,
                                 int32_t x, int32_t y, vi disparity, vi *coarse) {
    const vi pixels = (disparity + OSW_SUBSTEPS / 2) >> 6;
    const vi cells = (disparity + OSW_PAIR_CELL * OSW_SUBSTEPS / 2) >> 8;
    /* From where the left patches lie once they are moved inside the picture. */
    const vi fine_left = vi_min(vi_counting(x) * OSW_PAIR_CELL,
                                vi_of(osw_max(args->greys[0].width - OSW_PAIR_CELL, 0)));
    const vi coarse_left =
        vi_clamp(vi_counting(x - 2), 0, osw_max(args->extent.width - OSW_PAIR_CELL, 0));
    *coarse = osw_zncc_with(&own->coarse, &args->coarse_greys[1], coarse_left - cells, y - 2);
    return *coarse +
           osw_zncc_with(&own->fine, &args->greys[1], fine_left - pixels, y * OSW_PAIR_CELL);
}

/* In substeps of a pixel. */
OSW_INLINE vi osw_coarse_disparity(vi match, int32_t coarse_min_disparity) {
    return (OSW_POSITION_OF(match) + coarse_min_disparity * OSW_SUBSTEPS) * OSW_PAIR_CELL;
}

/* A coarse match is good to about half a cell. */
#define OSW_COARSE_ERROR (OSW_PAIR_CELL * OSW_SUBSTEPS / 2)

/* A full match with this confidence needs no coarse one to agree: thin things have none. */
#define OSW_SURE_ALONE 32

OSW_INLINE void osw_correlate_at(const osw_correlate_args *args, int32_t x, int32_t y,
                                 int32_t layer) {
    (void)layer;
    const osw_picture *left = &args->greys[0];
    const int32_t cell = y * osw_match_pitch(args->extent.width) + x;
    const vi middle =
        vi_min(vi_counting(x) * OSW_PAIR_CELL + 2, vi_of(left->width - 1)) +
        osw_min(y * OSW_PAIR_CELL + 2, left->height - 1) * osw_match_pitch(left->width);
    const vi winner = vi_gather(args->winners, middle);
    const vi disparity = OSW_POSITION_OF(winner) + args->min_disparity * OSW_SUBSTEPS;
    vi rows[OSW_PAIR_CELL];
    for (int32_t j = 0; j < OSW_PAIR_CELL; j++) {
        rows[j] = osw_read_cell_row(left, x, y * OSW_PAIR_CELL + j);
    }
    const osw_cell_patches own = {
        osw_variation_of(rows),
        osw_variation_at(&args->coarse_greys[0], vi_counting(x - 2), y - 2)};
    vi coarse_zncc;
    const vi texture = vi_if(vi_less(winner, vi_of(0)), vi_of(0),
                             osw_shared_texture(args, &own, x, y, disparity, &coarse_zncc));

    const vi coarse = vi_load(args->coarse_matches + cell);
    const vmask has_coarse = vi_less(vi_of(-1), coarse);
    const vi coarse_disparity = osw_coarse_disparity(coarse, args->coarse_min_disparity);
    const vi other =
        osw_coarse_disparity(vi_load(args->coarse_winners + cell), args->coarse_min_disparity);
    const vi match = vi_gather(args->matches, middle);
    const vmask passed = vi_less(vi_of(-1), match);
    const vmask sure = vi_less(vi_of((OSW_SURE_ALONE << 16) - 1), match);
    const vmask agrees =
        has_coarse & vi_less(vi_abs(coarse_disparity - disparity), vi_of(2 * OSW_COARSE_ERROR + 1));
    const vmask repeats = vi_less(vi_of(3 * OSW_COARSE_ERROR), vi_abs(other - disparity)) &
                          vi_less(vi_of(args->repeating), coarse_zncc);
    const vi votes = vi_if(repeats, vi_of(0), vi_of(OSW_NO_VOTES)) +
                     vi_if(passed, vi_of(1), vi_of(0)) + vi_if(agrees | sure, vi_of(1), vi_of(0));
    const vmask burnt =
        vi_less(vi_of(OSW_BURNT_GREY), osw_load_bytes(&args->coarse_greys[0], x, y));
    vi_store(args->readings + cell,
             vi_if(burnt, vi_of(1 << 24), vi_of(0)) | votes << 16 | (texture + 2 * OSW_FULL_ZNCC));

    const int32_t lowest = args->min_disparity * OSW_SUBSTEPS;
    const int32_t highest = lowest + (args->disparities - 1) * OSW_SUBSTEPS;
    const vmask outside =
        has_coarse & (vi_less(coarse_disparity, vi_of(lowest - OSW_COARSE_ERROR)) |
                      vi_less(vi_of(highest + OSW_COARSE_ERROR), coarse_disparity));
    vi claim = vi_of(OSW_NO_MATCH);
    if (v_any(outside)) {
        /* A match at the range's end is no rival to one just past it, but the same surface. */
        const vmask at_end = vi_less(disparity, vi_of(lowest + OSW_SUBSTEPS)) |
                             vi_less(vi_of(highest - OSW_SUBSTEPS), disparity);
        const vmask same =
            at_end & vi_less(vi_abs(coarse_disparity - disparity), vi_of(4 * OSW_COARSE_ERROR));
        const vi lead = osw_shared_texture(args, &own, x, y, coarse_disparity, &coarse_zncc) -
                        vi_if(same, vi_of(0), texture);
        const vi score = vi_clamp((lead >> 2) + OSW_EVEN_CLAIM, 0, 127);
        claim = vi_if(outside, score << 24 | (coarse & 0xFFFFFF), claim);
    }
    vi_store(args->claims + cell, claim);
}

/* The cell's coarse match if the cells round it bear its claim out, or else `otherwise`. */
OSW_INLINE vi osw_weigh_claim(const osw_assess_args *args, int32_t x, int32_t y, vi claim,
                              vi otherwise) {
    vi score = vi_of(0);
    vi confidence = vi_of(0);
    for (int32_t j = -OSW_EVIDENCE_RADIUS; j <= OSW_EVIDENCE_RADIUS; j++) {
        for (int32_t i = -OSW_EVIDENCE_RADIUS; i <= OSW_EVIDENCE_RADIUS; i++) {
            const vi other = osw_load_matches(args->claims, args->extent, x + i, y + j);
            const vmask same = vi_less(vi_of(-1), other) &
                               vi_less(vi_abs(OSW_POSITION_OF(other) - OSW_POSITION_OF(claim)),
                                       vi_of(OSW_SUBSTEPS + 1));
            score += vi_if(same, OSW_SCORE_OF(other) - OSW_EVEN_CLAIM, vi_of(0));
            confidence += vi_if(same, OSW_CERTAINTY_OF(other), vi_of(0));
        }
    }
    const vmask upheld =
        vi_less(vi_of(-1), claim) & v_not(vi_less(score, vi_of(args->least_claim_score)) |
                                          vi_less(confidence, vi_of(args->least_claim_confidence)));
    const vi mean = vi_truncate(vf_from(confidence) * (1.0F / OSW_EVIDENCE_CELLS));
    return vi_if(upheld,
                 vi_min(mean + OSW_CONFIDENCE_OF_AGREEMENT, vi_of(255)) << 16 |
                     OSW_POSITION_OF(claim),
                 otherwise);
}

OSW_INLINE void osw_assess_at(const osw_assess_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    vi sum = vi_of(0);
    vi sparse = vi_of(0);
    vi adjacent = vi_of(0);
    for (int32_t j = -OSW_EVIDENCE_RADIUS; j <= OSW_EVIDENCE_RADIUS; j++) {
        for (int32_t i = -OSW_EVIDENCE_RADIUS; i <= OSW_EVIDENCE_RADIUS; i++) {
            const vi reading = osw_load_matches(args->readings, args->extent, x + i, y + j);
            sum += reading;
            sparse += osw_load_matches(args->readings, args->extent, x + i * OSW_SPARSE_STEP,
                                       y + j * OSW_SPARSE_STEP);
            adjacent |= osw_abs(i) <= 1 && osw_abs(j) <= 1 ? reading : vi_of(0);
        }
    }
    const vi texture = (sum & 0xFFFF) - OSW_EVIDENCE_CELLS * 2 * OSW_FULL_ZNCC;
    const vi votes = (sum >> 16 & 255) - OSW_EVIDENCE_CELLS * OSW_NO_VOTES;
    const vi wide_votes = votes + (sparse >> 16 & 255) - OSW_EVIDENCE_CELLS * OSW_NO_VOTES;
    const vmask lacking = vi_less(texture, vi_of(args->least_texture)) |
                          vi_less(votes, vi_of(args->least_votes)) |
                          vi_less(wide_votes, vi_of(args->least_wide_votes));
    vi verdict = vi_if(lacking, vi_of(OSW_FULL_VERDICT), vi_of(OSW_FULL_VERDICT | OSW_EVIDENT)) |
                 (adjacent >> 24) * OSW_BESIDE_BURNT;
    const int32_t cell = y * osw_match_pitch(args->extent.width) + x;
    const vi claim = vi_load(args->claims + cell);
    if (v_any(vi_less(vi_of(-1), claim))) {
        verdict = osw_weigh_claim(args, x, y, claim, verdict);
    }
    vi_store(args->verdicts + cell, verdict);
}

/* The verdicts of the pixels from x on, in a picture of this width. */
OSW_INLINE vi osw_load_verdicts(const int32_t *verdicts, int32_t width, int32_t x, int32_t y) {
    const int32_t pitch = osw_match_pitch(osw_divide_up(width, OSW_PAIR_CELL));
    const int32_t first = (x >> 2) & -OSW_LANES;
    return vi_pick(vi_load(verdicts + (y >> 2) * pitch + first), (vi_counting(x) >> 2) - first);
}

/* In factors of √2. A hole reads as the highest position, so it counts as nearer. */
OSW_INLINE vi osw_dissent_of(vi other, vi position) {
    const vi theirs = OSW_POSITION_OF(other);
    return vi_if(vi_less(theirs, position - OSW_SUPPORTING), vi_of(2),
                 vi_if(vi_less(position + OSW_SUPPORTING, theirs), vi_of(1), vi_of(0)));
}

OSW_INLINE vi osw_count_dissent(const osw_review_args *args, int32_t x, int32_t y, vi position) {
    const osw_extent extent = args->extent;
    const int32_t reach = args->reach;
    vi dissent = vi_of(0);
    if (osw_within_row(x - reach, extent.width - 2 * reach)) {
        const int32_t pitch = osw_match_pitch(extent.width);
        const int32_t *above = args->rough + osw_max(y - reach, 0) * pitch + x;
        const int32_t *level = args->rough + y * pitch + x;
        const int32_t *below = args->rough + osw_min(y + reach, extent.height - 1) * pitch + x;
        const int32_t *const others[8] = {above - reach, above,         above + reach,
                                          level - reach, level + reach, below - reach,
                                          below,         below + reach};
        for (int32_t k = 0; k < 8; k++) {
            dissent += osw_dissent_of(vi_load(others[k]), position);
        }
        return dissent;
    }
    /* The pixel itself is among these nine, and agrees. */
    for (int32_t k = 0; k < 9; k++) {
        dissent += osw_dissent_of(
            osw_load_matches(args->rough, extent, x + (k % 3 - 1) * reach, y + (k / 3 - 1) * reach),
            position);
    }
    return dissent;
}

OSW_INLINE void osw_review_at(const osw_review_args *args, int32_t x, int32_t y, int32_t layer) {
    (void)layer;
    const int32_t pitch = osw_match_pitch(args->extent.width);
    const vi own = vi_load(args->rough + y * pitch + x);
    const vi position = OSW_POSITION_OF(own);
    const vi dissent = osw_count_dissent(args, x, y, position);
    /* 181 / 256 is 1 / √2. */
    const vi scaled = (OSW_CERTAINTY_OF(own) + OSW_CONFIDENCE_OF_AGREEMENT) *
                      vi_if(vi_equal(dissent & 1, vi_of(0)), vi_of(256), vi_of(181));
    const vi confidence = vi_clamp(scaled >> (8 + (dissent >> 1)), 1, 255);

    const vi verdict = osw_load_verdicts(args->verdicts, args->extent.width, x, y);
    vmask removed =
        vi_less(own, vi_of(0)) | vi_less(vi_of(-1), verdict) | osw_masked(&args->mask, x, y);
    const vmask beside_burnt = vi_less(vi_of(0), verdict & OSW_BESIDE_BURNT);
    if (v_any(beside_burnt)) {
        removed = removed | (beside_burnt &
                             vi_less(vi_of(OSW_BURNT_GREY), osw_load_bytes(&args->grey, x, y)));
    }
    const vmask doubted = vi_equal(verdict & OSW_EVIDENT, vi_of(0)) |
                          vi_less(confidence, vi_of(args->least_confidence));
    removed = removed | (doubted & vi_less(confidence, vi_of(args->least_guess)));
    vi_store(
        args->matches + y * pitch + x,
        vi_if(removed, vi_of(OSW_NO_MATCH), vi_if(doubted, position, confidence << 16 | position)));
}

#endif
