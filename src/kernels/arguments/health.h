/* Camera health: which cameras a frame can rely on, and how noisy they are. */
#ifndef OSW_KERNELS_ARGUMENTS_HEALTH_H
#define OSW_KERNELS_ARGUMENTS_HEALTH_H

#include "kernels/arguments/common.h"

typedef struct osw_health {
    uint32_t usable;          /* a bit for each camera whose state is OSW_CAMERA_OK */
    float noise[OSW_CAMERAS]; /* a grey value's standard deviation, in the picture's own levels */
} osw_health;

#endif
