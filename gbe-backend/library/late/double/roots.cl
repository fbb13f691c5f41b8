// Double-precision division and roots.
#include "estimates.h"

#define T double
#define S long
#define LINKAGE HELPER
#define DIVIDE any_quotient
#define ROOT any_root
#define MODERATE 0x1p120
#include "late/rounded.h"

// This and the square root make their last correction twice, once a little too small and once too
// large. If the two round alike, so does the exact result (Ziv's test).
BUILTIN double fdiv(double a, double b) {
  double rough = gen_rcp((float)b);
  double under = FMA(FMA(-b, rough, 1 - 0x1p-50), rough, rough), over = under * (1 + 0x1p-40);
  double first = a * under, remainder = FMA(-b, first, a);
  double quotient = FMA(remainder, under, first), other = FMA(remainder, over, first);
  bool is_in_range = suits_math_unit(size_word(b)) && is_between_powers(size_word(a), -800, 800);
  if (RARELY(!is_in_range || low_word(quotient) != low_word(other)))
    return any_quotient(a, b);
  return quotient;
}

BUILTIN double sqrt(double x) {
  double y = gen_rsqrt((float)x), rough = x * y;
  double first = FMA(FMA(-rough, rough, x), 0.5 * y, rough), remainder = FMA(-first, first, x);
  double root = FMA(remainder, y * (0.5 - 0x1p-21), first);
  double other = FMA(remainder, y * (0.5 + 0x1p-21), first);
  if (RARELY(!suits_math_unit(high_word(x)) || low_word(root) != low_word(other)))
    return any_root(x);
  return root;
}

HELPER double inverse_root(double x) {
  double y = gen_rsqrt((float)x);
  return corrected_root(y, FMA(-x * y, y, 1.0));
}

BUILTIN double rsqrt(double x) {
  if (!RARELY(!suits_math_unit(high_word(x))))
    return inverse_root(x);
  int exponent;
  double m = split(x, &exponent);
  double result = inverse_root(exponent & 1 ? m + m : m) * double_power(-(exponent >> 1));
  return is_regular(x) ? result : gen_rsqrt((float)x);
}

HELPER double cube_root(double x) {
  float single = (float)x;
  double y = COPYSIGN(gen_exp2(gen_log2(ABS(single)) * (-1.0f / 3)), single);
  double rough = x * y * y, error = FMA(-rough, y, 1.0);
  return FMA(rough * error, POLYNOMIAL(double, error, 40.0 / 81, 5.0 / 9, 2.0 / 3), rough);
}

BUILTIN double cbrt(double x) {
  if (!RARELY(!suits_math_unit(size_word(x))))
    return cube_root(x);
  int exponent;
  double m = split(x, &exponent);
  double result = cube_root(m * double_power(exponent % 3)) * double_power(exponent / 3);
  return is_regular(x) ? result : x;
}

BUILTIN double hypot(double x, double y) {
  double sum = FMA(x, x, y * y);
  if (!RARELY(!suits_math_unit(high_word(sum))))
    return root_of(sum);
  int exponent = MIN(MAX((int)(MAX(size_word(x), size_word(y)) >> 20) - 1023, -1022), 1022);
  double a = x * double_power(-exponent), b = y * double_power(-exponent);
  // The least subnormal number is now 2^-52, whose square is too near the least float.
  double result = root_of(FMA(a, a, b * b) * 0x1p60) * 0x1p-30 * double_power(exponent);
  return ABS(x) == INFINITY || ABS(y) == INFINITY ? INFINITY : result;
}
