// One barrier, which a thread's lanes come back to over two back edges. Every work-item makes the
// same number of rounds, so the program is valid, but its lanes arrive at different times.
// With SAME_TARGET both edges lead to the barrier itself, so the lanes can meet on the way back.
kernel void two_back_edges(global uint *values, volatile global uint *odd_rounds, uint rounds)
{
    local uint tiles[2][64];
    uint lid = get_local_id(0), neighbour = (lid + 9) % get_local_size(0);
    size_t i = get_global_id(0);
    uint x = values[i], round = 0;
publish:
    tiles[round % 2][lid] = x;
again:
    barrier(CLK_LOCAL_MEM_FENCE);
    x += tiles[round % 2][neighbour];
    if (++round < rounds) {
        if (x & 1) {
            tiles[round % 2][lid] = 3 * x + 1;
            odd_rounds[i]++;
            goto again;
        }
        x /= 2;
#ifdef SAME_TARGET
        tiles[round % 2][lid] = x;
        goto again;
#else
        goto publish;
#endif
    }
    values[i] = x;
}
