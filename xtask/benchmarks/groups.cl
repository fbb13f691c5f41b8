// Work-groups and sub-groups that cooperate.

kernel void scan(global const uint *in, global uint *out)
{
    local uint sums[2][256];
    int i = get_local_id(0), side = 0;
    sums[0][i] = in[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2, side ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[side ^ 1][i] = sums[side][i] + (i >= step ? sums[side][i - step] : 0);
    }
    out[get_global_id(0)] = sums[side][i];
}

// Bitonic, on two keys for each work-item.
kernel void sort(global uint2 *keys, local uint *shared)
{
    uint i = get_local_id(0);
    vstore2(keys[get_global_id(0)], i, shared);
    for (uint run = 1; run <= get_local_size(0); run *= 2)
        for (uint gap = run; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint first = 2 * i - (i & (gap - 1));
            uint a = shared[first], b = shared[first + gap];
            if ((a > b) == !(i & run)) {
                shared[first] = b;
                shared[first + gap] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[get_global_id(0)] = vload2(i, shared);
}

// Stockham's radix-2 transform of 256 points, by 128 work-items.
kernel void fft(global const float2 *in, global float2 *out)
{
    local float2 points[256];
    int i = get_local_id(0), start = 256 * get_group_id(0);
    float2 a = in[start + i], b = in[start + i + 128];
    for (int span = 1; span < 256; span *= 2) {
        int k = i & (span - 1);
        float c, s = sincos(-M_PI_F * k / span, &c);
        b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        points[2 * i - k] = a + b;
        points[2 * i - k + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = points[i], b = points[i + 128];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[start + i] = a, out[start + i + 128] = b;
}

kernel void nbody(int count, global const float4 *bodies, global float4 *forces, local float4 *tile)
{
    float4 self = bodies[get_global_id(0)];
    float3 force = 0;
    for (int start = 0; start < count; start += get_local_size(0)) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < get_local_size(0); j++) {
            float3 d = tile[j].xyz - self.xyz;
            float inverse = rsqrt(dot(d, d) + 0.1f);
            force += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[get_global_id(0)] = (float4)(force, 0);
}

// Each sub-group multiplies 16 rows by 16 columns, and shares its reads of the rows.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sgemm_sub_groups(int n, global const uint *a, global const uint *b, global uint *c)
{
    int left = 16 * get_group_id(0), top = 16 * get_group_id(1);
    float sums[16] = {0};
    for (int start = 0; start < n; start += 16) {
        float rows[16];
        for (int i = 0; i < 16; i++)
            rows[i] = as_float(intel_sub_group_block_read(a + (top + i) * n + start));
#pragma unroll
        for (int k = 0; k < 16; k++) {
            float from_b = as_float(intel_sub_group_block_read(b + (start + k) * n + left));
            for (int i = 0; i < 16; i++)
                sums[i] += intel_sub_group_shuffle(rows[i], k) * from_b;
        }
    }
    for (int i = 0; i < 16; i++)
        intel_sub_group_block_write(c + (top + i) * n + left, as_uint(sums[i]));
}

// The same for 16 rows by 32 columns. `a` has `depth` columns, and `b` and `c` have `width`.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sgemm_wide(int depth, int width, global const uint *a, global const uint *b,
                       global uint *c)
{
    int left = 32 * get_group_id(0), top = 16 * get_group_id(1);
    float2 sums[16] = {0};
    a += top * depth;
    b += left;
    for (int start = 0; start < depth; start += 16) {
        float rows[16];
        for (int i = 0; i < 16; i++)
            rows[i] = as_float(intel_sub_group_block_read(a + i * depth + start));
#pragma unroll
        for (int k = 0; k < 16; k++) {
            float2 from_b = as_float2(intel_sub_group_block_read2(b + (start + k) * width));
            for (int i = 0; i < 16; i++)
                sums[i] += intel_sub_group_shuffle(rows[i], k) * from_b;
        }
    }
    for (int i = 0; i < 16; i++)
        intel_sub_group_block_write2(c + (top + i) * width + left, as_uint2(sums[i]));
}

// Each sub-group normalises one row.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void softmax(int n, global const float *in, global float *out)
{
    int start = n * (get_global_id(0) / 16) + get_sub_group_local_id();
    float largest = -INFINITY, sum = 0;
    for (int k = 0; k < n; k += 16)
        largest = fmax(largest, in[start + k]);
    largest = sub_group_reduce_max(largest);
    for (int k = 0; k < n; k += 16)
        sum += exp(in[start + k] - largest);
    sum = sub_group_reduce_add(sum);
    for (int k = 0; k < n; k += 16)
        out[start + k] = exp(in[start + k] - largest) / sum;
}
