// The atomic functions of OpenCL C 1.0, 1.1 and 2.0, and of cl_ext_float_atomics.
#include "atomic.h"

// U is the unsigned type of T's width.
#define UPDATE(T, U, name, operation)                                                              \
  BUILTIN T name(T *p, T x) { return gen_atomic_##operation(p, (U)x); }

#define LEGACY(prefix, T, U, sign)                                                                 \
  UPDATE(T, U, prefix##add, add) UPDATE(T, U, prefix##sub, sub) UPDATE(T, U, prefix##xchg, xchg)   \
  UPDATE(T, U, prefix##and, and) UPDATE(T, U, prefix##or, or) UPDATE(T, U, prefix##xor, xor)       \
  UPDATE(T, U, prefix##min, min_##sign) UPDATE(T, U, prefix##max, max_##sign)                      \
  BUILTIN T prefix##inc(T *p) { return sizeof(T) == 4 ? gen_atomic_inc(p) : prefix##add(p, 1); }   \
  BUILTIN T prefix##dec(T *p) { return sizeof(T) == 4 ? gen_atomic_dec(p) : prefix##sub(p, 1); }   \
  BUILTIN T prefix##cmpxchg(T *p, T old, T x) { return gen_atomic_cmpxchg(p, (U)old, (U)x); }
LEGACY(atomic_, int, uint, s)
LEGACY(atomic_, uint, uint, u)
LEGACY(atom_, int, uint, s)
LEGACY(atom_, uint, uint, u)
LEGACY(atom_, long, ulong, s)
LEGACY(atom_, ulong, ulong, u)

BUILTIN float atomic_xchg(float *p, float x) { return as_float(gen_atomic_xchg(p, as_uint(x))); }

// All of a GPU's threads share the cache in which atomics are done, so scopes make no difference.
HELPER void fence_unless(int order, int weaker) {
  if (order != memory_order_relaxed && order != weaker)
    fence(CLK_GLOBAL_MEM_FENCE);
}

#define ORDERED(order, operation)                                                                  \
  ({                                                                                               \
    fence_unless(order, memory_order_acquire);                                                     \
    __auto_type found = operation;                                                                 \
    fence_unless(order, memory_order_release);                                                     \
    found;                                                                                         \
  })

// A function with and without its order and scope. The statement may use `order`.
#define FORMS(Result, name, statement, ...)                                                        \
  BUILTIN Result name(__VA_ARGS__) {                                                               \
    int order = memory_order_seq_cst;                                                              \
    statement;                                                                                     \
  }                                                                                                \
  BUILTIN Result name##_explicit(__VA_ARGS__, int order) { statement; }                            \
  BUILTIN Result name##_explicit(__VA_ARGS__, int order, int scope) { statement; }

#define FETCH(T, U, name, operation)                                                               \
  FORMS(T, name, return as_##T(ORDERED(order, gen_atomic_##operation(p, as_##U(x)))), T *p, T x)

#define COMPARE_EXCHANGE(T, U, name)                                                               \
  BUILTIN bool name##_explicit(T *p, T *expected, T x, int order, int on_failure) {                \
    U wanted = as_##U(*expected), seen = ORDERED(order, gen_atomic_cmpxchg(p, wanted, as_##U(x))); \
    if (seen != wanted)                                                                            \
      *expected = as_##T(seen);                                                                    \
    return seen == wanted;                                                                         \
  }                                                                                                \
  BUILTIN bool name##_explicit(T *p, T *expected, T x, int order, int on_failure, int scope) {     \
    return name##_explicit(p, expected, x, order, on_failure);                                     \
  }                                                                                                \
  BUILTIN bool name(T *p, T *expected, T x) {                                                      \
    return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);            \
  }

#define ACCESS(T, U, S, bits)                                                                      \
  BUILTIN void atomic_init(T *p, T x) { *p = x; }                                                  \
  FORMS(T, atomic_load, return as_##T(ORDERED(order, gen_atomic_or(p, (U)0))), T *p)               \
  FORMS(void, atomic_store, ORDERED(order, gen_atomic_xchg(p, as_##U(x))), T *p, T x)              \
  FETCH(T, U, atomic_exchange, xchg)                                                               \
  COMPARE_EXCHANGE(T, U, atomic_compare_exchange_strong)                                           \
  COMPARE_EXCHANGE(T, U, atomic_compare_exchange_weak)
EACH_WIDE_INTEGER(ACCESS)
EACH_FLOAT(ACCESS)

#define ARITHMETIC(T, U, sign)                                                                     \
  FETCH(T, U, atomic_fetch_add, add) FETCH(T, U, atomic_fetch_sub, sub)                            \
  FETCH(T, U, atomic_fetch_and, and) FETCH(T, U, atomic_fetch_or, or)                              \
  FETCH(T, U, atomic_fetch_xor, xor)                                                               \
  FETCH(T, U, atomic_fetch_min, min_##sign) FETCH(T, U, atomic_fetch_max, max_##sign)
ARITHMETIC(int, uint, s)
ARITHMETIC(uint, uint, u)
ARITHMETIC(long, ulong, s)
ARITHMETIC(ulong, ulong, u)

// Replaces `old`, the word at p, with `value`. Of the lanes that collide one always succeeds, so
// none waits for another. The bits are compared, since a NaN equals nothing.
#define RETRIED(U, compare_exchange, p, value)                                                     \
  ({                                                                                               \
    U old, seen = compare_exchange(p, (U)0, (U)0);                                                 \
    do {                                                                                           \
      old = seen;                                                                                  \
      U wanted = value;                                                                            \
      if (wanted != old)                                                                           \
        seen = compare_exchange(p, old, wanted);                                                   \
    } while (seen != old);                                                                         \
    old;                                                                                           \
  })

// The bits of `value`, in which `held` is the number that has these bits.
#define WITH_HELD(T, U, bits, value)                                                               \
  ({                                                                                               \
    __attribute__((unused)) T held = as_##T((U)(bits));                                            \
    as_##U((T)(value));                                                                            \
  })

// Each replaces `held`, the number at p, with `value`, and gives the former.
#define REPLACE_float(p, value)                                                                    \
  as_float(RETRIED(uint, gen_atomic_cmpxchg, p, WITH_HELD(float, uint, old, value)))

#define REPLACE_double(p, value)                                                                   \
  as_double(gen_is_local(p)                                                                        \
                ? LOCKED(p, WITH_HELD(double, ulong, old, value))                                  \
                : RETRIED(ulong, gen_global_cmpxchg, p, WITH_HELD(double, ulong, old, value)))

// There are no 16-bit atomics, so the whole dword is exchanged.
#define REPLACE_half(p, value)                                                                     \
  ({                                                                                               \
    uint excess = (ulong)p & 2, shift = 8 * excess;                                                \
    void *word = (char *)p - excess;                                                               \
    uint both = RETRIED(uint, gen_atomic_cmpxchg, word,                                            \
                        (old & ~(0xffffu << shift)) |                                              \
                            (uint)WITH_HELD(half, ushort, old >> shift, value) << shift);          \
    as_half((ushort)(both >> shift));                                                              \
  })

#define FLOAT_FETCH(T, name, value)                                                                \
  FORMS(T, name, return ORDERED(order, REPLACE_##T(p, value)), T *p, T x)

#define FLOAT_ARITHMETIC(T, U, S, bits)                                                            \
  FLOAT_FETCH(T, atomic_fetch_add, held + x) FLOAT_FETCH(T, atomic_fetch_sub, held - x)            \
  FLOAT_FETCH(T, atomic_fetch_min, MIN(held, x)) FLOAT_FETCH(T, atomic_fetch_max, MAX(held, x))
AND_HALF(FLOAT_ARITHMETIC)

FLOAT_FETCH(half, atomic_exchange, x)
FORMS(half, atomic_load, return ORDERED(order, REPLACE_half(p, held)), half *p)
FORMS(void, atomic_store, ORDERED(order, REPLACE_half(p, x)), half *p, half x)

// An atomic_uintptr_t moves by a ptrdiff_t.
#define MOVE(name, operation)                                                                      \
  FORMS(ulong, name, return ORDERED(order, gen_atomic_##operation(p, (ulong)x)), ulong *p, long x)
MOVE(atomic_fetch_add, add)
MOVE(atomic_fetch_sub, sub)

FORMS(bool, atomic_flag_test_and_set, return ORDERED(order, gen_atomic_xchg(p, 1u)), int *p)
FORMS(void, atomic_flag_clear, ORDERED(order, gen_atomic_xchg(p, 0u)), int *p)

BUILTIN void atomic_work_item_fence(uint flags, int order, int scope) {
  if (order != memory_order_relaxed)
    fence(flags);
}
