// Sums each group's values. The group size is a power of two.
kernel void reduce(global const int *values, global int *sums, local int *partial)
{
    uint lid = get_local_id(0);
    partial[lid] = values[get_global_id(0)];
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            partial[lid] += partial[lid + stride];
    }
    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}
