// Copies and fills, by dwords and by four of them. The global offset says where they start.
#define MOVERS(T)                                                                        \
    kernel void copy_##T(global T *target, global const T *source, uint source_start) { \
        uint at = get_global_id(0);                                                      \
        target[at] = source[at - (uint)get_global_offset(0) + source_start];             \
    }                                                                                    \
    kernel void fill_##T(global T *target, T pattern) {                                  \
        target[get_global_id(0)] = pattern;                                              \
    }

MOVERS(uint)
MOVERS(uint4)
