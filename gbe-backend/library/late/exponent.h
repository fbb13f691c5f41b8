// Taking floats apart into a significand and an exponent, and putting them together.
#pragma once
#include "gen.h"

#define EXPONENTS(T, U, S, bits)                                                                   \
  HELPER bool is_regular(T x) { return x != 0 && ABS(x) < INFINITY; }                              \
                                                                                                   \
  /* For a regular x, a significand from 1 to 2 with x's sign. */                                  \
  HELPER T split(T x, private int *exponent) {                                                     \
    bool subnormal = ABS(x) < LEAST_NORMAL(T);                                                     \
    U word = BITS_AS(U, subnormal ? x * (T)0x1p60 : x), field = BITS_AS(U, (T)INFINITY);           \
    int biased = (word & field) >> FRACTION_BITS(T);                                               \
    *exponent = biased - EXPONENT_BIAS(T) - (subnormal ? 60 : 0);                                  \
    return BITS_AS(T, (word & ~field) | BITS_AS(U, (T)1));                                         \
  }                                                                                                \
                                                                                                   \
  /* For x from 1/2 to 2. The first product is exact, so the result is rounded once. */            \
  HELPER T join(T x, int exponent) {                                                               \
    int n = MIN(MAX(exponent, 8 - 2 * EXPONENT_BIAS(T)), 2 * EXPONENT_BIAS(T));                    \
    return x * T##_power(n >> 1) * T##_power(n - (n >> 1));                                        \
  }
EACH_FLOAT(EXPONENTS)
