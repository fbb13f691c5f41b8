
// Follows a random kernel's text on the host. The by-value arguments are the start of the input.
void host_entry(size_t *buffers, local Mixed *dynamic)
{
    global Mixed *in = (global Mixed *)buffers[4];
    random((global ulong *)buffers[0], (global Mixed *)buffers[1], (global Mixed *)buffers[2],
           (global uint *)buffers[3], in, (constant Mixed *)buffers[4], dynamic, in->v.x, in->v.y,
           as_ulong(in->v.zw), *in EXTRA_ARGUMENTS);
}
