/* A loop that a team shares: the threads of a one-warp block on a GPU, and one thread on a CPU.
 * Members only combine integers, so the result does not depend on the team's size. Every member
 * must reach each call below, except osw_team_add. */
#ifndef OSW_KERNELS_LANES_TEAM_H
#define OSW_KERNELS_LANES_TEAM_H

#include "geometry/scalar.h"

#ifdef __CUDACC__

#define OSW_TEAM_SIZE 32
#define OSW_TEAM_MEMBER ((int32_t)threadIdx.x)

#define OSW_TEAM_REDUCTION(name, type, combined)                                                   \
    OSW_INLINE type osw_team_##name(type own) {                                                    \
        for (int32_t lanes = OSW_TEAM_SIZE / 2; lanes > 0; lanes /= 2) {                           \
            const type other = __shfl_xor_sync(0xFFFFFFFFU, own, lanes);                           \
            own = combined;                                                                        \
        }                                                                                          \
        return own;                                                                                \
    }

/* Makes what the members have stored visible to each other. */
OSW_INLINE void osw_team_meet(void) { __syncwarp(); }
OSW_INLINE void osw_team_add(int32_t *shared, int32_t value) { atomicAdd(shared, value); }

#else

#define OSW_TEAM_SIZE 1
#define OSW_TEAM_MEMBER 0

#define OSW_TEAM_REDUCTION(name, type, combined)                                                   \
    OSW_INLINE type osw_team_##name(type own) { return own; }

OSW_INLINE void osw_team_meet(void) {}
OSW_INLINE void osw_team_add(int32_t *shared, int32_t value) { *shared += value; }

#endif

OSW_TEAM_REDUCTION(sum, int32_t, own + other)
OSW_TEAM_REDUCTION(long_sum, int64_t, own + other)
OSW_TEAM_REDUCTION(wrapping_sum, uint32_t, own + other)
OSW_TEAM_REDUCTION(max, int32_t, osw_max(own, other))
OSW_TEAM_REDUCTION(union, uint32_t, own | other)

/* The caller's share of the indices below `count`. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name that is declared
#define OSW_TEAM_FOR(i, count) for (int32_t i = OSW_TEAM_MEMBER; i < (count); i += OSW_TEAM_SIZE)

#endif
