typedef struct {
    char tag;
    long wide;
    short list[5];
    float4 vector;
} Record;

// Arguments of each size and alignment, with a struct that is read, indexed and changed.
kernel void by_value(char c, Record record, short s, uchar3 bytes, ulong l, float8 f, global long *out)
{
    size_t i = get_global_id(0);
    record.list[i % 5] += i;
    out += 8 * i;
    out[0] = c;
    out[1] = s;
    out[2] = bytes.x + bytes.y * bytes.z;
    out[3] = l + i;
    out[4] = f.s0 + f.s7;
    out[5] = record.tag + record.wide;
    out[6] = record.list[i % 5] * 100 + record.list[(i + 1) % 5];
    out[7] = record.vector.w;
}

kernel void identify(global uint *out)
{
    size_t i = 0;
    for (int d = 2; d >= 0; d--)
        i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    for (uint d = 0; d < 4; d++)
        vstore8((uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),
                        get_local_size(d), get_num_groups(d), get_global_offset(d), get_work_dim()),
                4 * i + d, out);
}
