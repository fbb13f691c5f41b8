// The sub-group functions that see only the work-items which call them.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#ifndef T
#define T int
#define INTEGER
#define SIZE 16
#endif

#define KERNEL kernel __attribute__((intel_reqd_sub_group_size(SIZE))) void

// Each result is a row of `out`, with one column for each work-item.
#define PUT(value) out[row++ * get_global_size(0) + get_global_id(0)] = (long)(value)

// The two sides have the same code, and must still run apart. Work-items of neither stay idle.
#define ON_EACH_SIDE(code)                                                                         \
    uint row = 0, side = sides[get_global_id(0)];                                                  \
    if (side == 0) { code } else if (side == 1) { code }

#define COMBINE(name, x)                                                                           \
    PUT(sub_group_non_uniform_reduce_##name(x));                                                   \
    PUT(sub_group_non_uniform_scan_inclusive_##name(x));                                           \
    PUT(sub_group_non_uniform_scan_exclusive_##name(x));                                           \
    PUT(sub_group_clustered_reduce_##name(x, 4));

#ifdef INTEGER
#define BITWISE(x) COMBINE(and, x) COMBINE(or, x) COMBINE(xor, x)
#else
#define BITWISE(x)
#endif

#ifndef BALLOTS
KERNEL arithmetic(global const uint *sides, global const int *in, global long *out)
{
    int n = in[get_global_id(0)];
    T x = n, factor = n == 7 ? 2 : n & 1 ? -1 : 1;
    ON_EACH_SIDE(
        PUT(sub_group_broadcast_first(x));
        PUT(sub_group_non_uniform_all_equal(x) != 0);
        PUT(sub_group_non_uniform_all_equal((T)side) != 0);
        PUT(sub_group_clustered_reduce_add(x, SIZE));
        COMBINE(add, x) COMBINE(mul, factor) COMBINE(min, x) COMBINE(max, x) BITWISE(x)
    )
}

// For full sub-groups.
KERNEL moves(global const int *in, global long *out)
{
    uint row = 0, lane = get_sub_group_local_id();
    T x = in[get_global_id(0)];
    PUT(sub_group_shuffle(x, lane * 5 % SIZE));
    PUT(sub_group_shuffle_xor(x, SIZE / 2 + 1));
    T down = sub_group_shuffle_down(x, 3), up = sub_group_shuffle_up(x, 3);
    PUT(lane + 3 < SIZE ? down : x);
    PUT(lane >= 3 ? up : x);
#ifdef cl_khr_subgroup_rotate
    PUT(sub_group_rotate(x, -3));
    PUT(sub_group_clustered_rotate(x, 5, 4));
#endif
    PUT(sub_group_non_uniform_broadcast(x, SIZE - 2));
    PUT(sub_group_non_uniform_broadcast(x, SIZE - 1 - get_group_id(0)));
    typedef T T3 __attribute__((ext_vector_type(3)));
    PUT(sub_group_broadcast((T3)(0, 1, x), SIZE / 2).z);
}
#else
__attribute__((noinline)) uint callers(void) { return sub_group_ballot(1).x; }

KERNEL ballots(global const uint *sides, global const int *in, global long *out)
{
    int n = in[get_global_id(0)];
    uint4 before = sub_group_ballot(n > 0), given = (uint4)(0x9c3a5e74, -1, -1, -1);
    ON_EACH_SIDE(
        uint4 ballot = sub_group_ballot(n > 0);
        PUT(before.x);
        PUT(ballot.x);
        PUT(ballot.y | ballot.z | ballot.w);
        PUT(callers());
        PUT(sub_group_elect() != 0);
        PUT(sub_group_non_uniform_all(n > -7) != 0);
        PUT(sub_group_non_uniform_any(n == 7) != 0);
        PUT(sub_group_inverse_ballot(given) != 0);
        PUT(sub_group_ballot_bit_extract(given, n & 7) != 0);
        PUT(sub_group_ballot_bit_count(given));
        PUT(sub_group_ballot_inclusive_scan(given));
        PUT(sub_group_ballot_exclusive_scan(given));
        PUT(sub_group_ballot_find_lsb(given));
        PUT(sub_group_ballot_find_msb(given));
        PUT(get_sub_group_eq_mask().x);
        PUT(get_sub_group_lt_mask().x);
        PUT(get_sub_group_le_mask().x);
        PUT(get_sub_group_gt_mask().x);
        PUT(get_sub_group_ge_mask().x);
        PUT(get_sub_group_ge_mask().y);
        // A branch short enough to predicate, and a loop in which the ballot looks invariant.
        PUT(n & 1 ? sub_group_ballot(1).x : 0);
        uint last = 0;
        for (int round = 0; round <= (n & 3); round++)
            last = sub_group_ballot(1).x;
        PUT(last);
        COMBINE(logical_and, n & 6) COMBINE(logical_or, n & 4) COMBINE(logical_xor, n & 2)
    )
}
#endif
