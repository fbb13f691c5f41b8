// The built-ins that random kernels use, for the host, straight from their definitions in the
// OpenCL C specification. They share nothing with the driver's library.

#define BUILTIN static __attribute__((overloadable))

size_t get_local_size(uint), get_num_groups(uint), get_global_offset(uint), get_global_size(uint);
size_t get_local_id(uint), get_group_id(uint), get_global_id(uint);
void barrier(uint);

#define fabs __builtin_fabsf
#define fmin __builtin_fminf
#define fmax __builtin_fmaxf
#define fma __builtin_fmaf
#define floor __builtin_floorf
#define ceil __builtin_ceilf
#define rint __builtin_rintf
#define trunc __builtin_truncf
#define mul24(a, b) ((a) * (b))

// The kernel drops an open result, so the host need not compute it. C's printf has no vectors.
#define OPEN(is_open, value) ((is_open) ? 0 : (value))
#define PAIR_FORMAT "%d,%d"
#define PAIR(vector) (vector).x, (vector).y

typedef __int128 Wide;

#define CONVERT_VECTOR(From, To) \
    BUILTIN To convert_##To(From a) { return __builtin_convertvector(a, To); }
#define CONVERT_VECTORS(T, N)                                                                  \
    CONVERT_VECTOR(char##N, T##N) CONVERT_VECTOR(uchar##N, T##N) CONVERT_VECTOR(short##N, T##N) \
    CONVERT_VECTOR(ushort##N, T##N) CONVERT_VECTOR(int##N, T##N) CONVERT_VECTOR(uint##N, T##N)  \
    CONVERT_VECTOR(long##N, T##N) CONVERT_VECTOR(ulong##N, T##N)

#define INTEGER(T, U, BITS, MIN, MAX)                                                           \
    static T convert_##T##_sat(Wide a) { return a < MIN ? MIN : a > MAX ? MAX : a; }            \
    BUILTIN T min(T a, T b) { return a < b ? a : b; }                                           \
    BUILTIN T max(T a, T b) { return a < b ? b : a; }                                           \
    BUILTIN U abs_diff(T a, T b) { return a < b ? (Wide)b - a : (Wide)a - b; }                  \
    BUILTIN U abs(T a) { return abs_diff(a, (T)0); }                                            \
    BUILTIN T add_sat(T a, T b) { return convert_##T##_sat((Wide)a + b); }                      \
    BUILTIN T sub_sat(T a, T b) { return convert_##T##_sat((Wide)a - b); }                      \
    BUILTIN T hadd(T a, T b) { return ((Wide)a + b) >> 1; }                                     \
    BUILTIN T rhadd(T a, T b) { return ((Wide)a + b + 1) >> 1; }                                \
    BUILTIN T mul_hi(T a, T b) { return (unsigned __int128)a * (unsigned __int128)b >> BITS; }  \
    BUILTIN T rotate(T a, T b) { return __builtin_rotateleft##BITS(a, b); }                     \
    BUILTIN T clz(T a) { return a ? __builtin_clzl((U)a) - (64 - BITS) : BITS; }                \
    BUILTIN T popcount(T a) { return __builtin_popcountl((U)a); }                               \
    CONVERT_VECTORS(T, 2) CONVERT_VECTORS(T, 3) CONVERT_VECTORS(T, 4) CONVERT_VECTORS(T, 8)     \
    CONVERT_VECTORS(T, 16)

INTEGER(char, uchar, 8, CHAR_MIN, CHAR_MAX)
INTEGER(uchar, uchar, 8, 0, UCHAR_MAX)
INTEGER(short, ushort, 16, SHRT_MIN, SHRT_MAX)
INTEGER(ushort, ushort, 16, 0, USHRT_MAX)
INTEGER(int, uint, 32, INT_MIN, INT_MAX)
INTEGER(uint, uint, 32, 0, UINT_MAX)
INTEGER(long, ulong, 64, LONG_MIN, LONG_MAX)
INTEGER(ulong, ulong, 64, 0, ULONG_MAX)

#define LOAD(T, N, SPACE)                                     \
    BUILTIN T##N vload##N(size_t offset, SPACE const T *p)    \
    {                                                         \
        T##N vector = 0;                                      \
        for (int n = 0; n < N; n++)                           \
            vector[n] = p[offset * N + n];                    \
        return vector;                                        \
    }
#define LOAD_AND_STORE(T, N, SPACE)                                \
    LOAD(T, N, SPACE)                                              \
    BUILTIN void vstore##N(T##N vector, size_t offset, SPACE T *p) \
    {                                                              \
        for (int n = 0; n < N; n++)                                \
            p[offset * N + n] = vector[n];                         \
    }
#define TRANSFERS(T, N) \
    LOAD(T, N, constant) LOAD_AND_STORE(T, N, global) LOAD_AND_STORE(T, N, local) LOAD_AND_STORE(T, N, private)

TRANSFERS(uchar, 2) TRANSFERS(uchar, 3) TRANSFERS(uchar, 4)
TRANSFERS(ushort, 2) TRANSFERS(ushort, 3) TRANSFERS(uint, 2) TRANSFERS(uint, 3)

// Work-items take turns only at barriers, so plain updates are atomic.
#define ATOMIC(T, SPACE, NAME, NEW, ...) \
    BUILTIN T atomic_##NAME(SPACE T *p, ##__VA_ARGS__) { T old = *p; *p = NEW; return old; }
#define ATOMICS(T, SPACE)                                                                   \
    ATOMIC(T, SPACE, add, (uint)old + x, T x) ATOMIC(T, SPACE, sub, (uint)old - x, T x)     \
    ATOMIC(T, SPACE, inc, (uint)old + 1) ATOMIC(T, SPACE, dec, (uint)old - 1)               \
    ATOMIC(T, SPACE, min, min(old, x), T x) ATOMIC(T, SPACE, max, max(old, x), T x)         \
    ATOMIC(T, SPACE, and, old & x, T x) ATOMIC(T, SPACE, or, old | x, T x)                  \
    ATOMIC(T, SPACE, xor, old ^ x, T x) ATOMIC(T, SPACE, xchg, x, T x)                      \
    ATOMIC(T, SPACE, cmpxchg, old == expected ? x : old, T expected, T x)

ATOMICS(int, global) ATOMICS(uint, global) ATOMICS(int, local) ATOMICS(uint, local)
