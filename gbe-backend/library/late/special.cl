// The special functions whose libclc versions are slow, or miss the specification's limits.
#include "exp_log.h"

// From 3/4 on, the logarithm of erfc is nearly a parabola.
BUILTIN float erf(float x) {
  float s = x * x, a = MIN(ABS(x), 4.0f);
  float small = x * POLYNOMIAL(float, s, 0.00416477583f, -0.026367791f, 0.112740539f, -0.376119792f,
                               1.12837911f);
  float rest = gen_exp2(POLYNOMIAL(float, a, -0.00205816375f, 0.0243360866f, -0.136761293f,
                                   -0.931456864f, -1.62107956f, -0.00139729364f));
  float large = COPYSIGN(1 - rest, x);
  return ABS(x) >= 0.75f ? large : small;
}

// e^(x^2) erfc(x) (1 + 2x) is nearly constant, and smooth in (x - 2) / (x + 2).
BUILTIN float erfc(float x) {
  float a = ABS(x) > 10.5f ? 10.5f : ABS(x), t = (a - 2) * gen_rcp(a + 2);
  float smooth = POLYNOMIAL(float, t, -0.000409398752f, -0.00123949803f, 0.00132427132f,
                            0.00864357781f, -0.00806419272f, -0.0542089716f, 0.164056018f,
                            -0.166030794f, -0.0927640125f, 1.27697837f) * gen_rcp(FMA(a, 2.0f, 1.0f));
  float square = a * a, lost = FMA(a, a, -square);
  float result = FMA(-lost, smooth, smooth) * power_of_base(LOG2_E, -square);
  return x < 0 ? 2 - result : result;
}

// The Taylor series of 1 / gamma(1 + z), for |z| up to 1/2.
#define LOW_TERMS                                                                                  \
  0.0001280502823881162, -0.00021524167411495098, -0.0011651675918590652, 0.0072189432466631,      \
      -0.009621971527876973, -0.04219773455554433, 0.16653861138229148, -0.04200263503409524,      \
      -0.6558780715202539, 0.5772156649015329, 1

HELPER float inverse_gamma(float z) { return POLYNOMIAL(float, z, LOW_TERMS); }

HELPER double inverse_gamma(double z) {
  return POLYNOMIAL(double, z, 5.100370287454476e-13, -3.696805618642206e-12, 7.782263439905071e-12,
                    1.0434267116911005e-10, -1.18127457048702e-09, 5.002007644469223e-09,
                    6.116095104481416e-09, -2.056338416977607e-07, 1.133027231981696e-06,
                    -1.2504934821426706e-06, -2.013485478078824e-05, LOW_TERMS);
}

// The recurrence leads from x to 1 + z. Its factors are exact, and their product is kept in two
// parts, scaled to stay in range. Beyond `limit` the result is infinite or zero.
#define GAMMA(T, limit, shrink)                                                                    \
  BUILTIN T tgamma(T x) {                                                                          \
    T whole = RINT(x), z = x - whole;                                                              \
    T n = ABS(whole) > limit ? COPYSIGN((T)limit, x) : whole;                                      \
    bool is_long = ABS(n) > 20;                                                                    \
    T high = is_long ? shrink : 1, low = 0;                                                        \
    for (int k = n > 0 ? 1 : n, last = n > 0 ? n - 1 : 0; k <= last; k++) {                        \
      T factor = z + k, product = high * factor;                                                   \
      low = FMA(low, factor, FMA(high, factor, -product));                                         \
      high = product;                                                                              \
    }                                                                                              \
    T product = ABS(high) < INFINITY ? high + low : high, inverse = inverse_gamma(z);              \
    T result = n > 0 ? product / inverse * (is_long ? 1 / shrink : 1)                              \
                     : (is_long ? shrink : 1) / (product * inverse);                               \
    if (x < -limit)                                                                                \
      result = COPYSIGN((T)0, TRUNC(whole / 2) == whole / 2 ? z : -z);                             \
    bool is_pole = x < 0 && !(ABS(z) > 0);                                                         \
    return x > limit || x == 0 ? COPYSIGN((T)INFINITY, x) : is_pole ? NAN : result;                \
  }
GAMMA(float, 46, 0x1p-80f)
GAMMA(double, 190, 0x1p-200)
