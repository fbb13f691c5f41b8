// The common functions, and the maths that takes only a few instructions.
#include "words.h"

// One or two instructions each, also for halves.
#define SIMPLE(T, U, S, bits)                                                                      \
  BUILTIN T fabs(T x) { return ABS(x); }                                                           \
  BUILTIN T fmin(T a, T b) { return MIN(a, b); }                                                   \
  BUILTIN T fmax(T a, T b) { return MAX(a, b); }                                                   \
  BUILTIN T min(T a, T b) { return MIN(a, b); }                                                    \
  BUILTIN T max(T a, T b) { return MAX(a, b); }                                                    \
  BUILTIN T clamp(T x, T low, T high) { return MIN(MAX(x, low), high); }                           \
  BUILTIN T fma(T a, T b, T c) { return FMA(a, b, c); }                                            \
  BUILTIN T mad(T a, T b, T c) { return FMA(a, b, c); }
AND_HALF(SIMPLE)

#define COMMON(T, U, S, bits)                                                                      \
  BUILTIN T maxmag(T a, T b) { return ABS(a) > ABS(b) ? a : ABS(b) > ABS(a) ? b : MAX(a, b); }     \
  BUILTIN T minmag(T a, T b) { return ABS(a) < ABS(b) ? a : ABS(b) < ABS(a) ? b : MIN(a, b); }     \
  BUILTIN T fdim(T a, T b) { return a <= b ? 0 : a - b; }                                          \
  BUILTIN T copysign(T a, T b) { return COPYSIGN(a, b); }                                          \
  BUILTIN T mix(T a, T b, T share) { return FMA(b - a, share, a); }                                \
  BUILTIN T degrees(T x) { return x * (T)(180 / M_PI); }                                           \
  BUILTIN T radians(T x) { return x * (T)(M_PI / 180); }                                           \
  BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; }                                         \
  BUILTIN T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }                          \
  BUILTIN T smoothstep(T low, T high, T x) {                                                       \
    T t = clamp((x - low) / (high - low), (T)0, (T)1);                                             \
    return t * t * FMA(t, (T)-2, (T)3);                                                            \
  }
EACH_FLOAT(COMMON)

#define ROUNDINGS(T)                                                                               \
  BUILTIN T floor(T x) { return FLOOR(x); }                                                        \
  BUILTIN T ceil(T x) { return CEIL(x); }                                                          \
  BUILTIN T trunc(T x) { return TRUNC(x); }                                                        \
  BUILTIN T rint(T x) { return RINT(x); }
ROUNDINGS(half)
ROUNDINGS(float)

// Gen rounds no doubles to integers, but a sum of 2^52 or more has no fraction. A zero loses its sign.
HELPER double nearest_whole(double x) {
  uint word = size_word(x) < WORD_OF_POWER(52) ? WORD_OF_POWER(52) : 0;
  double rounder = from_words(word | (high_word(x) & SIGN), 0);
  return x + rounder - rounder;
}

HELPER double one_if(bool condition) { return from_words(condition ? WORD_OF_POWER(0) : 0, 0); }

BUILTIN double rint(double x) { return signed_like(nearest_whole(x), x); }

BUILTIN double floor(double x) {
  double near = nearest_whole(x);
  return signed_like(near - one_if(near > x), x);
}

BUILTIN double ceil(double x) {
  double near = nearest_whole(x);
  return signed_like(near + one_if(near < x), x);
}

// Clears the bits of the fraction.
BUILTIN double trunc(double x) {
  int exponent = (int)(size_word(x) >> 20) - 1023;
  uint high = exponent < 0 ? SIGN : (int)0xfff00000 >> MIN(exponent, 20);
  uint low = exponent <= 20 ? 0 : (int)SIGN >> (MIN(exponent, 52) - 21);
  return from_words(high_word(x) & high, low_word(x) & low);
}

// With a whole half, the greatest number below 1/2 would be rounded up.
BUILTIN double round(double x) { return trunc(x + signed_like(0x1.fffffffffffffp-2, x)); }
BUILTIN float round(float x) { return trunc(x + COPYSIGN(0x1.fffffep-2f, x)); }

#define FRACTIONS(T, U, S, bits)                                                                   \
  BUILTIN T modf(T x, T *whole) {                                                                  \
    *whole = trunc(x);                                                                             \
    return COPYSIGN(ABS(x) == INFINITY ? 0 : x - trunc(x), x);                                     \
  }                                                                                                \
  BUILTIN T fract(T x, T *whole) {                                                                 \
    *whole = floor(x);                                                                             \
    T below_one = BITS_AS(T, (U)(BITS_AS(U, (T)1) - 1)), part = x - floor(x);                      \
    bool is_zero = x == 0 || ABS(x) == INFINITY;                                                   \
    return is_zero ? COPYSIGN((T)0, x) : part > below_one ? below_one : part;                      \
  }                                                                                                \
  /* An integer in the order of the floats, also of the subnormal ones that a GPU may flush. */    \
  HELPER S rank(T x) { return BITS_AS(S, x) < 0 ? LOWEST(S) - BITS_AS(S, x) : BITS_AS(S, x); }     \
  BUILTIN T nextafter(T x, T to) {                                                                 \
    S from = rank(x), step = (from < rank(to)) == (from > 0) ? 1 : -1;                             \
    T next = BITS_AS(T, (S)(BITS_AS(S, x) + step)), least = COPYSIGN(BITS_AS(T, (S)1), to);        \
    return x != x || to != to ? x + to : from == rank(to) ? to : from == 0 ? least : next;         \
  }                                                                                                \
  BUILTIN T nan(U code) { return BITS_AS(T, (U)(BITS_AS(U, (T)NAN) | code)); }
AND_HALF(FRACTIONS)
