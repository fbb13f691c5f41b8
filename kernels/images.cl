#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

constant sampler_t BORDER = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

// IMAGE is the type, and AT makes its coordinates from x, y and z.
#ifndef IMAGE
#define IMAGE image2d_t
#define AT(x, y, z) (int2)(x, y)
#endif

kernel void mirror(read_only IMAGE from, write_only IMAGE to)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    uint4 texel = read_imageui(from, AT(get_image_width(from) - 1 - x, y, z));
    write_imageui(to, AT(x, y, z), texel.wzyx);
}

float4 look(read_only image2d_t image, sampler_t sampler, float x)
{
    return read_imagef(image, sampler, (float2)(x, 0.5f));
}

kernel void filter(read_only image2d_t image, sampler_t sampler, global const float *places,
                   global float2 *out)
{
    size_t i = get_global_id(0);
    out[i] = (float2)(look(image, sampler, places[i]).x, look(image, BORDER, places[i]).x);
}

kernel void describe(read_only image3d_t volume, write_only image1d_array_t lines, global int *out)
{
    vstore4(get_image_dim(volume), 0, out);
    out[4] = get_image_array_size(lines);
    out[5] = get_image_channel_order(volume) == CLK_RGBA;
    out[6] = get_image_channel_data_type(lines) == CLK_UNSIGNED_INT8;
}

#if defined(__opencl_c_read_write_images) || defined(DEMAND_READ_WRITE)
kernel void brighten_twice(read_write image2d_t image)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    for (int pass = 0; pass < 2; pass++) {
        write_imagef(image, at, read_imagef(image, at) + 3.0f / 255);
        work_group_barrier(CLK_IMAGE_MEM_FENCE);
    }
}

// Nothing uses the texel before it is overwritten, first by its reader and then by a neighbour.
kernel void take_and_clear(read_write image2d_t image, global uint *out)
{
    int x = get_global_id(0);
    uint own = read_imageui(image, (int2)(x, 0)).x;
    write_imageui(image, (int2)(x, 0), (uint4)0);
    uint other = read_imageui(image, (int2)(x, 1)).x;
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    write_imageui(image, (int2)(x ^ 32, 1), (uint4)0);
    out[x] = own << 8 | other;
}
#endif

#ifdef cl_intel_media_block_io
__attribute__((intel_reqd_sub_group_size(16)))
kernel void blocks(read_only image2d_t from, write_only image2d_t to, global uchar2 *out)
{
    intel_sub_group_block_write2(to, (int2)(0, 0), intel_sub_group_block_read2(from, (int2)(4, 1)));
    out[get_global_id(0)] = intel_sub_group_media_block_read_uc2((int2)(8, 0), 8, 4, from);
}
#endif
