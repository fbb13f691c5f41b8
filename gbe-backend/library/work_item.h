// A work-item's place in its range, in 32 bits.
#pragma once
#include "gen.h"

// Past the third dimension, a size is 1 and an id is 0.
#define PER_DIMENSION(T, name, beyond)                                                             \
  T gen_##name##_0(void) PURE(#name ".0");                                                         \
  T gen_##name##_1(void) PURE(#name ".1");                                                         \
  T gen_##name##_2(void) PURE(#name ".2");                                                         \
  HELPER uint name(uint d) {                                                                       \
    return d == 0 ? gen_##name##_0() : d == 1 ? gen_##name##_1() : d == 2 ? gen_##name##_2()       \
                                                                          : beyond;                \
  }

PER_DIMENSION(ushort, local_id, 0)
PER_DIMENSION(uint, group_id, 0)
PER_DIMENSION(uint, global_offset, 0)
PER_DIMENSION(uint, global_size, 1)
PER_DIMENSION(uint, local_size, 1)
PER_DIMENSION(uint, enqueued_local_size, 1)
PER_DIMENSION(uint, group_count, 1)

HELPER uint local_linear_id(void) {
  return (local_id(2) * local_size(1) + local_id(1)) * local_size(0) + local_id(0);
}

HELPER uint local_linear_size(void) { return local_size(0) * local_size(1) * local_size(2); }

// These cover global memory too, unless the flags are a constant that names only local memory.
void gen_barrier(uint flags) OPERATION("barrier");
void gen_fence(uint flags) OPERATION("fence");

// LLVM moves accesses through `restrict` pointers across a call, but not across its own fence,
// which costs no instruction.
#define KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

HELPER void group_barrier(uint flags) {
  KEEP_ORDER();
  gen_barrier(flags);
}

HELPER void fence(uint flags) {
  KEEP_ORDER();
  gen_fence(flags);
}

// Local memory that the kernel gets once it uses this: eight bytes for each work-item.
local void *gen_group_scratch(void) PURE("group_scratch");
