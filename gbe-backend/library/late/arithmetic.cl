// Operators that Gen lacks, and the functions that work on exponents.
#include "exponent.h"

// The correctly rounded quotient, where neither it nor b comes near the limits of a float.
HELPER double moderate_quotient(double a, double b) {
  double y = gen_rcp((float)b);
  y = FMA(FMA(-b, y, 1.0), y, y);
  y = FMA(FMA(-b, y, 1.0), y, y);
  double q = a * y;
  q = FMA(FMA(-b, q, a), y, q);
  // Remainders are exact by now, and choose between q and its neighbour.
  double remainder = FMA(-b, q, a);
  double neighbour = as_double(as_long(q) + ((remainder < 0) == (a < 0) ? 1 : -1));
  return ABS(FMA(-b, neighbour, a)) < ABS(remainder) ? neighbour : q;
}

HELPER bool is_moderate(double x) { return ABS(x) > 0x1p-120 && ABS(x) < 0x1p120; }

BUILTIN double fdiv(double a, double b) {
  if (is_moderate(a) && is_moderate(b))
    return moderate_quotient(a, b);
  if (!is_regular(a) || !is_regular(b))
    return a * (is_regular(b) ? COPYSIGN(1.0, b) : (double)gen_rcp((float)b));
  int a_exponent, b_exponent;
  double x = split(ABS(a), &a_exponent), y = split(ABS(b), &b_exponent);
  int exponent = a_exponent - b_exponent;
  double q = moderate_quotient(x, y), result = join(q, exponent);
  if (exponent < -1021) {
    // A subnormal is rounded a second time, which errs only if q lies just half-way.
    double in_least_units = join(q, exponent + 1074), excess = in_least_units - as_long(result);
    double remainder = FMA(-y, q, x);
    if (ABS(excess) == 0.5 && excess * remainder > 0)
      result = as_double(as_long(result) + (excess > 0 ? 1 : -1));
  }
  return (a < 0) == (b < 0) ? result : -result;
}

BUILTIN double sqrt(double x) {
  int exponent;
  double m = split(x, &exponent);
  m = exponent & 1 ? m + m : m;
  double y = gen_rsqrt((float)m), root = m * y, half_inverse = 0.5 * y;
  double error = FMA(-root, half_inverse, 0.5);
  root = FMA(root, error, root);
  half_inverse = FMA(half_inverse, error, half_inverse);
  root = FMA(FMA(-root, root, m), half_inverse, root);
  // Tuckerman's test: the rounded root times its two neighbours brackets m.
  double above = as_double(as_long(root) + 1), below = as_double(as_long(root) - 1);
  root = FMA(root, above, -m) < 0 ? above : FMA(root, below, -m) >= 0 ? below : root;
  return x < 0 ? NAN : is_regular(x) ? root * double_power(exponent >> 1) : x;
}

BUILTIN double rsqrt(double x) { return 1 / SQRT(x); }

// A double has more than twice a float's precision, so rounding twice is harmless.
BUILTIN float exact_fdiv(float a, float b) { return fdiv((double)a, (double)b); }
BUILTIN float exact_sqrt(float x) { return sqrt((double)x); }

// Most 64-bit divisions are of small numbers. Others take away 19 bits or more at each step, by
// an estimate that is never too large.
HELPER ulong2 divide(ulong a, ulong b) {
  if ((a | b) >> 32 == 0) {
    uint q = (uint)a / (uint)b;
    return (ulong2)(q, (uint)a - q * (uint)b);
  }
  float inverse = gen_rcp((float)b) * (1 - 0x1p-20f);
  ulong q = 0;
  while (a >= b && b != 0) {
    ulong part = MAX((ulong)((float)a * inverse), 1UL);
    q += part;
    a -= part * b;
  }
  return (ulong2)(q, a);
}

BUILTIN ulong udiv(ulong a, ulong b) { return divide(a, b).x; }
BUILTIN ulong urem(ulong a, ulong b) { return divide(a, b).y; }

// Clang gives `long long`, and so a literal such as 1ULL, 128 bits.
typedef unsigned long long uwide;

BUILTIN uwide udiv(uwide a, uwide b) {
  uwide remainder = 0;
  for (int i = 0; i < 128; i++) {
    remainder = remainder << 1 | a >> 127;
    a <<= 1;
    if (remainder >= b) {
      remainder -= b;
      a |= 1;
    }
  }
  return a;
}

BUILTIN uwide urem(uwide a, uwide b) { return a - udiv(a, b) * b; }

#define SIGNED_DIVISION(U)                                                                         \
  HELPER bool is_negative(U x) { return x >> (8 * sizeof(U) - 1); }                                \
  HELPER U negated_if(bool negate, U x) { return negate ? -x : x; }                                \
  HELPER U magnitude(U x) { return negated_if(is_negative(x), x); }                                \
  BUILTIN U sdiv(U a, U b) {                                                                       \
    return negated_if(is_negative(a ^ b), udiv(magnitude(a), magnitude(b)));                       \
  }                                                                                                \
  BUILTIN U srem(U a, U b) { return negated_if(is_negative(a), urem(magnitude(a), magnitude(b))); }
SIGNED_DIVISION(ulong)
SIGNED_DIVISION(uwide)

#define EXPONENT_FUNCTIONS(T, U, S, bits)                                                          \
  BUILTIN T frexp(T x, int *result) {                                                              \
    int exponent;                                                                                  \
    T significand = split(x, &exponent);                                                           \
    *result = is_regular(x) ? exponent + 1 : 0;                                                    \
    return is_regular(x) ? significand * (T)0.5 : x;                                               \
  }                                                                                                \
  BUILTIN T ldexp(T x, int n) {                                                                    \
    int exponent;                                                                                  \
    T significand = split(x, &exponent);                                                           \
    return is_regular(x) ? join(significand, __builtin_elementwise_add_sat(exponent, n)) : x;      \
  }                                                                                                \
  BUILTIN int ilogb(T x) {                                                                         \
    int exponent;                                                                                  \
    split(x, &exponent);                                                                           \
    return is_regular(x) ? exponent : x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;         \
  }                                                                                                \
  BUILTIN T logb(T x) { return is_regular(x) ? ilogb(x) : x == 0 ? -INFINITY : ABS(x); }
EACH_FLOAT(EXPONENT_FUNCTIONS)
