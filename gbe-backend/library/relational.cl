// Relational functions.
#include "gen.h"

// True is 1 in a scalar and all ones in a vector.
#define TEST(S, name, parameters, test)                                                            \
  BUILTIN int name parameters { return test; }                                                     \
  BUILTIN S vector_##name parameters { return -(S)(test); }

#define TESTS(T, U, S, bits)                                                                       \
  TEST(S, isequal, (T a, T b), a == b)                                                             \
  TEST(S, isnotequal, (T a, T b), a != b)                                                          \
  TEST(S, isgreater, (T a, T b), a > b)                                                            \
  TEST(S, isgreaterequal, (T a, T b), a >= b)                                                      \
  TEST(S, isless, (T a, T b), a < b)                                                               \
  TEST(S, islessequal, (T a, T b), a <= b)                                                         \
  TEST(S, islessgreater, (T a, T b), a < b || a > b)                                               \
  TEST(S, isordered, (T a, T b), a == a && b == b)                                                 \
  TEST(S, isunordered, (T a, T b), a != a || b != b)                                               \
  TEST(S, isfinite, (T x), ABS(x) < INFINITY)                                                      \
  TEST(S, isinf, (T x), ABS(x) == INFINITY)                                                        \
  TEST(S, isnan, (T x), x != x)                                                                    \
  TEST(S, isnormal, (T x), ABS(x) >= LEAST_NORMAL(T) && ABS(x) < INFINITY)                         \
  TEST(S, signbit, (T x), BITS_AS(S, x) < 0)
AND_HALF(TESTS)

#define SELECTS(T, U, S, bits)                                                                     \
  BUILTIN T select(T a, T b, S c) { return c ? b : a; }                                            \
  BUILTIN T select(T a, T b, U c) { return c ? b : a; }                                            \
  BUILTIN T vector_select(T a, T b, S c) { return c < 0 ? b : a; }                                 \
  BUILTIN T vector_select(T a, T b, U c) { return (S)c < 0 ? b : a; }                              \
  BUILTIN T bitselect(T a, T b, T c) {                                                             \
    U x = BITS_AS(U, a), y = BITS_AS(U, b);                                                        \
    return BITS_AS(T, (U)(x ^ ((x ^ y) & BITS_AS(U, c))));                                         \
  }
EACH_INTEGER(SELECTS)
AND_HALF(SELECTS)
