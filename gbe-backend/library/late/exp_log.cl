// Single-precision exponentials, logarithms, and what is made of them. The math unit's logarithm
// may err by 2^-21, which leaves no room for a change of base, so ours is a polynomial.
#include "exp_log.h"

// b^x, given log_b(2) in two parts and ln(b). The power of two is applied in two steps.
HELPER float power_by_polynomial(float2 of_two, float natural, float x) {
  x = ABS(x) > 160 * of_two.x ? COPYSIGN(160 * of_two.x, x) : x;
  float n = RINT(x * (1 / of_two.x));
  int whole = n;
  return (1 + growth(reduced(x, n, of_two) * natural)) * float_power(whole >> 1) *
         float_power(whole - (whole >> 1));
}

BUILTIN float exp(float x) {
  return gen_has_precise_math() ? power_of_base(LOG2_E, x) : power_by_polynomial(LN2, 1, x);
}

BUILTIN float exp10(float x) {
  return gen_has_precise_math() ? power_of_base(LOG2_10, x)
                                : power_by_polynomial(LOG10_2, M_LN10_F, x);
}

BUILTIN float expm1(float x) {
  float power, g = split_exponential(at_least(x, -20), 1, &power);
  float result = 2 * FMA(power, g, power - 0.5f);
  return ABS(x) < 0x1p-24f ? x : result;
}

// e^|x| / 2 + sign e^-|x| / 2. The halved exponential may be finite where the whole is not.
HELPER float hyperbolic(float x, float sign) {
  float power, g = split_exponential(ABS(x), 2, &power), quarter = FMA(power, g, power);
  return FMA(gen_rcp(quarter), sign / 8, 2 * quarter);
}

BUILTIN float cosh(float x) { return hyperbolic(x, 1); }

BUILTIN float sinh(float x) {
  float s = x * x, large = COPYSIGN(hyperbolic(x, -1), x);
  float small = x * POLYNOMIAL(float, s, 0.000203766336f, 0.00833022315f, 0.166667178f, 1);
  return ABS(x) < 1 ? small : large;
}

BUILTIN float tanh(float x) {
  float s = x * x, sum = gen_exp2(ABS(x) * (2 * M_LOG2E_F)) + 1;
  float large = COPYSIGN(FMA(gen_rcp(sum), -2.0f, 1.0f), x);
  float small = x * POLYNOMIAL(float, s, -0.00590098649f, 0.0208009779f, -0.053785298f, 0.133319408f,
                               -0.333332986f, 1);
  return ABS(x) < 0.6f ? small : large;
}

// Of 2^n (1 + f), for |f| up to 1/3, to the base in which the logarithms of 2 and e are as given.
HELPER float logarithm_of_parts(float n, float f, float of_two, float of_e) {
  float tail = f * POLYNOMIAL(float, f, -0.128600299f, 0.14011097f, -0.121921763f, 0.13999708f,
                              -0.166798532f, 0.200108513f, -0.249998137f, 0.333332062f, -0.5f);
  return FMA(n, of_two, of_e == 1 ? FMA(f, tail, f) : FMA(f, tail, f) * of_e);
}

// The n for which a normal x / 2^n lies between 2/3 and 4/3, in the place of an exponent.
HELPER int exponent_near(float x) { return (as_int(x) - as_int(2.0f / 3)) & -(1 << 23); }

// The math unit has the right logarithms of zero, infinity and NaN.
HELPER float special_logarithm(float x) { return x < 0 ? NAN : gen_log2(x); }

HELPER float logarithm(float x, float of_two, float of_e) {
  float shift = 0;
  if (RARELY(as_uint(x) - as_uint(FLT_MIN) >= as_uint(INFINITY) - as_uint(FLT_MIN))) {
    bool is_subnormal = x > 0 && x < FLT_MIN;
    shift = is_subnormal ? -24 : special_logarithm(x);
    x = is_subnormal ? x * 0x1p24f : 1;
  }
  int exponent = exponent_near(x);
  float f = as_float(as_int(x) - exponent) - 1;
  return logarithm_of_parts(FMA((float)exponent, 0x1p-23f, shift), f, of_two, of_e);
}

// ln(2^shift (1 + x)). The sum is scaled before it is rounded, so a small x keeps all its bits.
HELPER float logarithm_above_one(float x, float shift) {
  if (RARELY(!(x > -1 && x < 0x1p100f))) {
    bool is_vast = x > 0 && x < INFINITY;
    shift = is_vast ? shift + 32 : special_logarithm(x + 1);
    x = is_vast ? x * 0x1p-32f : 0;
  }
  int exponent = exponent_near(x + 1);
  float scale = as_float(as_int(1.0f) - exponent), f = FMA(x, scale, scale - 1);
  return logarithm_of_parts(FMA((float)exponent, 0x1p-23f, shift), f, M_LN2_F, 1);
}

BUILTIN float log1p(float x) { return x == 0 ? x : logarithm_above_one(x, 0); }

// From here on, the inverse hyperbolic sine and cosine are both ln(2x).
#define VAST 0x1p30f

BUILTIN float asinh(float x) {
  float a = ABS(x), square = a * a, near = FMA(square, gen_rcp(1 + SQRT(1 + square)), a);
  return COPYSIGN(logarithm_above_one(a > VAST ? a : near, a > VAST), x);
}

BUILTIN float acosh(float x) {
  float above = x - 1, near = above + SQRT(above * (ABS(x) + 1));
  return logarithm_above_one(x > VAST ? x : near, x > VAST);
}

BUILTIN float atanh(float x) {
  // Limited, as the reciprocal of a vast value may be flushed to zero.
  float a = ABS(x) > 2 ? 2 : ABS(x);
  return COPYSIGN(0.5f * logarithm_above_one(2 * a * gen_rcp(1 - a), 0), x);
}

BUILTIN float log(float x) { return logarithm(x, M_LN2_F, 1); }
BUILTIN float log2(float x) { return logarithm(x, 1, M_LOG2E_F); }
BUILTIN float log10(float x) { return logarithm(x, LOG10_2.x, M_LOG10E_F); }

BUILTIN float half_log(float x) { return log(x); }
BUILTIN float half_log2(float x) { return log2(x); }
BUILTIN float half_log10(float x) { return log10(x); }

// Scaled so that the larger square neither overflows nor loses bits.
BUILTIN float hypot(float x, float y) {
  float larger = MAX(ABS(x), ABS(y));
  float down = larger > 0x1p60f ? 0x1p-70f : larger < 0x1p-50f ? 0x1p100f : 1;
  float up = as_float(2 * as_int(1.0f) - as_int(down));
  float a = x * down, b = y * down;
  return larger == INFINITY ? larger : SQRT(FMA(a, a, b * b)) * up;
}
