// The source of the object, library and executable fixtures. PART is 1 for the library, which was
// compiled with -cl-fast-relaxed-math, and 2 for the object, with -g -cl-kernel-arg-info.
// The executables are the two, linked.
typedef struct { uint factors[8]; } Table;
uint captures(uint x, Table table);

#if PART == 1
// A string and names that are also words of LLVM's.
constant char samesign[] = "{ nsz captures(none) \" memory(errnomem: write) @llvm.lifetime.";

uint captures(uint x, Table table) {
    float letters = 0;
    for (int i = 0; samesign[i]; i++) letters = letters * x + (samesign[i] >= 'a');
    return table.factors[x] * (uint)letters;
}

float unreached(double x) { return x * x + x; }
#else
kernel __attribute__((work_group_size_hint(1, 1, 1))) void step_by(global uint *x, uint y) {
    local uint seen;
    Table table = {{1, 2, 3}};
    seen = *x;
    barrier(CLK_LOCAL_MEM_FENCE);
    *x = captures(seen, table) + y;
}
#endif
