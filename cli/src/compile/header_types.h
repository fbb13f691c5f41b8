#ifndef CRULLER_KERNEL_TYPES
#define CRULLER_KERNEL_TYPES

enum cruller_argument_kind {
    CRULLER_VALUE,
    CRULLER_GLOBAL,
    CRULLER_CONSTANT,
    CRULLER_LOCAL,
    CRULLER_READ_ONLY_IMAGE,
    CRULLER_WRITE_ONLY_IMAGE,
    CRULLER_READ_WRITE_IMAGE,
    CRULLER_SAMPLER,
    CRULLER_READ_ONLY_PIPE,
    CRULLER_WRITE_ONLY_PIPE,
    CRULLER_QUEUE
};

struct cruller_argument {
    const char *name;
    const char *type;
    enum cruller_argument_kind kind;
    unsigned value_bytes; /* The size of a CRULLER_VALUE; 0 for the other kinds. */
};

/* One kernel, as compiled for one family of GPUs. */
struct cruller_kernel {
    const char *name;
    const char *gpu;
    unsigned argument_count;
    const struct cruller_argument *arguments;
    unsigned local_bytes;            /* For each group, without the CRULLER_LOCAL arguments. */
    unsigned private_bytes;          /* For each work-item, without what lives in registers. */
    unsigned scratch_bytes;          /* For each hardware thread: its spilled registers. */
    unsigned required_group_size[3]; /* Zeros if any size will do. */
    unsigned simd_width;
};

#endif
