// Double-precision trigonometry.
#include "estimates.h"

// An angle as a number of steps, each a half or a quarter turn, and at most about half a step more.
typedef struct {
  uint steps;
  double remainder;
} Angle;

// How many bits count the steps in a turn.
enum { HALVES = 1, QUARTERS = 2 };

// Pi in three parts. All are positive, which keeps a zero's sign.
#define PI ((double3)(0x1.921fb54442d18p+1, 0x1.1a62633145c06p-53, 0x1.c1cd129024e08p-106))

// Cody and Waite's reduction. With `ahead`, the angle is x plus a quarter turn.
HELPER Angle reduce_moderate(double x, uint bits, bool ahead) {
  double step = bits == HALVES ? 1 : 0.5;
  double rounded = ahead ? FMA(x, M_1_PI, 0.5) + ROUNDER(double)
                         : FMA(x, M_1_PI / step, ROUNDER(double));
  double n = ahead ? rounded - ROUNDER(double) - 0.5 : rounded - ROUNDER(double);
  double near = FMA(n, -PI.y * step, FMA(n, -PI.x * step, x));
  return (Angle){low_word(rounded), FMA(n, -PI.z * step, near)};
}

// The bits of 1 / (2 pi), after 32 zeros.
static constant uint TURNS_PER_RADIAN[] = {
    0x00000000, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea,
    0xf7aef158, 0x6dc91b8e, 0x909374b8, 0x01924bba, 0x82746487, 0x3f877ac7, 0x2c4a69cf, 0xba208d7d,
    0x4baed121, 0x3a671c09, 0xad17df90, 0x4e64758e, 0x60d4ce7d, 0x272117e2, 0xef7e4a0e, 0xc7fe25ff,
    0xf7816603, 0xfbcbc462, 0xd6829b47, 0xdb4d9fb3, 0xc9f2c26d, 0xd3d18fd9, 0xa797fa8b, 0x5d49eeb1,
    0xfaf97c5e, 0xcf41ce7d, 0xe294a4ba, 0x9afed7ec, 0x47e35742, 0x1580cc11};

// Payne and Hanek's: only 192 bits that depend on the exponent reach the fraction of a turn. The
// product is made a dword at a time, and its top four are kept.
HELPER Angle reduce_large(double x, uint bits, bool ahead) {
  uint start = (size_word(x) >> 20) - (1075 - 32), upper = (high_word(x) & 0xfffff) | 0x100000;
  constant uint *words = TURNS_PER_RADIAN + start / 32;
  uint4 turn = 0;
  ulong carry = 0;
#pragma nounroll
  for (int i = 5; i >= 0; i--) {
    uint window = words[i] << start % 32 | words[i + 1] >> 1 >> (31 - start % 32);
    ulong sum = (ulong)low_word(x) * window + (uint)carry;
    carry = (ulong)upper * window + (carry >> 32) + (sum >> 32);
    turn = (uint4)(turn.yzw, (uint)sum);
  }
  // The complement is the negative, but for its last bit.
  turn ^= (uint)((int)high_word(x) >> 31);
  turn.w += (uint)ahead << 30;
  // From half a step on, the remainder is negative and its magnitude the complement.
  uint flip = (int)(turn.w << bits) >> 31;
  uint4 rest = turn ^ flip;
  double head = FMA((double)(rest.w & ~0u >> bits), 0x1p32, (double)(rest.z & ~0x7ff));
  double tail = FMA(FMA((double)rest.x, 0x1p-32, (double)rest.y), 0x1p-32, (double)(rest.z & 0x7ff));
  double sum = head + tail, lost = head - sum + tail;
  double magnitude = FMA(sum, PI.x, FMA(sum, PI.y, lost * PI.x)) * 0x1p-63;
  return (Angle){(turn.w + (1u << (31 - bits))) >> (32 - bits),
                 size_word(x) < INFINITE_WORD ? flipped(magnitude, flip) : NAN};
}

HELPER Angle reduce(double x, uint bits, bool ahead) {
  Angle angle = reduce_moderate(x, bits, ahead);
  return RARELY(size_word(x) >= WORD_OF_POWER(30)) ? reduce_large(x, bits, ahead) : angle;
}

