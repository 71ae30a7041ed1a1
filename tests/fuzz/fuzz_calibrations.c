/* A libFuzzer target for the calibration readers. docs/building.md says how to run it. It unpacks
 * each input in the working folder. */
#include "../io/sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool loaded = false;
    if (size > 0 && !survives_sample((const char *)data, size, &loaded)) {
        abort();
    }
    return 0;
}
