// Without fused operations the picture is the same on every device.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uchar *counts, float2 corner, float step, uint limit)
{
    uint column = get_global_id(0), row = get_global_id(1);
    float2 c = corner + step * (float2)(column, row), z = 0;
    uint count = 0;
    for (; count < limit && z.x * z.x + z.y * z.y <= 4; count++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    counts[row * get_global_size(0) + column] = count;
}
