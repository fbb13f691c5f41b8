// IEEE 754's doubles in integer arithmetic, rounded to nearest, for the GPUs that lack them. The
// functions take bits, so that LLVM cannot turn them back into what they replace.
#include "sub_group.h"

#define LONG_FUNCTION BUILTIN __attribute__((noinline))

#define SIGN (1UL << 63)
#define LEADING_BIT (1UL << 52)
#define INFINITE (0x7ffUL << 52)
#define QUIET (1UL << 51)
#define BIAS 1023

ulong gen_mul_high_ulong(ulong, ulong) PURE("mulhi_u.i64");

HELPER ulong magnitude(ulong x) { return x & ~SIGN; }
HELPER bool is_nan(ulong x) { return magnitude(x) > INFINITE; }
HELPER int exponent_field(ulong x) { return (uint)(x >> 52) & 0x7ff; }
HELPER bool is_finite(ulong x) { return exponent_field(x) != 0x7ff; }
HELPER bool is_regular(ulong x) { return is_finite(x) && (magnitude(x) != 0); }
HELPER int leading_zeros(ulong x) { return __builtin_clzg(x, 64); }

// A subnormal has the exponent of the least normal number, without its leading bit.
HELPER int exponent(ulong x) { return MAX(exponent_field(x), 1); }
HELPER ulong significand(ulong x) {
  return (x & (LEADING_BIT - 1)) | (exponent_field(x) ? LEADING_BIT : 0);
}

// The significand with its leading bit in bit 62. The exponent goes below 1 to match.
HELPER ulong normalized(ulong x, int *power) {
  int shift = leading_zeros(significand(x)) - 1;
  *power = exponent(x) + 10 - shift;
  return significand(x) << shift;
}

// The last bit is set if any that is dropped was, which is all that rounding needs of them.
HELPER ulong shifted_down(ulong x, uint count) {
  count = MIN(count, 63u);
  ulong kept = x >> count;
  return kept | (kept << count != x);
}

// bits / 2^62 * 2^(power - BIAS), where bit 62 is the leading one. A carry out of the significand
// raises the exponent, as far as infinity.
HELPER ulong rounded(ulong sign, int power, ulong bits) {
  bits = shifted_down(bits, MAX(1 - power, 0));
  ulong fraction = (bits + (0x1ff + ((uint)bits >> 10 & 1))) >> 10;
  return sign | (power >= 0x7ff ? INFINITE : ((ulong)(uint)(MAX(power, 1) - 1) << 52) + fraction);
}

HELPER ulong sum(ulong a, ulong b) {
  bool is_first_larger = magnitude(a) >= magnitude(b), subtracts = (a ^ b) >> 63;
  ulong large = is_first_larger ? a : b, small = is_first_larger ? b : a;
  if (RARELY(!is_finite(large)))
    return is_nan(large) || (subtracts && !is_finite(small)) ? large | QUIET : large;
  ulong lesser = shifted_down(significand(small) << 9, exponent(large) - exponent(small));
  ulong total = (significand(large) << 9) + (subtracts ? -lesser : lesser);
  int shift = leading_zeros(total) - 1;
  return total ? rounded(large & SIGN, exponent(large) + 1 - shift, total << shift) : a & b & SIGN;
}

// Where a factor is zero, infinite or not a number.
HELPER ulong special_product(ulong a, ulong b) {
  ulong larger = MAX(magnitude(a), magnitude(b)), smaller = MIN(magnitude(a), magnitude(b));
  ulong size = larger < INFINITE ? 0 : larger > INFINITE || smaller == 0 ? larger | QUIET : larger;
  return ((a ^ b) & SIGN) | size;
}

LONG_FUNCTION ulong soft_add(ulong a, ulong b) { return sum(a, b); }
BUILTIN ulong soft_subtract(ulong a, ulong b) { return soft_add(a, b ^ SIGN); }
BUILTIN ulong soft_negate(ulong x) { return x ^ SIGN; }
BUILTIN ulong soft_magnitude(ulong x) { return magnitude(x); }

LONG_FUNCTION ulong soft_multiply(ulong a, ulong b) {
  if (RARELY(!(is_regular(a) && is_regular(b))))
    return special_product(a, b);
  int first, second;
  ulong x = normalized(a, &first), y = normalized(b, &second) << 1;
  ulong product = gen_mul_high_ulong(x, y) | (x * y != 0);
  int shift = product >> 62 == 0;
  return rounded((a ^ b) & SIGN, first + second - BIAS + 1 - shift, product << shift);
}

// The low half comes first.
typedef ulong2 Wide;

HELPER Wide wide_shifted_down(Wide x, uint count) {
  if (count >= 64)
    return (Wide)(shifted_down(x.y, count - 64) | (x.x != 0), 0);
  return (Wide)(shifted_down(x.x, count) | x.y << 1 << (63 - count), x.y >> count);
}

HELPER Wide negated_if(bool negate, Wide x) { return negate ? (Wide)(-x.x, ~x.y + (x.x == 0)) : x; }

