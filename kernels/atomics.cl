#define UPDATE(space, counters, x)                  \
    atomic_add(counters, x);                        \
    atomic_sub(counters + 1, x);                    \
    atomic_inc(counters + 2);                       \
    atomic_dec(counters + 3);                       \
    atomic_min(counters + 4, x);                    \
    atomic_max(counters + 5, x);                    \
    atomic_min((space int *)counters + 6, (int)x);  \
    atomic_max((space int *)counters + 7, (int)x);  \
    atomic_and(counters + 8, x | 0x0ff0f0ff);       \
    atomic_or(counters + 9, x & 0x0ff0f0ff);        \
    atomic_xor(counters + 10, x);                   \
    for (uint old = 0, seen; (seen = atomic_cmpxchg(counters + 11, old, old + x)) != old;) \
        old = seen;

kernel void in_global(global const uint *values, global uint *counters)
{
    uint x = values[get_global_id(0)];
    UPDATE(global, counters, x)
}

// For one group.
kernel void in_local(global const uint *values, global uint *counters)
{
    local uint own[12];
    uint lid = get_local_id(0), x = values[lid];
    if (lid < 12)
        own[lid] = counters[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    UPDATE(local, own, x)
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 12)
        counters[lid] = own[lid];
}

// Each lane that asks gets a ticket of its own, though the address is the same for all.
kernel void tickets(global uint *next, global uint *holders)
{
    if (get_global_id(0) % 3)
        holders[atomic_inc(next)] = get_global_id(0);
}
