/* Arithmetic that gives the same bits in C and in CUDA. */
#ifndef OSW_GEOMETRY_SCALAR_H
#define OSW_GEOMETRY_SCALAR_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define OSW_INLINE static __device__ __forceinline__
#define OSW_OUT_OF_LINE OSW_INLINE /* on a GPU a call costs more registers than it saves */
#else
#define OSW_INLINE static inline
#define OSW_OUT_OF_LINE static __attribute__((noinline, unused))
#endif

#define OSW_PI 3.14159265358979323846

OSW_INLINE int32_t osw_min(int32_t a, int32_t b) { return a < b ? a : b; }
OSW_INLINE int32_t osw_max(int32_t a, int32_t b) { return a > b ? a : b; }
OSW_INLINE int32_t osw_abs(int32_t a) { return a < 0 ? -a : a; }
OSW_INLINE int32_t osw_divide_up(int32_t a, int32_t b) { return (a + b - 1) / b; }
OSW_INLINE int32_t osw_round_up(int32_t a, int32_t b) { return osw_divide_up(a, b) * b; }

OSW_INLINE int32_t osw_lowest_bit(uint32_t set) {
#ifdef __CUDACC__
    return __ffs(set) - 1;
#else
    return __builtin_ctz(set);
#endif
}

OSW_INLINE int32_t osw_clamp(int32_t a, int32_t low, int32_t high) {
    return osw_min(osw_max(a, low), high);
}

#endif
