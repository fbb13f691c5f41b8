#ifndef LIVE
#define LIVE 150
#endif

// Keeps LIVE values alive around a loop. They differ by lane unless SHARED is defined.
kernel void stir(global const uint *in, global uint *out, uint rounds)
{
#ifdef SHARED
    uint start = get_group_id(0);
#else
    uint start = get_global_id(0);
#endif
    uint live[LIVE], sum = 0;
#pragma unroll
    for (int n = 0; n < LIVE; n++)
        live[n] = in[start + n];
    for (uint round = 0; round < rounds; round++) {
#pragma unroll
        for (int n = 0; n < LIVE; n++)
            live[n] ^= live[(n + 1) % LIVE] + round;
    }
#pragma unroll
    for (int n = 0; n < LIVE; n++)
        sum = sum * 31 + live[n];
    out[get_global_id(0)] = sum;
}
