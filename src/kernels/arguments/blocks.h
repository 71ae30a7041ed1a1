#ifndef OSW_KERNELS_ARGUMENTS_BLOCKS_H
#define OSW_KERNELS_ARGUMENTS_BLOCKS_H

#include "kernels/arguments/matches.h"
#include "kernels/launch.h"

#define OSW_BLOCKS_VECTOR_OPERATIONS(X)
#define OSW_BLOCKS_BLOCK_OPERATIONS(X)
#define OSW_BLOCKS_TUNED_OPERATIONS(X)
#define OSW_BLOCKS_TABLE

#endif
