/* The corner operations, a vector of pixels at a time. */
#include "kernels/simd/vector.h"

#include "kernels/lanes/corner_ribbons.h"

OSW_DEFINE_CORNER_KERNELS(OSW_TUNED)
