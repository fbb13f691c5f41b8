// Each place is a pointer's offset in the data, and that of its target.
kernel void relocate(global uchar *data, global const ulong2 *places, uint count) {
    for (uint i = get_local_id(0); i < count; i += get_local_size(0))
        vstore8(as_uchar8((ulong)data + places[i].y), 0, data + places[i].x);
}
