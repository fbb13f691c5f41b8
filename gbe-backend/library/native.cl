// Single-precision functions that the math unit computes as they are.
#include "gen.h"

#define LOG2_10 0x1.a934fp+1f
#define LOG10_2 0x1.344136p-2f

// The math unit is precise enough for the half_ functions and for relaxed maths too.
#define NATIVE_AND_HALF(name, parameters, value)                                                   \
  BUILTIN float native_##name parameters { return value; }                                         \
  BUILTIN float half_##name parameters { return value; }
#define EVERY_FORM(name, parameters, value)                                                        \
  NATIVE_AND_HALF(name, parameters, value)                                                         \
  BUILTIN float relaxed_##name parameters { return value; }

NATIVE_AND_HALF(recip, (float x), gen_rcp(x))
NATIVE_AND_HALF(sqrt, (float x), SQRT(x))
EVERY_FORM(rsqrt, (float x), gen_rsqrt(x))
EVERY_FORM(exp2, (float x), gen_exp2(x))
EVERY_FORM(exp, (float x), gen_exp2(x * M_LOG2E_F))
EVERY_FORM(exp10, (float x), gen_exp2(x * LOG2_10))

// The logarithm may err by 2^-21, which is too much for the half_ functions near 1, and for
// relaxed maths away from it.
BUILTIN float native_log2(float x) { return gen_log2(x); }
BUILTIN float native_log(float x) { return gen_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return gen_log2(x) * LOG10_2; }
// The math unit's `pow`, which Intel's compiler uses, drops the sign. OpenVINO squares with it.
BUILTIN float native_powr(float x, float y) { return gen_exp2(y * gen_log2(ABS(x))); }
BUILTIN float relaxed_powr(float x, float y) { return native_powr(x, y); }

BUILTIN float native_divide(float a, float b) { return a * gen_rcp(b); }
BUILTIN float half_divide(float a, float b) { return a / b; }
BUILTIN float native_sin(float x) { return gen_sin(x); }
BUILTIN float native_cos(float x) { return gen_cos(x); }
BUILTIN float native_tan(float x) { return gen_sin(x) * gen_rcp(gen_cos(x)); }

BUILTIN float relaxed_pow(float x, float y) {
  float magnitude = y == 0 ? 1 : relaxed_powr(x, y);
  bool is_odd = TRUNC(y * 0.5f) != y * 0.5f;
  return x >= 0 ? magnitude : TRUNC(y) != y ? NAN : is_odd ? -magnitude : magnitude;
}

BUILTIN float sqrt(float x) { return SQRT(x); }
BUILTIN float exp2(float x) { return gen_exp2(x); }

BUILTIN float rsqrt(float x) {
  float rough = gen_rsqrt(x), refined = refined_rsqrt(x);
  float corrected = ABS(refined) < INFINITY ? refined : rough;
  return gen_has_precise_math() ? rough : corrected;
}

// Intel's driver has these too. The math unit has no doubles, so they are the precise functions.
#define PRECISE(name)                                                                              \
  BUILTIN double native_##name(double x) { return __builtin_##name(x); }
PRECISE(cos) PRECISE(sin) PRECISE(tan) PRECISE(sqrt)
PRECISE(exp) PRECISE(exp2) PRECISE(exp10) PRECISE(log) PRECISE(log2) PRECISE(log10)
BUILTIN double native_recip(double x) { return 1 / x; }
BUILTIN double native_rsqrt(double x) { return 1 / __builtin_sqrt(x); }
BUILTIN double native_divide(double a, double b) { return a / b; }
BUILTIN double native_powr(double x, double y) { return __builtin_pow(ABS(x), y); }
