/* On its own, because the other shared libraries copy this function with all that its file holds.
 */
#include "device/context.h"

osw_pool *osw_context_pool(const osw_context *context) { return context->pool; }
