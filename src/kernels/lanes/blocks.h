#ifndef OSW_KERNELS_LANES_BLOCKS_H
#define OSW_KERNELS_LANES_BLOCKS_H

#include "kernels/arguments/blocks.h"
#include "kernels/lanes/picture.h"

#endif
