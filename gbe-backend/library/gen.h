// What the library is written with.
//
// A function here is a scalar overload whose pointers are generic and unqualified; the compiler
// derives every other overload from it (src/builtins). `vector_NAME` is what one lane of a vector
// does, where that differs, and `relaxed_NAME` replaces NAME under -cl-unsafe-math-optimizations.
// A function that has no overload for half is computed in float.
// Files in late/ are inlined after a kernel has been optimised.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

// The importer turns a call of `gen.NAME` into the Gen IR operation of that name.
#define OPERATION(name) __asm__("gen." name)
#define PURE(name) OPERATION(name) __attribute__((const))
#define ACROSS_LANES(name) PURE(name) __attribute__((convergent))

float gen_rcp(float) PURE("rcp");
float gen_rsqrt(float) PURE("rsqrt");
float gen_exp2(float) PURE("exp2");
float gen_log2(float) PURE("log2");
float gen_sin(float) PURE("sin");
float gen_cos(float) PURE("cos");
bool gen_has_precise_math(void) PURE("has_precise_math");
uint gen_mul_high_uint(uint, uint) PURE("mulhi_u.i32");

// Each is given a type, its unsigned and its signed counterpart, and its width.
#define EACH_NARROW_INTEGER(X)                                                                     \
  X(char, uchar, char, 8) X(uchar, uchar, char, 8) X(short, ushort, short, 16)                     \
  X(ushort, ushort, short, 16)
#define EACH_WIDE_INTEGER(X)                                                                       \
  X(int, uint, int, 32) X(uint, uint, int, 32) X(long, ulong, long, 64) X(ulong, ulong, long, 64)
#define EACH_INTEGER(X) EACH_NARROW_INTEGER(X) EACH_WIDE_INTEGER(X)
#define EACH_FLOAT(X) X(float, uint, int, 32) X(double, ulong, long, 64)

#define AND_HALF(X) EACH_FLOAT(X) X(half, ushort, short, 16)

#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) ((T)(~0UL >> (64 - 8 * sizeof(T) + IS_SIGNED(T))))
#define LOWEST(T) ((T)~HIGHEST(T))
#define BITS_AS(T, x) __builtin_astype(x, T)

#define RARELY(condition) __builtin_expect(condition, 0)

#define MIN(a, b) __builtin_elementwise_min(a, b)
#define MAX(a, b) __builtin_elementwise_max(a, b)
#define ABS(x) __builtin_elementwise_abs(x)
#define FMA(a, b, c) __builtin_elementwise_fma(a, b, c)
#define SQRT(x) __builtin_elementwise_sqrt(x)
#define RINT(x) __builtin_elementwise_rint(x)
#define FLOOR(x) __builtin_elementwise_floor(x)
#define CEIL(x) __builtin_elementwise_ceil(x)
#define TRUNC(x) __builtin_elementwise_trunc(x)
#define COPYSIGN(x, y) __builtin_elementwise_copysign(x, y)

#define FRACTION_BITS(T) (sizeof(T) == 4 ? 23 : 52)
#define EXPONENT_BIAS(T) (sizeof(T) == 4 ? 127 : 1023)
#define LEAST_NORMAL(T) ((T)(sizeof(T) == 2 ? HALF_MIN : sizeof(T) == 4 ? FLT_MIN : DBL_MIN))

// For the exponents of normal numbers.
HELPER float float_power(int n) { return as_float((n + 127) << 23); }
HELPER double double_power(int n) { return as_double((uint2)(0, (uint)(n + 1023) << 20)); }

// One Newton step brings the math unit's 3 ULP within 2, for a positive and finite x.
HELPER float refined_rsqrt(float x) {
  float y = gen_rsqrt(x);
  return FMA(FMA(-x * y, y, 1.0f), 0.5f * y, y);
}

// A sum with this is rounded to a whole number, which its low bits then hold.
#define ROUNDER(T) ((T)(3UL << (FRACTION_BITS(T) - 1)))

// Takes the sign from the top bit of `sign`.
HELPER float flipped(float x, uint sign) { return as_float(as_uint(x) ^ (sign & 0x80000000)); }

// Horner's rule, from the highest power down.
#define POLYNOMIAL(T, x, ...)                                                                      \
  ({                                                                                               \
    const T terms[] = {__VA_ARGS__};                                                               \
    T sum = terms[0];                                                                              \
    _Pragma("unroll") for (uint i = 1; i < sizeof terms / sizeof(T); i++)                          \
      sum = FMA(sum, x, terms[i]);                                                                 \
    sum;                                                                                           \
  })

// In the order of `Rounding` in src/builtins/generated.rs.
enum { TO_NEAREST, TO_ZERO, TO_POSITIVE, TO_NEGATIVE };
