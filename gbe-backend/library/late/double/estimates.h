// Reciprocals and roots to within 1 ULP, of numbers in the range of a float. The math unit gives
// 22 bits, and one step of the third order the rest.
#pragma once
#include "late/exponent.h"
#include "words.h"

HELPER double inverse_of(double x) {
  double y = gen_rcp((float)x), error = FMA(-x, y, 1.0);
  return FMA(FMA(error, error, error), y, y);
}

// value / sqrt(1 - error), for a small error.
HELPER double corrected_root(double value, double error) {
  return FMA(value * error, FMA(error, 0.375, 0.5), value);
}

// It also takes zero.
HELPER double root_of(double x) {
  double y = gen_rsqrt((float)x + FLT_MIN), root = x * y;
  return corrected_root(root, FMA(-root, y, 1.0));
}

HELPER bool suits_math_unit(uint word) { return is_between_powers(word, -96, 96); }
