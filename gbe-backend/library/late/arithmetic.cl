// Operators that Gen lacks, and the functions that work on exponents.
#include "exponent.h"

#define T float
#define S int
#define LINKAGE BUILTIN
#define DIVIDE exact_fdiv
#define ROOT exact_sqrt
#define MODERATE 0x1p40f
#include "rounded.h"

// A sum that LLVM cannot remove. Where subnormals are flushed, it makes zeros of them.
float gen_add(float, float) PURE("fadd");
BUILTIN float flushed(float x) { return gen_add(x, -0.0f); }

// Unlike C's operator, this is defined for a divisor of zero.
uint gen_divide(uint, uint) PURE("div_u");

// Most 64-bit divisions are of small numbers. Others take away 19 bits or more at each step, by
// an estimate that is never too large. A divisor of zero gives what it does with Intel's compiler.
HELPER ulong2 divide(ulong a, ulong b) {
  if ((a | b) >> 32 == 0) {
    uint q = gen_divide(a, b);
    return (ulong2)(q, (uint)b == 0 ? q : (uint)a - q * (uint)b);
  }
  float inverse = gen_rcp((float)b) * (1 - 0x1p-20f);
  ulong q = b == 0 ? ULONG_MAX : 0;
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

// The leading 64 bits round as the whole does, if their last is set for any bit that follows.
#define WIDE_CONVERSIONS(T, U, S, bits)                                                            \
  BUILTIN T wide_to_##T(uwide x, uint is_signed) {                                                 \
    bool negate = is_signed && is_negative(x);                                                     \
    ulong high = negated_if(negate, x) >> 64, low = negated_if(negate, x);                         \
    int zeros = __builtin_clzg(high, 64);                                                          \
    ulong leading = high << zeros | low >> 1 >> (63 - zeros) | (low << zeros != 0);                \
    T size = (T)(high ? leading : low) * T##_power(64 - zeros);                                    \
    return negate ? -size : size;                                                                  \
  }                                                                                                \
  BUILTIN uwide to_wide(T x, uint is_signed) {                                                     \
    T size = is_signed ? ABS(x) : MAX(x, (T)0), high = TRUNC(size * (T)0x1p-64);                   \
    uwide exact = (uwide)(ulong)high << 64 | (ulong)(size - high * (T)0x1p64);                     \
    uwide highest = is_signed ? (~(uwide)0 >> 1) + (x < 0) : ~(uwide)0;                            \
    bool overflows = high >= (is_signed ? (T)0x1p63 : (T)0x1p64);                                  \
    return overflows ? highest : negated_if(x < 0, exact);                                         \
  }
EACH_FLOAT(WIDE_CONVERSIONS)

#define EXPONENT_FUNCTIONS(T, U, S, bits)                                                          \
  BUILTIN T frexp(T x, int *result) {                                                              \
    int exponent;                                                                                  \
    T significand = split(x, &exponent);                                                           \
    *result = is_regular(x) ? exponent + 1 : 0;                                                    \
    return is_regular(x) ? significand * (T)0.5 : x;                                               \
  }                                                                                                \
  BUILTIN T ldexp(T x, int n) {                                                                    \
    if (!RARELY((uint)n + EXPONENT_BIAS(T) - 1 >= 2 * EXPONENT_BIAS(T)))                           \
      return x * T##_power(n);                                                                     \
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
