// Double-precision exponentials, logarithms, and what is made of them.
#include "exp_log.h"

BUILTIN double exp(double x) {
  int n;
  double m = small_exponential(split_exponent(x, &n));
  return finished_power(m, n, x, ORDINARY_EXPONENT);
}

BUILTIN double exp2(double x) {
  double rounded = x + ROUNDER(double), r = x - (rounded - ROUNDER(double));
  double m = POLYNOMIAL(double, r, 4.4566787990665736e-10, 7.07258621746844e-09,
                        1.0178051711506695e-07, 1.3215442586358907e-06, 1.5252733853309308e-05,
                        0.00015403530441739056, 0.0013333558146395978, 0.009618129107606887,
                        0.05550410866482166, 0.24022650695910097, 0.6931471805599453, 1);
  return finished_power(m, low_word(rounded), x, 1020);
}

BUILTIN double exp10(double x) {
  int n;
  double r = reduced(x, nearest_multiple(x, M_LN10 / M_LN2, &n), LOG10_2);
  return finished_power(small_exponential(r * M_LN10), n, x, 306);
}

// The g for which e^x is 2^n (1 + g).
HELPER double growth(double x, private int *n) {
  double r = split_exponent(x, n);
  return FMA(r * r, curvature(r), r);
}

HELPER double less_one(double g, int n) { return FMA(double_power(n), g, double_power(n) - 1); }

BUILTIN double expm1(double x) {
  int n;
  double g = growth(x, &n);
  if (RARELY(size_word(x) >= high_word(ORDINARY_EXPONENT)))
    return finished_power(1 + g, n, x, ORDINARY_EXPONENT) - 1;
  return signed_like(less_one(g, n), x);
}

// (e^x + sign e^-x) / 2 for an x that is not negative. Both come from the even and the odd part of
// one series.
HELPER double hyperbolic(double x, double sign) {
  int n;
  double r = split_exponent(x, &n), z = r * r;
  double even = POLYNOMIAL(double, z, 2.76313497710056e-07, 2.4801489722833285e-05,
                           0.0013888888947261307, 0.041666666666514286, 0.5000000000000013);
  double odd = POLYNOMIAL(double, z, 2.510904547482005e-08, 2.755724418019188e-06,
                          0.00019841269886160305, 0.008333333333321615, 0.16666666666666677);
  double sine = FMA(r * z, odd, r), rising = double_power(n - 1), falling = double_power(-n - 1);
  if (RARELY(size_word(x) >= high_word(ORDINARY_EXPONENT)))
    return finished_power(1 + FMA(z, even, sine), n - 1, ABS(x), ORDINARY_EXPONENT);
  double of_even = rising + sign * falling, of_odd = rising - sign * falling;
  return FMA(of_even * z, even, FMA(of_odd, sine, of_even));
}

BUILTIN double cosh(double x) { return hyperbolic(ABS(x), 1); }
BUILTIN double sinh(double x) { return signed_like(hyperbolic(ABS(x), -1), x); }

BUILTIN double tanh(double x) {
  int n;
  double g = growth(2 * ABS(x), &n), above = less_one(g, n), sum = above + 2;
  double rough = gen_rcp((float)sum), inverse = FMA(FMA(-sum, rough, 1.0), rough, rough);
  double first = above * inverse, result = FMA(FMA(-sum, first, above), inverse, first);
  if (RARELY(size_word(x) >= high_word(20.0)))
    result = x != x ? x : 1;
  return signed_like(result, x);
}

// ln(x) less n ln(2).
HELPER double small_logarithm(double x, private double *n) {
  double m = split_for_logarithm(x, n);
  double2 rest = logarithm_less_argument(m - 1, m + 1);
  return FMA(rest.x, rest.y, m - 1);
}

BUILTIN double log(double x) {
  double n, small = small_logarithm(x, &n);
  return FMA(n, M_LN2, small);
}

BUILTIN double log2(double x) {
  double n, small = small_logarithm(x, &n);
  return FMA(small, M_LOG2E, n);
}

// What the double M_LOG10E leaves.
#define LOG10_E_REST 1.098319650216765e-17

