// Double-precision arc sines, arc cosines and arc tangents, in radians and in half turns.
#include "estimates.h"

HELPER bool is_past_half(double x) { return size_word(x) >= WORD_OF_POWER(-1); }

// From 1/2 on, asin |x| is pi/2 less twice the arc sine of sqrt((1 - |x|) / 2). This gives that
// smaller arc sine there, and elsewhere asin |x| itself.
HELPER double small_arc_sine(double x) {
  double z = MIN(x * x, FMA(ABS(x), -0.5, 0.5)), r = is_past_half(x) ? root_of(z) : ABS(x);
  double series = POLYNOMIAL(double, z, 0.03195921346087441, -0.016294436104234918,
                             0.019574137308280944, 0.0065107689623134755, 0.0121732987937493,
                             0.0138845955001011, 0.017359771409093082, 0.022371753503259557,
                             0.030381959332065236, 0.044642856823465006, 0.07500000000343057,
                             0.16666666666665383);
  return FMA(r * z, series, r);
}

// For numbers whose low dword is zero.
HELPER double chosen(bool condition, double yes, double no) {
  return from_words(condition ? high_word(yes) : high_word(no), 0);
}

// This many half turns, and `small` radians times `factor`.
HELPER double in_radians(double half_turns, double small, double factor) {
  return FMA(half_turns, M_PI, small * factor);
}

HELPER double in_half_turns(double half_turns, double small, double factor) {
  return FMA(small * M_1_PI, factor, half_turns);
}

// The angle of (x, |y|), as a multiple of an eighth of a turn and what remains.
typedef struct {
  double half_turns, small, factor;
} Arc;

HELPER Arc arc_of(double y, double x) {
  bool is_steep = ABS(y) > ABS(x);
  double least = MIN(ABS(x), ABS(y)), most = MAX(ABS(x), ABS(y));
  if (RARELY(!suits_math_unit(MAX(size_word(x), size_word(y))))) {
    int exponent = MIN(MAX((int)(high_word(most) >> 20) - 1023, -1022), 1022);
    bool is_infinite = most == INFINITY;
    least = is_infinite ? least == INFINITY : least * double_power(-exponent);
    most = is_infinite || most == 0 ? 1 : most * double_power(-exponent);
    least = x != x || y != y ? NAN : least;
  }
  // The difference of high dwords is about the logarithm of the ratio. Above tan(pi/8), the angle
  // counts from the diagonal.
  bool is_diagonal = high_word(most) - high_word(least) < 0x145000;
  double share = chosen(is_diagonal, 1, 0);
  double t = FMA(-share, most, least) * inverse_of(FMA(share, least, most)), z = t * t;
  double series = POLYNOMIAL(double, z, -0.015776638939829207, 0.03601470592142066,
                             -0.04954299483512246, 0.05828019220077857, -0.06660229984401997,
                             0.0769179445483158, -0.0909088208597276, 0.11111110213536858,
                             -0.1428571426833036, 0.19999999999831794, -0.33333333333332765);
  bool is_behind = (int)high_word(x) < 0;
  int eighths = is_steep ? 2 - is_diagonal : is_diagonal;
  return (Arc){0.25f * (is_behind ? 4 - eighths : eighths), FMA(t * z, series, t),
               chosen(is_steep != is_behind, -1, 1)};
}

#define FUNCTIONS(suffix, measured)                                                                \
  BUILTIN double asin##suffix(double x) {                                                          \
    bool folds = is_past_half(x);                                                                  \
    return signed_like(measured(chosen(folds, 0.5, 0), small_arc_sine(x), chosen(folds, -2, 1)), x); \
  }                                                                                                \
  BUILTIN double acos##suffix(double x) {                                                          \
    bool folds = is_past_half(x), is_negative = (int)high_word(x) < 0;                             \
    double factor = flipped(chosen(folds, 2, -1), high_word(x));                                   \
    return measured(chosen(folds, chosen(is_negative, 1, 0), 0.5), small_arc_sine(x), factor);     \
  }                                                                                                \
  BUILTIN double atan2##suffix(double y, double x) {                                               \
    Arc arc = arc_of(y, x);                                                                        \
    return signed_like(measured(arc.half_turns, arc.small, arc.factor), y);                        \
  }                                                                                                \
  BUILTIN double atan##suffix(double x) { return atan2##suffix(x, 1.0); }
FUNCTIONS(, in_radians)
FUNCTIONS(pi, in_half_turns)
