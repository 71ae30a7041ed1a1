#include <omnisweep/status.h>

const char *osw_version(void) { return OSW_VERSION; }
