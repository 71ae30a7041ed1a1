/* What a GPU is, and whether the embedded kernels run on it. Nothing here starts the card. */
#ifndef OSW_DEVICE_CARD_H
#define OSW_DEVICE_CARD_H

#include "device/cuda_driver.h"

#include <omnisweep/context.h>

/* Sets `info`'s name and description as far as they are known, and the driver's handle for the
 * card. Fails with the reason that the card cannot be used. */
osw_status osw_card_examine(const osw_cuda *cuda, int32_t index, int *device, osw_device_info *info,
                            osw_error *error);

#endif
