// Evaluates EXPRESSION in the type T, again and again.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void evaluate(global const T *in, global T *out, int n)
{
    T x = in[get_global_id(0)] * (T)0.9f + (T)0.05f;
    T y = in[get_global_id(0) + 1] * (T)0.9f + (T)0.05f;
    T sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        sum += EXPRESSION;
        T other = x;
        x = y;
        y = other;
    }
    out[get_global_id(0)] = sum;
}
