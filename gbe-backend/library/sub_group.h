// The operations across a thread's lanes, and sets of lanes as one bit for each.
#pragma once
#include "work_item.h"

#define MOST_LANES 32

ushort gen_lane_id(void) PURE("lane_id");
uint gen_lane_count(void) PURE("lane_count");
uint gen_ballot(bool) ACROSS_LANES("ballot");

#define REDUCTION(T, name, operation)                                                              \
  T gen_##name##_##T(T) ACROSS_LANES("reduce." operation "." #T);
#define LANE_OPERATIONS(T, sum, least, greatest)                                                   \
  T gen_shuffle_##T(T, uint) ACROSS_LANES("shuffle." #T);                                          \
  REDUCTION(T, add, sum) REDUCTION(T, min, least) REDUCTION(T, max, greatest)
#define INTEGER_LANE_OPERATIONS(T, sign)                                                           \
  LANE_OPERATIONS(T, "add", "min_" sign, "max_" sign)                                              \
  REDUCTION(T, and, "and") REDUCTION(T, or, "or") REDUCTION(T, xor, "xor")
#define WITH_EITHER_SIGN(T) INTEGER_LANE_OPERATIONS(T, "s") INTEGER_LANE_OPERATIONS(u##T, "u")
#define FLOAT_LANE_OPERATIONS(T, U, S, bits) LANE_OPERATIONS(T, "fadd", "fmin", "fmax")
WITH_EITHER_SIGN(char) WITH_EITHER_SIGN(short) WITH_EITHER_SIGN(int) WITH_EITHER_SIGN(long)
AND_HALF(FLOAT_LANE_OPERATIONS)

#define SUM(a, b) ((a) + (b))

// A constant once the width is chosen, so a step that the thread is too narrow for costs nothing.
HELPER bool has_lane(uint lane) { return lane < 8 || lane < gen_lane_count(); }

HELPER uint lowest_lanes(uint count) { return ~0u >> (MOST_LANES - count); }
HELPER uint all_lanes(void) { return lowest_lanes(gen_lane_count()); }
HELPER uint running_lanes(void) { return gen_ballot(true); }
HELPER uint own_lane(void) { return 1u << gen_lane_id(); }
HELPER uint earlier_lanes(void) { return own_lane() - 1; }
HELPER uint lanes_to_own(void) { return earlier_lanes() | own_lane(); }

// Of no lanes, these give 32 and -1.
HELPER int first_of(uint lanes) { return __builtin_ctzg(lanes, MOST_LANES); }
HELPER int last_of(uint lanes) { return MOST_LANES - 1 - __builtin_clzg(lanes, MOST_LANES); }

HELPER uint sub_groups_in(uint items) { return (items + gen_lane_count() - 1) / gen_lane_count(); }

// All lanes agree, and taking the first one's answer tells the code generator so.
uint gen_first_lane(uint) PURE("first_lane");
HELPER uint sub_group_id(void) { return gen_first_lane(local_linear_id() / gen_lane_count()); }

// Lanes below a running one are running too, so Hillis and Steele's scan reads no idle lane.
#define LANE_SCANS(T, name, combine, identity)                                                     \
  HELPER T inclusive_##name(T x) {                                                                 \
    _Pragma("unroll") for (uint step = 1; step < MOST_LANES; step *= 2) {                          \
      T earlier = gen_shuffle_##T(x, gen_lane_id() - step);                                        \
      x = (has_lane(step) & (gen_lane_id() >= step)) ? (T)combine(earlier, x) : x;                 \
    }                                                                                              \
    return x;                                                                                      \
  }                                                                                                \
  HELPER T exclusive_##name(T x) {                                                                 \
    T earlier = gen_shuffle_##T(inclusive_##name(x), gen_lane_id() - 1);                           \
    return gen_lane_id() > 0 ? earlier : identity;                                                 \
  }
