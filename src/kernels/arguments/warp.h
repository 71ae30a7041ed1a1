#ifndef OSW_KERNELS_ARGUMENTS_WARP_H
#define OSW_KERNELS_ARGUMENTS_WARP_H

#include "kernels/arguments/matches.h"
#include "kernels/launch.h"

#define OSW_WARP_VECTOR_OPERATIONS(X)
#define OSW_WARP_BLOCK_OPERATIONS(X)
#define OSW_WARP_TUNED_OPERATIONS(X)
#define OSW_WARP_TABLE

#endif
