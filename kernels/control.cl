// The counter is uniform inside the loop, and differs by lane after it.
kernel void collatz(global uint *values)
{
    size_t i = get_global_id(0);
    uint x = values[i] % 1000, steps = 0;
    if (x == 0)
        return;
    for (; x != 1; steps++) {
        if (steps == 90)
            break;
        if (x & 1) {
            x = 3 * x + 1;
            continue;
        }
        x /= 2;
    }
    values[i] = steps << 20 | x;
}

// Duff's device: a switch that jumps into a loop, which makes the graph irreducible.
kernel void duff(global uint *values)
{
    size_t i = get_global_id(0);
    uint x = values[i], count = x % 11 + 1, rounds = (count + 3) / 4;
    switch (count % 4) {
        do {
        case 0: x = x * 3 + 1;
        case 3: x ^= x >> 7;
        case 2: x += rounds;
        case 1: x = x << 5 | x >> 27;
        } while (--rounds);
    }
    values[i] = x;
}
