/* The child's runtime, as one unit. It does not depend on the target, so it is compiled once. */
#include "runtime.h"

#include "probes.c"
#include "strings.c"
#include "memory.c"
#include "faults.c"
#include "undefined.c"
#include "library.c"
#include "system.c"
#include "build.c"
#include "news.c"
#include "serve.c"
