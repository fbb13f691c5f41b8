// Gen IR's atomic operations. Each gives the old value.
#pragma once
#include "work_item.h"

#define ATOMIC(name, ...) uint gen_atomic_##name(__VA_ARGS__) OPERATION("atomic." #name);
ATOMIC(inc, void *) ATOMIC(dec, void *)
ATOMIC(add, void *, uint) ATOMIC(sub, void *, uint) ATOMIC(xchg, void *, uint)
ATOMIC(and, void *, uint) ATOMIC(or, void *, uint) ATOMIC(xor, void *, uint)
ATOMIC(min_s, void *, uint) ATOMIC(min_u, void *, uint)
ATOMIC(max_s, void *, uint) ATOMIC(max_u, void *, uint)
ATOMIC(cmpxchg, void *, uint expected, uint)