// The product is exact in 128 bits, with 20 zeros at its end. A term loses bits only when it is so
// much the smaller that the sum cannot cancel.
LONG_FUNCTION ulong soft_fma(ulong a, ulong b, ulong c) {
  bool has_regular_factors = is_regular(a) && is_regular(b);
  if (RARELY(!(has_regular_factors && is_finite(c))))
    return sum(has_regular_factors ? 0 : special_product(a, b), c);
  int first, second, third;
  ulong x = normalized(a, &first), y = normalized(b, &second), z = normalized(c, &third);
  // In both, bit 124 stands for 2^(power - BIAS).
  Wide product = (Wide)(x * y, gen_mul_high_ulong(x, y)), addend = (Wide)(0, z >> 2);
  int of_product = first + second - BIAS, of_addend = z ? third : of_product;
  bool product_leads = of_product >= of_addend;
  int power = MAX(of_product, of_addend);
  Wide lead = product_leads ? product : addend, other = product_leads ? addend : product;
  other = wide_shifted_down(other, power - MIN(of_product, of_addend));
  other = negated_if((a ^ b ^ c) >> 63, other);

  Wide total = lead + other;
  total.y += total.x < lead.x;
  ulong sign = ((product_leads ? a ^ b : c) ^ total.y) & SIGN;
  total = negated_if(total.y >> 63, total);
  if (RARELY(total.y == 0)) {
    total = (Wide)(total.x << 63, total.x >> 1);
    power -= 63;
    if ((total.x | total.y) == 0)
      return 0;
  }
  int shift = leading_zeros(total.y) - 1;
  ulong bits = total.y << shift | total.x >> 1 >> (63 - shift) | (total.x << shift != 0);
  return rounded(sign, power + 2 - shift, bits);
}

// Integers that are in the order of the numbers, with one for both zeros.
HELPER long rank(ulong x) { return x >> 63 ? -magnitude(x) : x; }

// `outcomes` has a bit for each of equal, greater, less and unordered.
BUILTIN uint soft_compare(ulong a, ulong b, uint outcomes) {
  uint order = rank(a) < rank(b) ? 4 : rank(a) > rank(b) ? 2 : 1;
  return outcomes & (is_nan(a) || is_nan(b) ? 8 : order);
}

BUILTIN ulong soft_fmin(ulong a, ulong b) {
  return is_nan(b) || (!is_nan(a) && (rank(a) < rank(b))) ? a : b;
}

BUILTIN ulong soft_fmax(ulong a, ulong b) {
  return is_nan(b) || (!is_nan(a) && (rank(a) >= rank(b))) ? a : b;
}

BUILTIN ulong soft_from_unsigned(ulong x) {
  int zeros = leading_zeros(x | 1);
  ulong bits = x << zeros;
  return x ? rounded(0, BIAS + 63 - zeros, bits >> 1 | (bits & 1)) : 0;
}

BUILTIN ulong soft_from_signed(ulong x) {
  return (x & SIGN) | soft_from_unsigned(x >> 63 ? -x : x);
}

// Rounded towards zero, and saturated. It is 0 for what is not a number.
HELPER ulong whole_magnitude(ulong x) {
  int power = exponent_field(x) - BIAS;
  ulong whole = significand(x) << 11 >> ((63 - power) & 63);
  return power < 0 || is_nan(x) ? 0 : power > 63 ? ULONG_MAX : whole;
}

BUILTIN ulong soft_to_unsigned(ulong x, ulong highest) {
  return x >> 63 ? 0 : MIN(whole_magnitude(x), highest);
}

BUILTIN ulong soft_to_signed(ulong x, ulong highest) {
  return x >> 63 ? -MIN(whole_magnitude(x), highest + 1) : MIN(whole_magnitude(x), highest);
}

#define FLOAT_INFINITE 0x7f800000u
#define FLOAT_BIAS 127

BUILTIN ulong soft_from_float(uint x) {
  uint size = x & INT_MAX;
  int shift = MAX(__builtin_clzg(size, 32) - 8, 0);
  uint rebias = size >= FLOAT_INFINITE ? 0x7ff - 0xff : size ? BIAS - FLOAT_BIAS - shift : 0;
  ulong bits = ((ulong)(size << shift) << 29) + ((ulong)rebias << 52);
  return (ulong)(x >> 31) << 63 | bits | (size > FLOAT_INFINITE ? QUIET : 0);
}

BUILTIN uint soft_to_float(ulong x) {
  int power = exponent(x) - BIAS + FLOAT_BIAS;
  // Bit 30 is the leading one of a normal result.
  uint bits = shifted_down(significand(x), 22 + MAX(1 - power, 0));
  uint finite = ((uint)(MAX(power, 1) - 1) << 23) + ((bits + 0x3f + (bits >> 7 & 1)) >> 7);
  uint payload = is_nan(x) ? (uint)((x | QUIET) >> 29) & 0x7fffff : 0;
  return (uint)(x >> 63) << 31 | (power >= 0xff ? FLOAT_INFINITE | payload : finite);
}

#define REDUCE(name, combine)                                                                      \
  BUILTIN ulong soft_reduce_##name(ulong x) {                                                      \
    uint lanes = running_lanes();                                                                  \
    ulong total = gen_shuffle_ulong(x, first_of(lanes));                                           \
    while (lanes &= lanes - 1)                                                                     \
      total = combine(total, gen_shuffle_ulong(x, first_of(lanes)));                               \
    return total;                                                                                  \
  }
REDUCE(fadd, soft_add)
REDUCE(fmin, soft_fmin)
REDUCE(fmax, soft_fmax)
