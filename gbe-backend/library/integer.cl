// Integer functions.
#include "gen.h"

int gen_mul_high_int(int, int) PURE("mulhi_s.i32");
long gen_mul_high_long(long, long) PURE("mulhi_s.i64");
ulong gen_mul_high_ulong(ulong, ulong) PURE("mulhi_u.i64");

#define SATURATE(T, x) (T) MIN(MAX(x, (__typeof__(x))LOWEST(T)), (__typeof__(x))HIGHEST(T))

// These are worked out exactly in 32 bits.
#define NARROW(T, U, S, bits)                                                                      \
  BUILTIN T add_sat(T a, T b) { return SATURATE(T, a + b); }                                       \
  BUILTIN T sub_sat(T a, T b) { return SATURATE(T, a - b); }                                       \
  BUILTIN T mul_hi(T a, T b) { return (uint)a * b >> bits; }                                       \
  BUILTIN T mad_sat(T a, T b, T c) {                                                               \
    uint sum = (uint)a * b + c;                                                                    \
    return IS_SIGNED(T) ? SATURATE(T, (int)sum) : SATURATE(U, sum);                                \
  }
EACH_NARROW_INTEGER(NARROW)

#define WIDE(T, U, S, bits)                                                                        \
  BUILTIN T add_sat(T a, T b) { return __builtin_elementwise_add_sat(a, b); }                      \
  BUILTIN T sub_sat(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }                      \
  BUILTIN T mul_hi(T a, T b) { return gen_mul_high_##T(a, b); }                                    \
  BUILTIN T mad_sat(T a, T b, T c) {                                                               \
    U low = (U)a * b + c;                                                                          \
    T high = (U)mul_hi(a, b) + (low < (U)c) - (c < 0);                                             \
    return high == ((T)low < 0 ? (T)-1 : 0) ? low : high < 0 ? LOWEST(T) : HIGHEST(T);             \
  }
EACH_WIDE_INTEGER(WIDE)

#define ANY(T, U, S, bits)                                                                         \
  BUILTIN U abs(T x) { return x < 0 ? -(U)x : x; }                                                 \
  BUILTIN U abs_diff(T a, T b) { return (U)MAX(a, b) - (U)MIN(a, b); }                             \
  BUILTIN T hadd(T a, T b) { return (a & b) + ((a ^ b) >> 1); }                                    \
  BUILTIN T rhadd(T a, T b) { return (a | b) - ((a ^ b) >> 1); }                                   \
  BUILTIN T min(T a, T b) { return MIN(a, b); }                                                    \
  BUILTIN T max(T a, T b) { return MAX(a, b); }                                                    \
  BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                           \
  BUILTIN T clz(T x) { return __builtin_clzg((U)x, bits); }                                        \
  BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, bits); }                                        \
  BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); }                                    \
  BUILTIN T rotate(T x, T count) { return __builtin_rotateleft##bits(x, count); }                  \
  BUILTIN T mad_hi(T a, T b, T c) { return (U)mul_hi(a, b) + c; }
EACH_INTEGER(ANY)

#define UPSAMPLE(Wide, High, Low)                                                                  \
  BUILTIN Wide upsample(High high, Low low) { return (Wide)high << 8 * sizeof low | low; }
UPSAMPLE(short, char, uchar)
UPSAMPLE(ushort, uchar, uchar)
UPSAMPLE(int, short, ushort)
UPSAMPLE(uint, ushort, ushort)
UPSAMPLE(long, int, uint)
UPSAMPLE(ulong, uint, uint)

BUILTIN uint mul24(uint a, uint b) { return a * b; }
BUILTIN int mul24(int a, int b) { return (uint)a * b; }
BUILTIN uint mad24(uint a, uint b, uint c) { return a * b + c; }
BUILTIN int mad24(int a, int b, int c) { return (uint)a * b + c; }

// A field may be empty, or the whole of x, so neither may shift by the width.
#define LOW_ONES(U, count) (count ? HIGHEST(U) >> (8 * (uint)sizeof(U) - count) : 0)

#define BIT_FIELDS(T, U, S, bits)                                                                  \
  BUILTIN T bitfield_insert(T base, T x, uint offset, uint count) {                                \
    U field = LOW_ONES(U, count) << offset;                                                        \
    return (base & ~field) | ((U)x << offset & field);                                             \
  }                                                                                                \
  BUILTIN U bitfield_extract_unsigned(T x, uint offset, uint count) {                              \
    return (U)x >> offset & LOW_ONES(U, count);                                                    \
  }                                                                                                \
  BUILTIN S bitfield_extract_signed(T x, uint offset, uint count) {                                \
    return count ? (S)((U)x << (bits - offset - count)) >> (bits - count) : 0;                     \
  }                                                                                                \
  BUILTIN T bit_reverse(T x) { return __builtin_bitreverse##bits(x); }
EACH_INTEGER(BIT_FIELDS)

// Four products of bytes cannot overflow R, so only the accumulation saturates.
#define DOT_PRODUCT(R, A, B, signs)                                                                \
  BUILTIN R dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }                \
  BUILTIN R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); }                       \
  BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(as_##A(a), as_##B(b)); }      \
  BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) {                           \
    return dot_acc_sat(as_##A(a), as_##B(b), sum);                                                 \
  }
DOT_PRODUCT(uint, uchar4, uchar4, uu)
DOT_PRODUCT(int, char4, char4, ss)
DOT_PRODUCT(int, uchar4, char4, us)
DOT_PRODUCT(int, char4, uchar4, su)
