// Every integer operation on type T, whose unsigned form is U and whose arithmetic wraps in W.
#ifndef T
#define T long
#define U ulong
#define W ulong
#endif

static void operate(T a, T b, global T *out)
{
    T divisor = b == 0 || (b == (T)-1 && (T)-1 < 0) ? 1 : b;
    U count = b & (8 * sizeof(T) - 1);
    T results[] = {
        (W)a + (W)b, (W)a - (W)b, (W)a * (W)b, -(W)a, a & b, a | b, a ^ b, ~a & b,
        (W)a << count, a >> count, a / divisor, a % divisor, a / 7, a % 10, a / 8, a % 16,
        a < b, a >= b, a == b, a < b ? a : b, a > b ? a : b, (W)a * 100 + 77,
    };
    for (int n = 0; n < sizeof results / sizeof(T); n++)
        out[n] = results[n];
}

#define RESULTS 22

kernel void varying(global const T *values, global T *out)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    operate(values[x], values[y], out + RESULTS * (y * get_global_size(0) + x));
}

// The same on values that a whole group shares.
kernel void uniform(global const T *values, global T *out)
{
    size_t x = get_group_id(0), y = get_group_id(1);
    operate(values[x], values[y], out + RESULTS * (y * get_num_groups(0) + x));
}

kernel void convert(global const T *values, global long *integers, global float *floats)
{
    size_t i = get_global_id(0);
    T a = values[i];
    vstore8((long8)((char)a, (uchar)a, (short)a, (ushort)a, (int)a, (uint)a, a, (bool)a), i, integers);
    floats[i] = a;
}
