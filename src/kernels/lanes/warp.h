#ifndef OSW_KERNELS_LANES_WARP_H
#define OSW_KERNELS_LANES_WARP_H

#include "kernels/arguments/warp.h"
#include "kernels/lanes/picture.h"

#endif
