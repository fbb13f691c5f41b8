#pragma OPENCL FP_CONTRACT OFF

kernel void operate(global const float *values, global float *out, global int *relations)
{
    size_t x = get_global_id(0), y = get_global_id(1), i = y * get_global_size(0) + x;
    float a = values[x], b = values[y];
    vstore8((float8)(a + b, a - b, a * b, -a * fabs(b), -fabs(a) - b, fma(a, -b, a), 2.5f * a + 1, a < b ? a : b),
            i, out);
    vstore8((int8)(a < b, a <= b, a == b, a != b, !(a < b), !(a >= b), isnan(a), fabs(a) < 1e9f ? (int)a : 0),
            i, relations);
}
