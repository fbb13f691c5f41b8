// The single-precision exponential. Polynomials in this folder are least-squares fits at Chebyshev
// nodes, with each coefficient rounded before the higher ones were fitted.
#pragma once
#include "gen.h"

// Constants in two parts: the nearest float, and what that leaves.
#define LN2 ((float2)(0x1.62e43p-1f, -0x1.05c61p-29f))
#define LOG10_2 ((float2)(0x1.344136p-2f, -0x1.ec10cp-27f))

// 2^n e^r, for |r| up to ln(2)/2 and a whole n from -250 to 250.
HELPER float scaled_exp(float n, float r) {
  float near_one = POLYNOMIAL(float, r, 0.0013935765f, 0.00836923346f, 0.0416664556f, 0.166665152f,
                              0.5f, 1, 1);
  int whole = n;
  return near_one * float_power(whole >> 1) * float_power(whole - (whole >> 1));
}

// Unlike a clamp, this keeps a NaN.
HELPER float limited(float x, float limit) { return ABS(x) > limit ? COPYSIGN(limit, x) : x; }

// x - n c, with no rounding of the product.
HELPER float reduced(float x, float n, float2 c) { return FMA(-n, c.y, FMA(-n, c.x, x)); }

HELPER float exponential(float x) {
  x = limited(x, 128);
  float n = RINT(x * M_LOG2E_F);
  return scaled_exp(n, reduced(x, n, LN2));
}
