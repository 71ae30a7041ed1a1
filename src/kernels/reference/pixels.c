/* The pixel operations and rectify, one pixel at a time. */
#include "kernels/lanes/single.h"

#include "kernels/lanes/exchange.h"
#include "kernels/lanes/exposure.h"
#include "kernels/lanes/pyramid.h"
#include "kernels/lanes/vector_operations.h"
#include "kernels/variants.h"

#define X(name) OSW_DEFINE_PIXEL_KERNEL(osw_reference_##name, name)
OSW_VECTOR_OPERATIONS(X)
OSW_SCALAR_OPERATIONS(X)

void osw_reference_rectify(const void *arguments, int32_t item, void *scratch) {
    (void)scratch;
    osw_rectify_patch(arguments, item);
}
