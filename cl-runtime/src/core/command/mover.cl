// Copies and fills of boxes, by dwords and by four of them. Images are bound as plain bytes.

// Where a box lies. mover.rs makes it. Linear memory has tiles of one byte, and counts no rows.
typedef struct {
    uint start, first_byte, first_row, row_pitch;
    uint rows_per_y, rows_per_z, bytes_per_y, bytes_per_z;
    uint column_bytes_log, tile_rows_log, swizzled_bit;
} Grid;

static uint linear(Grid grid, uint byte) {
    uint y = get_global_id(1), z = get_global_id(2);
    return grid.start + y * grid.bytes_per_y + z * grid.bytes_per_z + byte;
}

static uint tiled(Grid grid, uint byte) {
    uint y = get_global_id(1), z = get_global_id(2);
    uint x = grid.first_byte + byte;
    uint row = grid.first_row + y * grid.rows_per_y + z * grid.rows_per_z;
    uint in_column = x & ((1u << grid.column_bytes_log) - 1);
    uint in_tile = row & ((1u << grid.tile_rows_log) - 1);
    uint offset = (row - in_tile) * grid.row_pitch + (in_tile << grid.column_bytes_log) +
                  ((x - in_column) << grid.tile_rows_log) + in_column;
    return linear(grid, offset ^ (offset >> 3 & grid.swizzled_bit));
}

typedef uint Bytes4;
typedef uint4 __attribute__((aligned(4))) Bytes16;

#define AT(size, memory, layout, grid) \
    *(global Bytes##size *)(memory + layout(grid, size * (uint)get_global_id(0)))

#define COPY(size, layout)                                                                      \
    kernel void copy_##layout##_##size(global uchar *target, Grid to, global uchar *source,     \
                                       Grid from) {                                             \
        AT(size, target, layout, to) = AT(size, source, layout, from);                          \
    }

#define MOVERS(size)                                                                            \
    COPY(size, linear) COPY(size, tiled)                                                        \
    kernel void fill_##size(global uchar *target, Grid to, Bytes##size pattern) {               \
        AT(size, target, tiled, to) = pattern;                                                  \
    }

MOVERS(4)
MOVERS(16)
