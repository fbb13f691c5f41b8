kernel void private_array(global const uint *in, global uint *out)
{
    size_t i = get_global_id(0);
    uint words[61];
    uchar bytes[13];
    for (uint n = 0; n < 61; n++)
        words[n] = in[i] + n;
    for (uint n = 0; n < 13; n++)
        bytes[n] = in[i] >> n;
    words[in[i] % 61] = 7;
    bytes[i % 13] = 9;
    out[i] = words[(in[i] >> 8) % 61] + words[i % 61] * bytes[in[i] % 13];
}

constant short squares[] = {0, 1, 4, 9, 16};
constant short negatives[] = {-1, -2, -3, -4, -5};
constant short *constant tables[] = {squares, negatives};

kernel void constants(constant uint *in, global uint *out)
{
    size_t i = get_global_id(0);
    out[i] = tables[in[i] & 1][i % 5] + in[3] + "text"[i & 3];
}

// Declared and passed local memory must not overlap.
kernel void locals(global const uint *in, global uint *out, local uchar *bytes, local ulong *longs)
{
    local ushort shorts[50];
    size_t i = get_global_id(0), lid = get_local_id(0), other = get_local_size(0) - 1 - lid;
    bytes[lid] = in[i];
    shorts[lid] = in[i] >> 8;
    longs[lid] = (ulong)in[i] << 20;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = bytes[other] + shorts[other] + (longs[other] >> 24);
}

// A pointer that has been through memory or an integer belongs to no known buffer.
kernel void unknown_pointers(global uint *a, global uint *b, global uint *absent, volatile global ulong *slots)
{
    size_t i = get_global_id(0);
    slots[i] = (ulong)(i % 3 ? a + i : b + i);
    global uint *p = (global uint *)slots[i];
    *p += absent ? 1000 : 1;
    ((global uchar *)p)[3] ^= 0x80;
    atomic_add(p, 2);
}

// Adjacent accesses may merge, but not across a store that may touch them.
kernel void overlapping(global const uint *from, global uint *to)
{
    size_t i = 5 * get_global_id(0);
    to[i + 1] = from[i] + 1;
    to[i + 2] = from[i + 1] + 1;
    to[i + 3] = from[i + 2] + 1;
    to[i + 4] = from[i + 3] + 1;
}

kernel void adjacent(global const uint *restrict from, global uint *restrict to)
{
    size_t i = 4 * get_global_id(0);
    uint a = from[i], b = from[i + 1], c = from[i + 2], d = from[i + 3];
    to[i] = d;
    to[i + 1] = c;
    to[i + 2] = b;
    to[i + 3] = a;
}

typedef struct __attribute__((packed)) {
    uchar skipped;
    uint word;
    ushort half_word;
} Packed;

kernel void misaligned(global Packed *records)
{
    global Packed *record = records + get_global_id(0);
    record->word += record->half_word;
    record->half_word = ~record->half_word;
}

kernel void vectors(global const uchar16 *bytes, global long3 *out)
{
    size_t i = get_global_id(0);
    uchar16 v = bytes[i];
    short8 sums = convert_short8(v.even) - convert_short8(v.odd);
    int4 chosen = convert_int4(sums.lo > sums.hi ? sums.lo : -sums.hi);
    out[i] = convert_long3(chosen.wzx) << (long3)(0, 20, 40) | v[i & 15];
}
