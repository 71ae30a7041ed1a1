/* The thin layer over one instruction set, which the build chooses.
 *
 * Beside the 32-bit lanes of lanes/single.h it has `vb`, bytes, and `vh`, 16-bit halves. Both are
 * OSW_SEGMENTS segments of 16 bytes, and nothing crosses from one segment into the next. */
#ifndef OSW_KERNELS_SIMD_VECTOR_H
#define OSW_KERNELS_SIMD_VECTOR_H

#include "geometry/scalar.h"

/* A vector that passes through a call passes through memory. */
#undef OSW_INLINE
#define OSW_INLINE static inline __attribute__((always_inline))

#if defined(OSW_SIMD_AVX512)
#include "kernels/simd/avx512.h"
#define OSW_TUNED(name) osw_avx512_##name
#else
#include "kernels/simd/avx2.h"
#define OSW_TUNED(name) osw_avx2_##name
#endif

#include "kernels/simd/x86.h"

#endif
