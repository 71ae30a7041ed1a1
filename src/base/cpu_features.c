#include "base/cpu.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

static void name_architecture(char *name, size_t capacity) {
    struct utsname system;
    (void)snprintf(name, capacity, "%s processor",
                   uname(&system) == 0 ? system.machine : "unknown");
}

#ifdef __x86_64__
#include <cpuid.h>

/* The registers that the system saves, in XCR0. */
#define SAVES_YMM 0x06U
#define SAVES_ZMM 0xE0U

#define FIRST_BRAND_LEAF 0x80000002U

typedef struct cpuid_leaf {
    unsigned eax, ebx, ecx, edx;
} cpuid_leaf;

/* All zero for a leaf that the processor lacks. */
static cpuid_leaf read_leaf(unsigned number) {
    cpuid_leaf leaf = {0};
    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static unsigned saved_registers(void) {
    unsigned low = 0;
    unsigned high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* The features are those that cmake/Core.cmake compiles for. */
osw_cpu_features osw_cpu_detect(void) {
    osw_cpu_features features = {0};
    if (has_all(read_leaf(1).ecx, bit_OSXSAVE | bit_AVX | bit_FMA)) {
        const unsigned saved = saved_registers();
        const unsigned extended = read_leaf(7).ebx;
        features.avx2 = has_all(saved, SAVES_YMM) && has_all(extended, bit_AVX2 | bit_BMI2);
        features.avx512 =
            features.avx2 && has_all(saved, SAVES_ZMM) &&
            has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    }
    return features;
}

void osw_cpu_name(char *name, size_t capacity) {
    char brand[3 * sizeof(cpuid_leaf) + 1] = {0};
    for (unsigned i = 0; i < 3; i++) {
        const cpuid_leaf leaf = read_leaf(FIRST_BRAND_LEAF + i);
        memcpy(brand + i * sizeof leaf, &leaf, sizeof leaf);
    }
    const char *start = brand + strspn(brand, " ");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ') {
        length--;
    }
    if (length == 0) {
        name_architecture(name, capacity);
    } else {
        (void)snprintf(name, capacity, "%.*s", (int)length, start);
    }
}

#else

osw_cpu_features osw_cpu_detect(void) {
    osw_cpu_features features = {0};
#ifdef __aarch64__
    features.neon = true; /* the calling convention itself needs it */
#endif
    return features;
}

void osw_cpu_name(char *name, size_t capacity) { name_architecture(name, capacity); }

#endif
