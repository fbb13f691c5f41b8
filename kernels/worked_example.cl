// The two kernels of docs/example.md.

kernel void diverge(global uint *v, volatile global uint *evens)
{
    uint x = v[get_local_id(0)];
    if (x & 1) {
        do x >>= 1; while (x & 1);
    } else {
        x = atomic_inc(evens);
    }
    v[get_local_id(0)] = x;
}

kernel void meet(volatile global uint *v, uint rounds)
{
    uint id = get_local_id(0);
publish:
    v[id] += 1;
wait:
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (--rounds == 0) return;
    if (v[id] & 1) goto wait;
    goto publish;
}
