// The long tail of maths, from libclc. The build finds `clc_NAME`, with the mangled parameters after
// it, under its OpenCL name.
#include "gen.h"

#define UNARY(name)                                                                                \
  float clc_##name##f(float);                                                                      \
  BUILTIN float name(float x) { return clc_##name##f(x); }

// Corrects the sign of a zero, which is to be that of `sign`.
#define SIGNED_ZERO(name, sign)                                                                    \
  float clc_##name##f(float);                                                                      \
  BUILTIN float name(float x) {                                                                    \
    float y = clc_##name##f(x);                                                                    \
    return y == 0 ? COPYSIGN(y, sign) : y;                                                         \
  }

#define BINARY(name)                                                                               \
  float clc_##name##ff(float, float);                                                              \
  BUILTIN float name(float x, float y) { return clc_##name##ff(x, y); }

UNARY(acospi) UNARY(asinpi)
SIGNED_ZERO(atanpi, x)
SIGNED_ZERO(tanpi, ABS(x) >= 1 && TRUNC(x * 0.5f) != x * 0.5f ? -x : x)
BINARY(atan2) BINARY(atan2pi)

// T is the type and t its mangled form.
#define LOG_GAMMA(T, t)                                                                            \
  /* libclc's reflection underflows for a tiny x, whose sign is immaterial. */                     \
  T clc_lgamma##t(T);                                                                              \
  BUILTIN T lgamma(T x) { return clc_lgamma##t(ABS(x) < (T)0x1p-60 ? ABS(x) : x); }                \
  /* libclc's sign is not 0 at the poles. */                                                       \
  BUILTIN T lgamma_r(T x, int *sign) {                                                             \
    T half_floor = FLOOR(x) * (T)0.5;                                                              \
    *sign = x > 0 ? 1 : !(FLOOR(x) < x) ? 0 : TRUNC(half_floor) == half_floor ? 1 : -1;            \
    return lgamma(x);                                                                              \
  }
LOG_GAMMA(float, f)
LOG_GAMMA(double, d)