// For |r| up to pi/2. Rounding may pass 1, but only in the low dword.
HELPER double sine(double r, uint sign) {
  double z = r * r;
  double y = r * POLYNOMIAL(double, z, 2.722267102160865e-15, -7.64309882689206e-13,
                            1.6058943982139115e-10, -2.505210696118481e-08, 2.7557319212142513e-06,
                            -0.00019841269841215344, 0.008333333333333212, -0.16666666666666666, 1);
  uint low = size_word(y) == WORD_OF_POWER(0) ? 0 : low_word(y);
  return from_words(high_word(y) ^ (sign & SIGN), low);
}

HELPER double sine_by_halves(Angle angle) { return sine(angle.remainder, angle.steps << 31); }

BUILTIN double sin(double x) { return sine_by_halves(reduce(x, HALVES, false)); }
BUILTIN double cos(double x) { return sine_by_halves(reduce(x, HALVES, true)); }

BUILTIN double sincos(double x, double *cosine) {
  Angle angle = reduce(x, QUARTERS, false);
  double r = angle.remainder, z = r * r;
  double odd = r * POLYNOMIAL(double, z, 1.589682524719447e-10, -2.5050758610351265e-08,
                              2.7557313694977313e-06, -0.0001984126982981632, 0.008333333333322424,
                              -0.16666666666666632, 1);
  double even = POLYNOMIAL(double, z, -1.1359668399864896e-11, 2.0875723658507513e-09,
                           -2.7557314355069253e-07, 2.480158728949129e-05, -0.0013888888888874138,
                           0.0416666666666666, -0.5, 1);
  *cosine = flipped(angle.steps & 1 ? odd : even, (angle.steps + 1) << 30);
  return flipped(angle.steps & 1 ? even : odd, angle.steps << 30);
}

// Nine terms of Lambert's continued fraction, for |r| up to pi/4. Neither side of the quotient may
// be below the range of a float, but for a numerator.
HELPER double tangent(Angle angle) {
  const double unit = 34459425;
  double r = angle.remainder, z = r * r;
  double series = POLYNOMIAL(double, z, 1 / unit, -990 / unit, 135135 / unit, -4729725 / unit);
  double odd = FMA(r * z, series, r);
  double even = POLYNOMIAL(double, z, 45 / unit, -13860 / unit, 945945 / unit, -16216200 / unit, 1);
  double above = angle.steps & 1 ? even : odd, below = angle.steps & 1 ? odd : even;
  double rough = gen_rcp((float)below), inverse = FMA(FMA(-below, rough, 1.0), rough, rough);
  double first = above * inverse;
  return flipped(FMA(FMA(-below, first, above), inverse, first), angle.steps << 31);
}

BUILTIN double tan(double x) {
  return flipped(tangent(reduce(ABS(x), QUARTERS, false)), high_word(x));
}

// |x| less the nearest multiple of `step`, which is exact. A vast number is a multiple of 2.
HELPER Angle in_half_turns(double x, double step) {
  double size = ABS(x);
  if (RARELY(size_word(x) >= WORD_OF_POWER(50)))
    size -= size < 0x1p53 ? size + 0x1p53 - 0x1p53 - 2 : size;
  double rounded = size + ROUNDER(double) * step;
  return (Angle){low_word(rounded), size - (rounded - ROUNDER(double) * step)};
}

// A zero has the sign of x.
BUILTIN double sinpi(double x) {
  Angle angle = in_half_turns(x, 1);
  uint turned = high_word(angle.remainder) == 0 && low_word(angle.remainder) == 0 ? 0 : angle.steps;
  return sine(angle.remainder * M_PI, high_word(x) ^ turned << 31);
}

BUILTIN double cospi(double x) {
  Angle angle = in_half_turns(x, 1);
  double r = 0.5 - ABS(angle.remainder);
  return sine(r * M_PI, high_word(r) == 0 ? 0 : angle.steps << 31);
}

BUILTIN double tanpi(double x) {
  Angle angle = in_half_turns(x, 0.5);
  double r = angle.remainder, result = tangent((Angle){angle.steps, FMA(r, PI.x, r * PI.y)});
  if (RARELY(r == 0))
    result = flipped(angle.steps & 1 ? (double)INFINITY : 0.0, angle.steps << 30);
  return flipped(result, high_word(x));
}
