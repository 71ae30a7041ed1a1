#ifndef OSW_KERNELS_LANES_STEREO_H
#define OSW_KERNELS_LANES_STEREO_H

#include "kernels/arguments/stereo.h"
#include "kernels/lanes/picture.h"

#endif
