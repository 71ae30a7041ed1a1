#include "device/isa.h"

#include "base/cpu.h"
#include "base/error.h"

#include <stdio.h>

#ifdef OSW_HAVE_X86_SIMD
#define X86_IS_BUILT true
#else
#define X86_IS_BUILT false
#endif

#ifdef OSW_HAVE_NEON
#define NEON_IS_BUILT true
#else
#define NEON_IS_BUILT false
#endif

static const struct {
    const char *name;
    const char *instructions;
    bool is_built;
} isas[OSW_ISA_COUNT] = {
    [OSW_ISA_REFERENCE] = {"cpu:reference", "plain C", true},
    [OSW_ISA_AVX2] = {"cpu:avx2", "AVX2, FMA and BMI2", X86_IS_BUILT},
    [OSW_ISA_AVX512] = {"cpu:avx512", "AVX-512 F, BW, DQ and VL", X86_IS_BUILT},
    [OSW_ISA_NEON] = {"cpu:neon", "64-bit ARM with NEON", NEON_IS_BUILT},
};

static osw_status check(osw_isa isa, osw_error *error) {
    const osw_cpu_features features = osw_cpu_detect();
    const bool offered[OSW_ISA_COUNT] = {[OSW_ISA_REFERENCE] = true,
                                         [OSW_ISA_AVX2] = features.avx2,
                                         [OSW_ISA_AVX512] = features.avx512,
                                         [OSW_ISA_NEON] = features.neon};
    if (!offered[isa]) {
        return OSW_FAIL(error, OSW_DEVICE_ERROR,
                        "%s needs %s, which this processor or system does not offer",
                        isas[isa].name, isas[isa].instructions);
    }
    if (!isas[isa].is_built) {
        return OSW_FAIL(error, OSW_DEVICE_ERROR, "omnisweep was built without %s", isas[isa].name);
    }
    return OSW_OK;
}

const char *osw_isa_name(osw_isa isa) { return isas[isa].name; }

osw_status osw_isa_examine(osw_isa isa, osw_device_info *info, osw_error *error) {
    (void)snprintf(info->name, sizeof info->name, "%s", isas[isa].name);
    osw_cpu_name(info->description, sizeof info->description);
    return check(isa, error);
}

osw_isa osw_isa_fastest(void) {
    int isa = OSW_ISA_COUNT - 1;
    while (isa > OSW_ISA_REFERENCE && check((osw_isa)isa, NULL) != OSW_OK) {
        isa--;
    }
    return (osw_isa)isa;
}
