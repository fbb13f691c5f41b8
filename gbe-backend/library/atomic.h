// Atomic operations on 32 and 64 bits. Each gives the old value.
#pragma once
#include "work_item.h"

bool gen_is_global(void *) PURE("is_in.global");
bool gen_is_local(void *) PURE("is_in.local");
bool gen_is_private(void *) PURE("is_in.private");

uint gen_atomic_inc(void *) OPERATION("atomic.inc");
uint gen_atomic_dec(void *) OPERATION("atomic.dec");
BUILTIN uint gen_atomic_cmpxchg(void *, uint expected, uint) OPERATION("atomic.cmpxchg");
BUILTIN uint gen_atomic_and(void *, uint) OPERATION("atomic.and");
ulong gen_global_cmpxchg(void *, ulong expected, ulong) OPERATION("atomic.cmpxchg.i64");

// Two longs of local memory. The first word is zero when the kernel starts.
local ulong *gen_group_lock(void) PURE("group_lock");

// Local memory has no 64-bit atomics, so they take turns under a lock. The loop must stay one
// block: a lane that branched away with the lock would wait for the lanes that wait for it.
#define LOCKED(p, value)                                                                           \
  ({                                                                                               \
    local ulong *lock = gen_group_lock();                                                          \
    ulong old;                                                                                     \
    bool has_lock;                                                                                 \
    do {                                                                                           \
      has_lock = gen_atomic_cmpxchg(lock, 0u, 1u) == 0;                                            \
      volatile local ulong *target = has_lock ? (local ulong *)p : lock + 1;                       \
      old = *target;                                                                               \
      *target = value;                                                                             \
      gen_atomic_and(lock, (uint)!has_lock);                                                       \
    } while (!has_lock);                                                                           \
    old;                                                                                           \
  })

HELPER ulong gen_atomic_cmpxchg(void *p, ulong expected, ulong x) {
  return gen_is_local(p) ? LOCKED(p, old == expected ? x : old)
                         : gen_global_cmpxchg(p, expected, x);
}

#define ATOMIC(name, value)                                                                        \
  BUILTIN uint gen_atomic_##name(void *, uint) OPERATION("atomic." #name);                         \
  ulong gen_global_##name(void *, ulong) OPERATION("atomic." #name ".i64");                        \
  HELPER ulong gen_atomic_##name(void *p, ulong x) {                                               \
    return gen_is_local(p) ? LOCKED(p, value) : gen_global_##name(p, x);                           \
  }
ATOMIC(add, old + x)
ATOMIC(sub, old - x)
ATOMIC(xchg, x)
ATOMIC(and, old & x)
ATOMIC(or, old | x)
ATOMIC(xor, old ^ x)
ATOMIC(min_s, MIN((long)old, (long)x))
ATOMIC(min_u, MIN(old, x))
ATOMIC(max_s, MAX((long)old, (long)x))
ATOMIC(max_u, MAX(old, x))
