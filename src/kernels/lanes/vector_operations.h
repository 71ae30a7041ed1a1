/* Every operation of OSW_VECTOR_OPERATIONS. Include the lanes' own header first. */
#ifndef OSW_KERNELS_LANES_VECTOR_OPERATIONS_H
#define OSW_KERNELS_LANES_VECTOR_OPERATIONS_H

#include "kernels/lanes/blocks.h"
#include "kernels/lanes/evidence.h"
#include "kernels/lanes/map.h"
#include "kernels/lanes/near.h"
#include "kernels/lanes/prepare.h"
#include "kernels/lanes/probe.h"
#include "kernels/lanes/stereo.h"
#include "kernels/lanes/surfels.h"
#include "kernels/lanes/temporal.h"
#include "kernels/lanes/tidy.h"
#include "kernels/lanes/warp.h"
#include "kernels/lanes/warp_layer.h"

#endif
