// Votes and ballots among the running lanes. A ballot's first word has room for them all.
#include "sub_group.h"

HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

BUILTIN int sub_group_elect(void) { return (running_lanes() & earlier_lanes()) == 0; }
BUILTIN int sub_group_non_uniform_all(int holds) { return gen_ballot(!holds) == 0; }
BUILTIN int sub_group_non_uniform_any(int holds) { return gen_ballot(holds) != 0; }
BUILTIN uint4 sub_group_ballot(int holds) { return as_ballot(gen_ballot(holds)); }

#define OF_TYPE(T, U, S, bits)                                                                     \
  BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return gen_shuffle_##T(x, lane); }   \
  BUILTIN T sub_group_broadcast_first(T x) {                                                       \
    return gen_shuffle_##T(x, first_of(running_lanes()));                                          \
  }                                                                                                \
  BUILTIN int sub_group_non_uniform_all_equal(T x) {                                               \
    return gen_ballot(x != sub_group_broadcast_first(x)) == 0;                                     \
  }
EACH_INTEGER(OF_TYPE)
AND_HALF(OF_TYPE)

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> gen_lane_id() & 1; }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return first_of(ballot.x & all_lanes()); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return last_of(ballot.x & all_lanes()); }

BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) {
  return __builtin_popcount(ballot.x & all_lanes());
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & lanes_to_own());
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & earlier_lanes());
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(own_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(earlier_lanes()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_to_own()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(all_lanes() & ~lanes_to_own()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(all_lanes() & ~earlier_lanes()); }
