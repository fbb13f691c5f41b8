// Double-precision maths.
#include "libclc.h"

LONG_TAIL(double, d)
UNARY(double, d, exp) UNARY(double, d, exp2) UNARY(double, d, exp10)
UNARY(double, d, log) UNARY(double, d, log2) UNARY(double, d, log10)
ODD(double, d, sin) UNARY(double, d, cos) ODD(double, d, tan)
UNARY(double, d, erfc)

double clc_sincosdPd(double, private double *);
BUILTIN double sincos(double x, double *result)
    WITH_RESULT(double, (second = 1, x == 0 ? x : clc_sincosdPd(x, &second)))
