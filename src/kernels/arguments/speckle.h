#ifndef OSW_KERNELS_ARGUMENTS_SPECKLE_H
#define OSW_KERNELS_ARGUMENTS_SPECKLE_H

#include "kernels/arguments/matches.h"
#include "kernels/launch.h"

#define OSW_SPECKLE_VECTOR_OPERATIONS(X)
#define OSW_SPECKLE_BLOCK_OPERATIONS(X)
#define OSW_SPECKLE_TUNED_OPERATIONS(X)
#define OSW_SPECKLE_TABLE

#endif
