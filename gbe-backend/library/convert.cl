// Conversions. The compiler passes the saturation and rounding of a name as constants.
#include "gen.h"

#define CONVERSION(To, From) BUILTIN To convert_##To(From x, uint saturate, uint rounding)

// Corrects a value that was rounded to nearest, given the direction of its error. A step of one
// in a float's bits reaches its neighbour, from zero to infinity.
#define DIRECTED(T, U, S, bits)                                                                    \
  HELPER T directed(T nearest, bool too_high, bool too_low, uint rounding) {                       \
    S word = BITS_AS(S, nearest);                                                                  \
    bool too_large = word < 0 ? too_low : too_high, too_small = word < 0 ? too_high : too_low;     \
    bool outwards = rounding == (word < 0 ? TO_NEGATIVE : TO_POSITIVE);                            \
    return rounding == TO_NEAREST ? nearest                                                        \
                                  : BITS_AS(T, (S)(word + (outwards ? too_small : -too_large)));   \
  }
AND_HALF(DIRECTED)

#define INTEGER_FROM_INTEGER(To, From)                                                             \
  CONVERSION(To, From) {                                                                           \
    if (saturate && (long)LOWEST(From) < (long)LOWEST(To))                                         \
      x = MAX(x, (From)LOWEST(To));                                                                \
    if (saturate && (ulong)HIGHEST(From) > (ulong)HIGHEST(To))                                     \
      x = MIN(x, (From)HIGHEST(To));                                                               \
    return x;                                                                                      \
  }

// Casts in this library always saturate.
#define INTEGER_FROM_FLOAT(To, From)                                                               \
  CONVERSION(To, From) {                                                                           \
    x = rounding == TO_NEAREST ? RINT(x) : rounding == TO_POSITIVE ? CEIL(x) : x;                  \
    x = rounding == TO_NEGATIVE ? FLOOR(x) : x;                                                    \
    return x;                                                                                      \
  }

// The highest integer may round to a float that converts back to it only by saturating.
#define FLOAT_FROM_INTEGER(To, From)                                                               \
  CONVERSION(To, From) {                                                                           \
    To nearest = x;                                                                                \
    if (8 * sizeof(From) <= FRACTION_BITS(To))                                                     \
      return nearest;                                                                              \
    From back = nearest;                                                                           \
    return directed(nearest, back > x || nearest == (To)HIGHEST(From), back < x, rounding);        \
  }

#define FLOAT_FROM_FLOAT(To, From)                                                                 \
  CONVERSION(To, From) {                                                                           \
    To nearest = x;                                                                                \
    return sizeof(To) >= sizeof(From) ? nearest                                                    \
                                      : directed(nearest, nearest > x, nearest < x, rounding);     \
  }

#define FROM_INTEGERS(X, To)                                                                       \
  X(To, char) X(To, uchar) X(To, short) X(To, ushort)                                              \
  X(To, int) X(To, uint) X(To, long) X(To, ulong)
#define TO_INTEGER(T, U, S, bits)                                                                  \
  FROM_INTEGERS(INTEGER_FROM_INTEGER, T) INTEGER_FROM_FLOAT(T, float) INTEGER_FROM_FLOAT(T, double)
#define TO_FLOAT(T, U, S, bits)                                                                    \
  FROM_INTEGERS(FLOAT_FROM_INTEGER, T) FLOAT_FROM_FLOAT(T, float) FLOAT_FROM_FLOAT(T, double)
EACH_INTEGER(TO_INTEGER)
EACH_FLOAT(TO_FLOAT)

FLOAT_FROM_FLOAT(half, float)

// Gen goes by way of float. Rounding to odd there keeps the second rounding right.
CONVERSION(half, double) {
  float truncated = convert_float(x, false, TO_ZERO);
  return convert_half(as_float(as_uint(truncated) | (truncated != x)), saturate, rounding);
}

BUILTIN half fptrunc(double x) { return convert_half(x, false, TO_NEAREST); }

// A float holds every half, and every integer that does not overflow a half.
#define BY_WAY_OF_FLOAT(To, From)                                                                  \
  CONVERSION(To, From) { return convert_##To((float)x, saturate, rounding); }
#define FROM_HALF(T, U, S, bits) BY_WAY_OF_FLOAT(T, half)
FROM_INTEGERS(BY_WAY_OF_FLOAT, half)
EACH_INTEGER(FROM_HALF)
AND_HALF(FROM_HALF)
