/* Which side of an outline a pixel is on: neighbours of like tone vote for the near or far side. */
#ifndef OSW_KERNELS_LANES_VOTE_H
#define OSW_KERNELS_LANES_VOTE_H

#include "kernels/lanes/maths.h"

typedef struct osw_vote {
    vi tone;
    vi middle;       /* surfels above this are on the near side */
    vf lead;         /* the near side's votes less the far side's */
    vf strongest[2]; /* far, near */
    vi speaker[2];   /* the surfel that cast each side's strongest vote */
} osw_vote;

OSW_INLINE osw_vote osw_vote_begin(vi tone, vi farthest, vi nearest) {
    const osw_vote vote = {tone,
                           (farthest >> 1) + (nearest >> 1),
                           vf_of(0),
                           {vf_of(0), vf_of(0)},
                           {farthest, nearest}};
    return vote;
}

/* Unknown surfels have no say. */
OSW_INLINE void osw_vote_add(osw_vote *vote, vi surfel, vf closeness) {
    const vf difference = vf_from(OSW_TONE_OF(surfel) - vote->tone);
    const vf say =
        closeness * vf_from(OSW_CONFIDENCE_OF(surfel) + 48) / (16.0F + difference * difference);
    const vf weight = vf_if(vi_equal(surfel, vi_of(0)), vf_of(0), say);
    const vmask near = vi_less(vote->middle, surfel);
    vote->lead += vf_if(near, weight, 0.0F - weight);
    for (int32_t side = 0; side < 2; side++) {
        const vmask louder = (side ? near : v_not(near)) & vf_less(vote->strongest[side], weight);
        vote->strongest[side] = vf_if(louder, weight, vote->strongest[side]);
        vote->speaker[side] = vi_if(louder, surfel, vote->speaker[side]);
    }
}

OSW_INLINE vmask osw_vote_is_near(const osw_vote *vote) { return vf_less(vf_of(0), vote->lead); }

OSW_INLINE vi osw_vote_result(const osw_vote *vote) {
    return vi_if(osw_vote_is_near(vote), vote->speaker[1], vote->speaker[0]);
}

#endif
