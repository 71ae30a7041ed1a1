#include "base/memory.h"

#include <math.h>
#include <unistd.h>

double osw_physical_memory(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
}
