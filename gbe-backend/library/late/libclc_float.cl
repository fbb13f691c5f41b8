// The long tail of single-precision maths.
#include "libclc.h"

LONG_TAIL(float, f)

BUILTIN float half_powr(float x, float y) { return powr(x, y); }
