// A sub-group is a hardware thread: consecutive work-items, one in each lane.
#include "sub_group.h"

BUILTIN uint get_max_sub_group_size(void) { return gen_lane_count(); }
BUILTIN uint get_sub_group_local_id(void) { return gen_lane_id(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_in(local_linear_size()); }
BUILTIN uint get_sub_group_id(void) { return sub_group_id(); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
  return sub_groups_in(enqueued_local_size(0) * enqueued_local_size(1) * enqueued_local_size(2));
}

BUILTIN uint get_sub_group_size(void) {
  return MIN(gen_lane_count(), local_linear_size() - get_sub_group_id() * gen_lane_count());
}

// The lanes run together, so only their accesses need ordering.
BUILTIN void sub_group_barrier(uint flags) { fence(flags); }
BUILTIN void sub_group_barrier(uint flags, int scope) { fence(flags); }

// The first lane's pointer, less the `dropped` bits of its offset into a buffer. It is not
// convergent, which would keep loops from being unrolled.
void *gen_block_start(void *, uint dropped) PURE("block_start");

// Each lane writes `written` bytes. As with Intel's driver, a write of 16 bytes or more in all
// starts on a multiple of 16 (IGC, `emitLegacySimdBlockWrite`).
BUILTIN void *sub_group_block_start(void *p, uint written) {
  return gen_block_start(p, written > 1 || written * gen_lane_count() >= 16 ? 15 : 0);
}

// Which element of a block read or write is this lane's value number `row`.
BUILTIN size_t sub_group_block_index(uint row) { return row * gen_lane_count() + gen_lane_id(); }

#define COMBINATION(T, name, combine, identity)                                                    \
  LANE_SCANS(T, name, combine, identity)                                                           \
  BUILTIN T sub_group_reduce_##name(T x) { return gen_##name##_##T(x); }                           \
  BUILTIN T sub_group_scan_inclusive_##name(T x) { return inclusive_##name(x); }                   \
  BUILTIN T sub_group_scan_exclusive_##name(T x) { return exclusive_##name(x); }                   \
  SYNONYM(T, sub_group_reduce_##name)                                                              \
  SYNONYM(T, sub_group_scan_inclusive_##name)                                                      \
  SYNONYM(T, sub_group_scan_exclusive_##name)

#define SYNONYM(T, name) BUILTIN T intel_##name(T x) { return name(x); }

// Lane numbers wrap around, so an index past either end reads the right lane of the other value.
#define COLLECTIVES(T, lowest, highest)                                                            \
  BUILTIN T sub_group_broadcast(T x, uint lane) { return gen_shuffle_##T(x, lane); }               \
  BUILTIN T intel_sub_group_broadcast(T x, uint lane) { return gen_shuffle_##T(x, lane); }         \
  BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return gen_shuffle_##T(x, lane); }           \
  BUILTIN T intel_sub_group_shuffle_xor(T x, uint bits) {                                          \
    return gen_shuffle_##T(x, gen_lane_id() ^ bits);                                               \
  }                                                                                                \
  BUILTIN T sub_group_shuffle(T x, uint lane) { return gen_shuffle_##T(x, lane); }                 \
  BUILTIN T sub_group_shuffle_xor(T x, uint bits) { return intel_sub_group_shuffle_xor(x, bits); } \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) {                                              \
    return gen_shuffle_##T(x, gen_lane_id() + delta);                                              \
  }                                                                                                \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) {                                                \
    return gen_shuffle_##T(x, gen_lane_id() - delta);                                              \
  }                                                                                                \
  BUILTIN T sub_group_rotate(T x, int delta) { return sub_group_shuffle_down(x, delta); }          \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint size) {                                \
    uint lane = gen_lane_id();                                                                     \
    return gen_shuffle_##T(x, (lane & -size) | ((lane + delta) & (size - 1)));                     \
  }                                                                                                \
  HELPER T from_pair(T inside, T outside, uint index) {                                            \
    T near = gen_shuffle_##T(inside, index), far = gen_shuffle_##T(outside, index);                \
    return index < gen_lane_count() ? near : far;                                                  \
  }                                                                                                \
  BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                          \
    return from_pair(current, next, gen_lane_id() + delta);                                        \
  }                                                                                                \
  BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                        \
    return from_pair(current, previous, gen_lane_id() - delta);                                    \
  }                                                                                                \
  COMBINATION(T, add, SUM, 0)                                                                      \
  COMBINATION(T, min, MIN, highest)                                                                \
  COMBINATION(T, max, MAX, lowest)

#define OF_INTEGER(T, U, S, bits) COLLECTIVES(T, LOWEST(T), HIGHEST(T))
#define OF_FLOAT(T, U, S, bits) COLLECTIVES(T, -INFINITY, INFINITY)
EACH_INTEGER(OF_INTEGER)
AND_HALF(OF_FLOAT)

BUILTIN int sub_group_all(int x) { return sub_group_reduce_min(x != 0); }
BUILTIN int sub_group_any(int x) { return sub_group_reduce_max(x != 0); }
