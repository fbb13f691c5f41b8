// Address spaces, copies and fills.
#include "atomic.h"

BUILTIN global void *__to_global(void *p) { return gen_is_global(p) ? (global void *)p : 0; }
BUILTIN local void *__to_local(void *p) { return gen_is_local(p) ? (local void *)p : 0; }
BUILTIN private void *__to_private(void *p) { return gen_is_private(p) ? (private void *)p : 0; }

BUILTIN uint get_fence(void *p) {
  return gen_is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

// The group shares the copy, in units of T; an element is `units` of them. Waiting is a barrier.
#define GROUP_COPY(T)                                                                              \
  BUILTIN void group_copy(T *to, T *from, ulong count, uint units, ulong to_stride,                \
                          ulong from_stride) {                                                     \
    uint to_gap = (uint)to_stride - 1, from_gap = (uint)from_stride - 1;                           \
    for (uint i = local_linear_id(); i < (uint)count * units; i += local_linear_size()) {          \
      uint start = i - i % units;                                                                  \
      to[i + start * to_gap] = from[i + start * from_gap];                                         \
    }                                                                                              \
  }
GROUP_COPY(uchar)
GROUP_COPY(ushort)
GROUP_COPY(uint)

BUILTIN void group_wait(void) { group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

// LLVM's intrinsics, where they are too long to write out. The type is what alignment allows.
#define BLOCK_OPERATIONS(T)                                                                        \
  BUILTIN void memcpy(T *to, T *from, ulong bytes) {                                               \
    for (uint i = 0; i < (uint)bytes / sizeof(T); i++)                                             \
      to[i] = from[i];                                                                             \
  }                                                                                                \
  BUILTIN void memmove(T *to, T *from, ulong bytes) {                                              \
    uint count = (uint)bytes / sizeof(T);                                                          \
    for (uint i = 0; i < count; i++) {                                                             \
      uint index = to < from ? i : count - 1 - i;                                                  \
      to[index] = from[index];                                                                     \
    }                                                                                              \
  }                                                                                                \
  BUILTIN void memset(T *to, uchar byte, ulong bytes) {                                            \
    for (uint i = 0; i < (uint)bytes / sizeof(T); i++)                                             \
      to[i] = byte * 0x01010101u;                                                                  \
  }
BLOCK_OPERATIONS(uchar)
BLOCK_OPERATIONS(uint)

// The bits of the double that equals x, on GPUs with no doubles or subnormal floats too.
BUILTIN ulong printf_bits(float x) {
  uint size = as_uint(x) & 0x7fffffff;
  // A subnormal's leading bit moves to the exponent's lowest.
  uint shift = MAX(__builtin_clzg(size, 32), 8) - 8;
  uint bias = size == 0 ? 0 : size >= as_uint(INFINITY) ? 2047 - 255 : 1023 - 127 - shift;
  uint high = (as_uint(x) & 0x80000000) | ((size << shift >> 3) + (bias << 20));
  return (ulong)high << 32 | size << shift << 29;
}

global uint *gen_printf_buffer(void) PURE("printf_buffer");

// The place for a record of `bytes`, or null. gen-binary's printf module describes the buffer.
BUILTIN global uchar *printf_claim(uint bytes, uint capacity) {
  global uint *claimed = gen_printf_buffer();
  // Once the buffer is full the count stands still, so it never wraps.
  if (*(volatile global uint *)claimed > capacity)
    return 0;
  uint start = gen_atomic_add(claimed, bytes) + sizeof *claimed;
  return start + bytes <= capacity ? (global uchar *)claimed + start : 0;
}
