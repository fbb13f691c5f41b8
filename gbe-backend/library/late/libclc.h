// Takes functions from libclc. The build finds `clc_NAME`, with the mangled parameters after it,
// under its OpenCL name.
#pragma once
#include "gen.h"

// T is the type and t its mangled form.
#define UNARY(T, t, name)                                                                          \
  T clc_##name##t(T);                                                                              \
  BUILTIN T name(T x) { return clc_##name##t(x); }

// Corrects the sign of a zero, which is to be that of `sign`.
#define SIGNED_ZERO(T, t, name, sign)                                                              \
  T clc_##name##t(T);                                                                              \
  BUILTIN T name(T x) {                                                                            \
    T y = clc_##name##t(x);                                                                        \
    return y == 0 ? COPYSIGN(y, (T)(sign)) : y;                                                    \
  }
#define ODD(T, t, name) SIGNED_ZERO(T, t, name, x)

#define BINARY(T, t, name, Second, second)                                                         \
  T clc_##name##t##second(T, Second);                                                              \
  BUILTIN T name(T x, Second y) { return clc_##name##t##second(x, y); }

// libclc writes a second result to private memory.
#define WITH_RESULT(Result, call)                                                                  \
  {                                                                                                \
    Result second;                                                                                 \
    __typeof__(x) first = call;                                                                    \
    *result = second;                                                                              \
    return first;                                                                                  \
  }

#define LONG_TAIL(T, t)                                                                            \
  UNARY(T, t, acos) UNARY(T, t, acosh) UNARY(T, t, acospi)                                         \
  UNARY(T, t, asin) UNARY(T, t, asinh) UNARY(T, t, asinpi)                                         \
  ODD(T, t, atan) UNARY(T, t, atanh) ODD(T, t, atanpi)                                             \
  UNARY(T, t, cosh) UNARY(T, t, sinh) UNARY(T, t, tanh)                                            \
  SIGNED_ZERO(T, t, cospi, 1) ODD(T, t, sinpi)                                                     \
  SIGNED_ZERO(T, t, tanpi, ABS(x) >= 1 && TRUNC(x * (T)0.5) != x * (T)0.5 ? -x : x)                \
  UNARY(T, t, cbrt) ODD(T, t, erf) UNARY(T, t, lgamma) ODD(T, t, expm1) UNARY(T, t, log1p)         \
  BINARY(T, t, atan2, T, t) BINARY(T, t, atan2pi, T, t) BINARY(T, t, hypot, T, t)                  \
  BINARY(T, t, fmod, T, t) BINARY(T, t, remainder, T, t)                                           \
  BINARY(T, t, pow, T, t) BINARY(T, t, powr, T, t)                                                 \
  BINARY(T, t, pown, int, i)                                                                       \
  /* libclc flushes the smallest normal results, which only the first roots reach. */              \
  T clc_rootn##t##i(T, int);                                                                       \
  BUILTIN T rootn(T x, int n) { return n == 1 ? x : n == -1 ? 1 / x : clc_rootn##t##i(x, n); }     \
  T clc_lgamma_r##t##Pi(T, private int *);                                                         \
  BUILTIN T lgamma_r(T x, int *result) WITH_RESULT(int, clc_lgamma_r##t##Pi(x, &second))           \
  T clc_remquo##t##t##Pi(T, T, private int *);                                                     \
  BUILTIN T remquo(T x, T y, int *result) WITH_RESULT(int, clc_remquo##t##t##Pi(x, y, &second))
