#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#ifndef T
#define T int
#define NAME(x) sub_group_##x
#endif

#ifdef SIZE
#define KERNEL kernel __attribute__((intel_reqd_sub_group_size(SIZE))) void
#else
#define KERNEL kernel void
#endif

// Each result is a row of `out`, with one column for each work-item.
#define PUT(value) out[row++ * get_global_size(0) + get_global_id(0)] = (long)(value)

KERNEL places(global long *out)
{
    uint row = 0;
    PUT(get_max_sub_group_size());
    PUT(get_sub_group_size());
    PUT(get_num_sub_groups());
    PUT(get_sub_group_id());
    PUT(get_sub_group_local_id());
}

KERNEL collectives(global const long *in, global long *out)
{
    uint row = 0, lane = get_sub_group_local_id(), size = get_sub_group_size();
    T x = in[get_global_id(0)];
    PUT(NAME(reduce_add)(x));
    PUT(NAME(reduce_min)(x));
    PUT(NAME(reduce_max)(x));
    PUT(NAME(scan_inclusive_add)(x));
    PUT(NAME(scan_exclusive_add)(x));
    PUT(NAME(scan_inclusive_min)(x));
    PUT(NAME(broadcast)(x, 2));
    PUT(NAME(broadcast)(x, get_group_id(0)));
    PUT(intel_sub_group_shuffle(x, (lane * 5 + 1) % size));
    PUT(sub_group_any(x > 6) != 0);
    PUT(sub_group_all(x > 0) != 0);
    // Rotates in place, so that the source and the result would like to share a register.
    for (uint turn = 0; turn < size + 1; turn++)
        x = intel_sub_group_shuffle(x, (lane + size - 1) % size);
    PUT(x);
}

// For full sub-groups.
KERNEL neighbours(global const uint *in, global long *out)
{
    uint row = 0;
    uint2 x = (uint2)(in[get_global_id(0)], get_global_id(0));
    PUT(intel_sub_group_shuffle_xor(x, 5).y);
    PUT(intel_sub_group_shuffle_down(x, x + 1000, 3).y);
    PUT(intel_sub_group_shuffle_up(x + 1000, x, 3).y);
    PUT(intel_sub_group_block_read2(in + 32).y);
    PUT(intel_sub_group_block_read_uc4((global const uchar *)in).w);
    intel_sub_group_block_write2((global uint *)&out[row * get_global_size(0)], x);
}
