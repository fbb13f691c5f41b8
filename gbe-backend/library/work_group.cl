// Functions that all of a group's work-items call together.
#include "sub_group.h"

#define SYNCHRONISE() group_barrier(CLK_LOCAL_MEM_FENCE)

// Each thread combines its lanes, and publishes that. All then go through the first `threads` of
// those totals in one order, so that they agree to the last bit.
#define SCAN(T, name, combine, identity)                                                           \
  LANE_SCANS(T, name, combine, identity)                                                           \
  HELPER T across_threads_##name(T x, uint threads) {                                              \
    local T *totals = gen_group_scratch();                                                         \
    totals[sub_group_id()] = gen_##name##_##T(x);                                                  \
    SYNCHRONISE();                                                                                 \
    T total = identity;                                                                            \
    for (uint thread = 0; thread < threads; thread++)                                              \
      total = combine(total, totals[thread]);                                                      \
    SYNCHRONISE();                                                                                 \
    return total;                                                                                  \
  }                                                                                                \
  BUILTIN T work_group_reduce_##name(T x) {                                                        \
    return across_threads_##name(x, sub_groups_in(local_linear_size()));                           \
  }                                                                                                \
  BUILTIN T work_group_scan_inclusive_##name(T x) {                                                \
    T earlier = across_threads_##name(x, sub_group_id());                                          \
    return combine(earlier, inclusive_##name(x));                                                  \
  }                                                                                                \
  BUILTIN T work_group_scan_exclusive_##name(T x) {                                                \
    T earlier = across_threads_##name(x, sub_group_id());                                          \
    return combine(earlier, exclusive_##name(x));                                                  \
  }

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
