/* Seeded random numbers that are the same on every platform. */
#ifndef OSW_SIMULATE_RANDOM_H
#define OSW_SIMULATE_RANDOM_H

#include <stdint.h>

/* SplitMix64's step and mixer. */
static inline uint64_t osw_scramble(uint64_t bits) {
    bits += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* Advances the state, so never call it twice in one expression. */
static inline double osw_draw(uint64_t *state, double low, double high) {
    *state = osw_scramble(*state);
    return low + (high - low) * (double)(*state >> 11) * 0x1p-53;
}

/* Close to normal, with deviation 1: the sum of four uniform numbers. */
static inline float osw_normal_from(uint64_t key) {
    const uint64_t bits = osw_scramble(key);
    const uint64_t sum =
        (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return ((float)(int32_t)sum - 2 * 65535.0F) * (1.7320508F / 65536);
}

#endif