BUILTIN double log10(double x) {
  double n, m = split_for_logarithm(x, &n);
  double2 rest = logarithm_less_argument(m - 1, m + 1);
  double small = FMA(rest.x * rest.y, M_LOG10E, (m - 1) * LOG10_E_REST);
  return FMA(n, LOG10_2.x + LOG10_2.y, FMA(m - 1, M_LOG10E, small));
}

// ln(1 + x) + doublings ln(2). The sum 1 + x is rounded, so it only chooses the power of two.
HELPER double logarithm_above_one(double x, int doublings) {
  int exponent;
  significand_near_one(1 + x, &exponent);
  double shrink = double_power(-exponent), f = FMA(x, shrink, shrink - 1);
  double n = exponent + doublings;
  if (RARELY(!is_between_powers(high_word(1 + x), -1022, 1000))) {
    f = split_for_logarithm(1 + x, &n) - 1;
    n += doublings;
  }
  double2 rest = logarithm_less_argument(f, f + 2);
  return FMA(n, LN2.x, f) + FMA(rest.x, rest.y, n * LN2.y);
}

BUILTIN double log1p(double x) { return signed_like(logarithm_above_one(x, 0), x); }

// From here on, the inverse hyperbolic sine and cosine are both ln(2x).
#define VAST_WORD WORD_OF_POWER(30)

BUILTIN double asinh(double x) {
  bool is_vast = size_word(x) >= VAST_WORD;
  double square = x * x, near = FMA(square, inverse_of(1 + root_of(1 + square)), ABS(x));
  return signed_like(logarithm_above_one(is_vast ? ABS(x) - 1 : near, is_vast), x);
}

BUILTIN double acosh(double x) {
  bool is_vast = size_word(x) >= VAST_WORD;
  double above = x - 1, near = above + root_of(above * (ABS(x) + 1));
  return logarithm_above_one(is_vast ? above : near, is_vast);
}

BUILTIN double atanh(double x) {
  double twice = 2 * ABS(x), ratio = FMA(twice * ABS(x), inverse_of(1 - ABS(x)), twice);
  if (RARELY(size_word(x) >= WORD_OF_POWER(0)))
    ratio = ABS(x) == 1 ? INFINITY : NAN;
  return signed_like(0.5 * logarithm_above_one(ratio, 0), x);
}

// e^(x^2) erfc(x) is a ratio of polynomials with no negative term. For x from 0 to 27.3.
HELPER double tail_of_bell(double x) {
  double above = POLYNOMIAL(double, x, 5.9208905660876595e-05, 0.0011379565492150262,
                            0.010683513270335631, 0.06344218904817701, 0.2607423399588732,
                            0.7667235785515077, 1.6135884161181775, 2.3535878146961893,
                            2.1808047568223645, 1.0);
  double below = POLYNOMIAL(double, x, 0.00010494505284692094, 0.0020169754677614375,
                            0.01898850676741489, 0.11345683987356124, 0.47156931309789607,
                            1.414197771799099, 3.0817521530602723, 4.797401393931781,
                            5.087602014532693, 3.3091839239178737, 1.0);
  int n;
  double whole = nearest_multiple(x * x, -M_LOG2E, &n);
  double r = FMA(-whole, LN2.y, FMA(-x, x, -whole * LN2.x));
  return join(small_exponential(r) * above * inverse_of(below), n);
}

// Unlike a minimum, this keeps a NaN.
HELPER double size_at_most(double x, double limit) { return ABS(x) > limit ? limit : ABS(x); }

BUILTIN double erfc(double x) {
  double tail = tail_of_bell(size_at_most(x, 27.3));
  return FMA(flipped(1.0, high_word(x)), tail, from_words(high_word(x) >> 31 << 30, 0));
}

BUILTIN double erf(double x) {
  if (size_word(x) >= WORD_OF_POWER(0))
    return signed_like(1 - tail_of_bell(size_at_most(x, 6)), x);
  double z = x * x;
  return x * POLYNOMIAL(double, z, 9.436028761230146e-09, -1.519199821244232e-07,
                        1.631114660002253e-06, -1.4913393884587467e-05, 0.00012054688530264904,
                        -0.0008548305162769986, 0.005223977161900128, -0.026866170587695738,
                        0.11283791670589778, -0.37612638903174683, 1.1283791670955121);
}
