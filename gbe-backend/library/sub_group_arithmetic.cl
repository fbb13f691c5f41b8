// Scans and reductions among the running lanes, of a whole thread or of each cluster in it.
#include "sub_group.h"

HELPER uint cluster_lanes(uint size) { return lowest_lanes(size) << (gen_lane_id() & -size); }

// The scan is Wyllie's, over a list in which each of `lanes` points to the one before it. A step
// doubles what each pointer skips, and no idle lane's value is used.
#define SCANS(T, name, combine, identity)                                                          \
  HELPER T scan_##name(T x, uint lanes, uint most) {                                               \
    int before = last_of(lanes & earlier_lanes());                                                 \
    _Pragma("unroll") for (uint step = 1; step < MOST_LANES; step *= 2) {                          \
      T combined = combine(gen_shuffle_##T(x, before), x);                                         \
      int further = gen_shuffle_int(before, before);                                               \
      bool goes_on = (step < most) & has_lane(step) & (before >= 0);                               \
      x = goes_on ? combined : x;                                                                  \
      before = before >= 0 ? further : before;                                                     \
    }                                                                                              \
    return x;                                                                                      \
  }                                                                                                \
  BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) {                                     \
    return scan_##name(x, running_lanes(), MOST_LANES);                                            \
  }                                                                                                \
  BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) {                                     \
    uint lanes = running_lanes();                                                                  \
    int before = last_of(lanes & earlier_lanes());                                                 \
    T earlier = gen_shuffle_##T(scan_##name(x, lanes, MOST_LANES), before);                        \
    return before >= 0 ? earlier : (T)(identity);                                                  \
  }                                                                                                \
  BUILTIN T sub_group_clustered_reduce_##name(T x, uint size) {                                    \
    uint lanes = running_lanes() & cluster_lanes(size);                                            \
    return gen_shuffle_##T(scan_##name(x, lanes, size), last_of(lanes));                           \
  }

#define COMBINATION(T, name, combine, identity)                                                    \
  SCANS(T, name, combine, identity)                                                                \
  BUILTIN T sub_group_non_uniform_reduce_##name(T x) { return gen_##name##_##T(x); }

#define PRODUCT(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))

#define ARITHMETIC(T, lowest, highest)                                                             \
  COMBINATION(T, add, SUM, 0)                                                                      \
  COMBINATION(T, min, MIN, highest)                                                                \
  COMBINATION(T, max, MAX, lowest)                                                                 \
  SCANS(T, mul, PRODUCT, 1)                                                                        \
  BUILTIN T sub_group_non_uniform_reduce_mul(T x) {                                                \
    uint lanes = running_lanes();                                                                  \
    return gen_shuffle_##T(scan_mul(x, lanes, MOST_LANES), last_of(lanes));                        \
  }

#define OF_INTEGER(T, U, S, bits)                                                                  \
  ARITHMETIC(T, LOWEST(T), HIGHEST(T))                                                             \
  COMBINATION(T, and, AND, -1)                                                                     \
  COMBINATION(T, or, OR, 0)                                                                        \
  COMBINATION(T, xor, XOR, 0)
#define OF_FLOAT(T, U, S, bits) ARITHMETIC(T, -INFINITY, INFINITY)
EACH_INTEGER(OF_INTEGER)
AND_HALF(OF_FLOAT)

HELPER int and_among(int holds, uint lanes) { return (gen_ballot(!holds) & lanes) == 0; }
HELPER int or_among(int holds, uint lanes) { return (gen_ballot(holds) & lanes) != 0; }

HELPER int xor_among(int holds, uint lanes) {
  return __builtin_popcount(gen_ballot(holds) & lanes) & 1;
}

#define LOGICAL(name)                                                                              \
  BUILTIN int sub_group_non_uniform_reduce_logical_##name(int holds) {                             \
    return name##_among(holds, ~0u);                                                               \
  }                                                                                                \
  BUILTIN int sub_group_non_uniform_scan_inclusive_logical_##name(int holds) {                     \
    return name##_among(holds, lanes_to_own());                                                    \
  }                                                                                                \
  BUILTIN int sub_group_non_uniform_scan_exclusive_logical_##name(int holds) {                     \
    return name##_among(holds, earlier_lanes());                                                   \
  }                                                                                                \
  BUILTIN int sub_group_clustered_reduce_logical_##name(int holds, uint size) {                    \
    return name##_among(holds, cluster_lanes(size));                                               \
  }
LOGICAL(and) LOGICAL(or) LOGICAL(xor)
