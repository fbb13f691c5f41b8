// The atomic functions of OpenCL C 1.0, 1.1 and 2.0.
#include "atomic.h"

#define LEGACY(prefix, T, sign)                                                                    \
  BUILTIN T prefix##add(T *p, T x) { return gen_atomic_add(p, x); }                                \
  BUILTIN T prefix##sub(T *p, T x) { return gen_atomic_sub(p, x); }                                \
  BUILTIN T prefix##inc(T *p) { return gen_atomic_inc(p); }                                        \
  BUILTIN T prefix##dec(T *p) { return gen_atomic_dec(p); }                                        \
  BUILTIN T prefix##min(T *p, T x) { return gen_atomic_min_##sign(p, x); }                         \
  BUILTIN T prefix##max(T *p, T x) { return gen_atomic_max_##sign(p, x); }                         \
  BUILTIN T prefix##and(T *p, T x) { return gen_atomic_and(p, x); }                                \
  BUILTIN T prefix##or(T *p, T x) { return gen_atomic_or(p, x); }                                  \
  BUILTIN T prefix##xor(T *p, T x) { return gen_atomic_xor(p, x); }                                \
  BUILTIN T prefix##xchg(T *p, T x) { return gen_atomic_xchg(p, x); }                              \
  BUILTIN T prefix##cmpxchg(T *p, T expected, T x) { return gen_atomic_cmpxchg(p, expected, x); }
LEGACY(atomic_, int, s)
LEGACY(atomic_, uint, u)
LEGACY(atom_, int, s)
LEGACY(atom_, uint, u)

BUILTIN float atomic_xchg(float *p, float x) { return as_float(gen_atomic_xchg(p, as_uint(x))); }

// All of a GPU's threads share the cache in which atomics are done, so scopes make no difference.
HELPER void fence_unless(int order, int weaker) {
  if (order != memory_order_relaxed && order != weaker)
    fence(CLK_GLOBAL_MEM_FENCE);
}

#define ORDERED(order, operation)                                                                  \
  ({                                                                                               \
    fence_unless(order, memory_order_acquire);                                                     \
    uint old = operation;                                                                          \
    fence_unless(order, memory_order_release);                                                     \
    old;                                                                                           \
  })

// A function with and without its order and scope. The statement may use `order`.
#define FORMS(Result, name, statement, ...)                                                        \
  BUILTIN Result name(__VA_ARGS__) {                                                               \
    int order = memory_order_seq_cst;                                                              \
    statement;                                                                                     \
  }                                                                                                \
  BUILTIN Result name##_explicit(__VA_ARGS__, int order) { statement; }                            \
  BUILTIN Result name##_explicit(__VA_ARGS__, int order, int scope) { statement; }

#define FETCH(T, name, operation)                                                                  \
  FORMS(T, name, return as_##T(ORDERED(order, gen_atomic_##operation(p, as_uint(x)))), T *p, T x)

#define ARITHMETIC(T, sign)                                                                        \
  FETCH(T, atomic_fetch_add, add) FETCH(T, atomic_fetch_sub, sub)                                  \
  FETCH(T, atomic_fetch_and, and) FETCH(T, atomic_fetch_or, or) FETCH(T, atomic_fetch_xor, xor)    \
  FETCH(T, atomic_fetch_min, min_##sign) FETCH(T, atomic_fetch_max, max_##sign)
ARITHMETIC(int, s)
ARITHMETIC(uint, u)

#define COMPARE_EXCHANGE(T, name)                                                                  \
  BUILTIN bool name##_explicit(T *p, T *expected, T x, int order, int on_failure) {                \
    uint wanted = as_uint(*expected);                                                              \
    uint found = ORDERED(order, gen_atomic_cmpxchg(p, wanted, as_uint(x)));                        \
    if (found != wanted)                                                                           \
      *expected = as_##T(found);                                                                   \
    return found == wanted;                                                                        \
  }                                                                                                \
  BUILTIN bool name##_explicit(T *p, T *expected, T x, int order, int on_failure, int scope) {     \
    return name##_explicit(p, expected, x, order, on_failure);                                     \
  }                                                                                                \
  BUILTIN bool name(T *p, T *expected, T x) {                                                      \
    return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);            \
  }

#define ACCESS(T)                                                                                  \
  BUILTIN void atomic_init(T *p, T x) { *p = x; }                                                  \
  FORMS(T, atomic_load, return as_##T(ORDERED(order, gen_atomic_or(p, 0))), T *p)                  \
  FORMS(void, atomic_store, ORDERED(order, gen_atomic_xchg(p, as_uint(x))), T *p, T x)             \
  FETCH(T, atomic_exchange, xchg)                                                                  \
  COMPARE_EXCHANGE(T, atomic_compare_exchange_strong)                                              \
  COMPARE_EXCHANGE(T, atomic_compare_exchange_weak)
ACCESS(int)
ACCESS(uint)
ACCESS(float)

FORMS(bool, atomic_flag_test_and_set, return ORDERED(order, gen_atomic_xchg(p, 1)), int *p)
FORMS(void, atomic_flag_clear, ORDERED(order, gen_atomic_xchg(p, 0)), int *p)

BUILTIN void atomic_work_item_fence(uint flags, int order, int scope) {
  if (order != memory_order_relaxed)
    fence(flags);
}
