// Double-precision powers: a logarithm in two parts, and its exponential.
#include "exp_log.h"

// n ln(2) + ln(m), as a sum that is good to about 62 bits.
HELPER double2 long_logarithm(double m, double n) {
  // With s = f / (1 + f/2), ln(1 + f) = s + s^3/12 + s^5/80 + ...
  double f = m - 1, half_f = 0.5 * f, inverse = inverse_of(1 + half_f), s = f * inverse;
  double lost = FMA(-s, half_f, f - s) * inverse;
  double z = s * s, cube = s * z, lost_of_cube = FMA(s, FMA(s, s, -z), FMA(s, z, -cube));
  double series = POLYNOMIAL(double, z, 1.0059688064953477e-06, 4.045882826036639e-06,
                             1.8782658708318204e-05, 8.877823971301892e-05, 0.00043402778414412384,
                             0.0022321428570107674, 0.01250000000000133, 0x1p-54 / 12);
  double lead = FMA(cube, 1.0 / 12, s);
  double small = FMA(FMA(3 * z, lost, lost_of_cube), 1.0 / 12, FMA(cube, 1.0 / 12, s - lead) + lost);
  double high = FMA(n, LN2.x, lead);
  return (double2)(high, FMA(cube, series, FMA(n, LN2.y, FMA(n, LN2.x, -high) + lead + small)));
}

// |x| to the power y + y_low. Zero times an infinite logarithm, or the reverse, gives a NaN.
HELPER double power_of_magnitude(double x, double y, double y_low, bool has_low) {
  double n, m = split_for_logarithm(ABS(x), &n);
  double2 logarithm = long_logarithm(m, n);
  double product = y * (logarithm.x + logarithm.y);
  int exponent;
  double whole = nearest_multiple(product, M_LOG2E, &exponent);
  double r = FMA(y, logarithm.y, FMA(y, logarithm.x, -whole * LN2.x));
  r = has_low ? FMA(y_low, logarithm.x + logarithm.y, r) : r;
  double result = small_exponential(FMA(-whole, LN2.y, r));
  if (!RARELY(size_word(product) >= high_word(ORDINARY_EXPONENT)))
    return scaled(result, exponent);
  return finished_power(result, exponent, is_regular(x) ? product : y * n, ORDINARY_EXPONENT);
}

HELPER double power_of_magnitude(double x, double y) { return power_of_magnitude(x, y, 0, false); }

HELPER bool is_whole(double x) {
  double size = ABS(x);
  return size >= 0x1p52 || size + 0x1p52 - 0x1p52 == size;
}

BUILTIN double powr(double x, double y) {
  double magnitude = power_of_magnitude(x, y);
  return x < 0 ? NAN : magnitude;
}

// The commonest powers are exact, and cost next to nothing where y is a constant.
BUILTIN double pow(double x, double y) {
  double magnitude = power_of_magnitude(x, y);
  bool may_be_common = size_word(y) == 0 || size_word(y) == high_word(1.0) ||
                       size_word(y) == high_word(2.0);
  if (!RARELY(may_be_common || (int)high_word(x) < 0 || size_word(magnitude) >= INFINITE_WORD))
    return magnitude;
  if (y == 0 || y == 1 || y == 2)
    return y == 0 ? 1 : y == 1 ? x : x * x;
  magnitude = x == 1 || (x == -1 && is_whole(y)) ? 1 : magnitude;
  if (!is_whole(y))
    return x < 0 && x > -INFINITY ? NAN : magnitude;
  return is_whole(0.5 * y) ? magnitude : signed_like(magnitude, x);
}

HELPER double with_odd_sign(double magnitude, double x, int n) {
  return flipped(magnitude, high_word(x) & (uint)n << 31);
}

BUILTIN double pown(double x, int n) {
  if (RARELY((uint)n <= 2))
    return n == 0 ? 1 : n == 1 ? x : x * x;
  return with_odd_sign(power_of_magnitude(x, n), x, n);
}

BUILTIN double rootn(double x, int n) {
  double y = inverse_of(n), lost = FMA(-y, (double)n, 1.0) * y;
  double magnitude = power_of_magnitude(x, y, lost, true);
  return n == 1 ? x : n & 1 ? signed_like(magnitude, x) : x < 0 || n == 0 ? NAN : magnitude;
}
