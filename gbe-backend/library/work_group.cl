// Functions that all of a group's work-items call together.
#include "work_item.h"

// Local memory that the kernel gets once it uses this: eight bytes for each work-item.
local void *gen_group_scratch(void) PURE("group_scratch");

#define SYNCHRONISE() group_barrier(CLK_LOCAL_MEM_FENCE)
#define SUM(a, b) ((a) + (b))

// Hillis and Steele's scan. Gives the total up to and including work-item `last`, or `identity`
// if that is -1.
#define SCAN(T, name, combine, identity)                                                           \
  HELPER T scan_##name(T x, int last) {                                                            \
    local T *totals = gen_group_scratch();                                                         \
    uint id = local_linear_id();                                                                   \
    totals[id] = x;                                                                                \
    SYNCHRONISE();                                                                                 \
    for (uint step = 1; step < local_linear_size(); step *= 2) {                                   \
      T earlier = totals[id >= step ? id - step : id];                                             \
      SYNCHRONISE();                                                                               \
      totals[id] = x = id >= step ? combine(earlier, x) : x;                                       \
      SYNCHRONISE();                                                                               \
    }                                                                                              \
    T total = totals[MAX(last, 0)];                                                                \
    SYNCHRONISE();                                                                                 \
    return last < 0 ? identity : total;                                                            \
  }                                                                                                \
  BUILTIN T work_group_reduce_##name(T x) { return scan_##name(x, local_linear_size() - 1); }      \
  BUILTIN T work_group_scan_inclusive_##name(T x) { return scan_##name(x, local_linear_id()); }    \
  BUILTIN T work_group_scan_exclusive_##name(T x) { return scan_##name(x, local_linear_id() - 1); }

#define COLLECTIVES(T, lowest, highest)                                                            \
  SCAN(T, add, SUM, 0)                                                                             \
  SCAN(T, min, MIN, highest)                                                                       \
  SCAN(T, max, MAX, lowest)                                                                        \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                          \
    local T *shared = gen_group_scratch();                                                         \
    shared[local_linear_id()] = value;                                                             \
    SYNCHRONISE();                                                                                 \
    value = shared[(z * local_size(1) + y) * local_size(0) + x];                                   \
    SYNCHRONISE();                                                                                 \
    return value;                                                                                  \
  }                                                                                                \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {                                    \
    return work_group_broadcast(value, x, y, 0);                                                   \
  }                                                                                                \
  BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

#define OF_INTEGERS(T, U, S, bits) COLLECTIVES(T, LOWEST(T), HIGHEST(T))
#define OF_FLOATS(T, U, S, bits) COLLECTIVES(T, -INFINITY, INFINITY)
EACH_WIDE_INTEGER(OF_INTEGERS)
AND_HALF(OF_FLOATS)

BUILTIN int work_group_all(int x) { return work_group_reduce_min(x != 0); }
BUILTIN int work_group_any(int x) { return work_group_reduce_max(x != 0); }
