// Parts of the double-precision exponential and logarithm. Polynomials in this folder are series, or
// minimax fits by Remez's method.
#pragma once
#include "estimates.h"

// Constants in two parts. The first has 40 bits, so its product with an exponent is exact.
#define LN2 ((double2)(0x1.62e42fefa2p-1, 0x1.9ef35793c7673p-41))
#define LOG10_2 ((double2)(0x1.34413509f6p-2, 0x1.9fef311f12b35p-42))

// Up to this size of x, e^x is a normal number.
#define ORDINARY_EXPONENT 704.0

// The whole number nearest to x times `factor`.
HELPER double nearest_multiple(double x, double factor, private int *whole) {
  double rounded = FMA(x, factor, ROUNDER(double));
  *whole = low_word(rounded);
  return rounded - ROUNDER(double);
}

// x - n c, with no rounding of the product.
HELPER double reduced(double x, double n, double2 c) { return FMA(-n, c.y, FMA(-n, c.x, x)); }

// The r and n for which e^x is 2^n e^r, with |r| up to ln(2)/2.
HELPER double split_exponent(double x, private int *n) {
  return reduced(x, nearest_multiple(x, M_LOG2E, n), LN2);
}

// (e^r - 1 - r) / r^2, for such an r.
HELPER double curvature(double r) {
  return POLYNOMIAL(double, r, 2.5110041537338367e-08, 2.7620088347134527e-07,
                    2.755724235737548e-06, 2.4801521296324164e-05, 0.00019841269886574029,
                    0.0013888888917213352, 0.008333333333322212, 0.04166666666662413,
                    0.16666666666666674, 0.5000000000000001);
}

HELPER double small_exponential(double r) { return FMA(FMA(curvature(r), r, 1.0), r, 1.0); }

// x 2^n, where that is a normal number.
HELPER double scaled(double x, int n) { return with_high_word(x, high_word(x) + ((uint)n << 20)); }

// b^x, given that it is m 2^n unless x is far out.
HELPER double finished_power(double m, int n, double x, double ordinary) {
  if (!RARELY(size_word(x) >= high_word(ordinary)))
    return scaled(m, n);
  double extreme = x < 0 ? 0 : x * INFINITY;
  return ABS(x) < 2 * ordinary ? join(m, n) : extreme;
}

// The m for which a positive, normal x is m 2^n, and m lies between the roots of 1/2 and 2.
HELPER double significand_near_one(double x, private int *n) {
  *n = (int)(high_word(x) - high_word(M_SQRT1_2)) >> 20;
  return scaled(x, -*n);
}

HELPER bool is_positive_normal(double x) { return is_between_powers(high_word(x), -1022, 1024); }

// The same for any x. Where its logarithm is not finite, n is that logarithm.
HELPER double split_for_logarithm(double x, private double *n) {
  int exponent;
  double m = significand_near_one(x, &exponent);
  *n = exponent;
  if (RARELY(!is_positive_normal(x))) {
    m = significand_near_one(x * 0x1p54, &exponent);
    *n = x > 0 && x < INFINITY ? exponent - 54 : x < 0 ? NAN : gen_log2((float)x);
  }
  return m;
}

// The s and the w for which ln(1 + f) is f + s w. The sum f + 2 is given.
HELPER double2 logarithm_less_argument(double f, double sum) {
  double s = f * inverse_of(sum), z = s * s;
  double series = POLYNOMIAL(double, z, 0.14796267067077476, 0.15314020540451256,
                             0.1818356542863059, 0.22222198553422992, 0.28571428742564736,
                             0.3999999999941396, 0.6666666666666734);
  return (double2)(s, FMA(z, series, -f));
}
