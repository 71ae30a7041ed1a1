/* The CPU back ends, one for each instruction set. */
#ifndef OSW_DEVICE_ISA_H
#define OSW_DEVICE_ISA_H

#include "kernels/launch.h"

#include <omnisweep/context.h>

/* As osw_context_options takes it. */
const char *osw_isa_name(osw_isa isa);

/* Sets `info`'s name and description. Fails with the reason that this one cannot be used. */
osw_status osw_isa_examine(osw_isa isa, osw_device_info *info, osw_error *error);

osw_isa osw_isa_fastest(void);

#endif
