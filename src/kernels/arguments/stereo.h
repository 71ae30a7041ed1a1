#ifndef OSW_KERNELS_ARGUMENTS_STEREO_H
#define OSW_KERNELS_ARGUMENTS_STEREO_H

#include "kernels/arguments/matches.h"
#include "kernels/launch.h"

#define OSW_STEREO_VECTOR_OPERATIONS(X)
#define OSW_STEREO_BLOCK_OPERATIONS(X)
#define OSW_STEREO_TUNED_OPERATIONS(X)
#define OSW_STEREO_TABLE

#endif
