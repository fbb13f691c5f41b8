#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define FUSED(a, b, c) mad(a, b, c)
#define PLAIN(a, b, c) (a * b + c)
#define FOUR(step) step step step step

// 2,048 multiply-adds for each work-item, on vectors whose elements are independent chains.
#define PEAK(name, scalar, vector, operation)                                   \
    kernel void name(global float *out, float seed) {                           \
        vector x = (scalar)seed + (vector)(0, 1, 2, 3);                         \
        vector y = (scalar)get_local_id(0);                                     \
        for (int round = 0; round < 16; round++) {                              \
            FOUR(FOUR(x = operation(y, x, y); y = operation(x, y, x);))         \
        }                                                                       \
        out[get_global_id(0)] = y.x + y.y + y.z + y.w;                          \
    }

PEAK(fp32, float, float4, FUSED)
PEAK(fp16, half, half4, FUSED)
PEAK(fp64, double, double4, FUSED)
PEAK(int32, int, int4, PLAIN)

// Each work-item reads 256 bytes, and neighbours read neighbouring vectors.
kernel void bandwidth(global const float4 *in, global float *out) {
    float4 sum = 0;
    for (int fetch = 0; fetch < 16; fetch++)
        sum += in[fetch * get_global_size(0) + get_global_id(0)];
    out[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w;
}

kernel void naive_sgemm(int n, global const float *a, global const float *b, global float *c) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
