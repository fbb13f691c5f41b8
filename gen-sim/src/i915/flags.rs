//! The flags of Linux's `drm.h`, `i915_drm.h` and `dma-buf.h`. A caller's value keeps its unknown
//! bits, so that each call can refuse them.

use super::user::Plain;

macro_rules! flags {
    ($($name:ident: $bits:ty { $($(#[$($doc:tt)*])* $flag:ident = $value:expr,)* })*) => {$(
        bitflags::bitflags! {
            #[derive(Clone, Copy, Default, PartialEq, Eq)]
            #[repr(transparent)]
            pub struct $name: $bits {
                $($(#[$($doc)*])* const $flag = $value;)*
            }
        }
        // SAFETY: it is a transparent wrapper of an integer, and keeps any bits.
        unsafe impl Plain for $name {}
    )*};
}

flags! {
    ExecFlags: u64 {
        /// A number: the ring, or the place in the context's engine map.
        RING = 0x3f,
        NO_RELOC = 1 << 11,
        HANDLE_LUT = 1 << 12,
        FENCE_IN = 1 << 16,
        FENCE_OUT = 1 << 17,
        BATCH_FIRST = 1 << 18,
        FENCE_ARRAY = 1 << 19,
    }
    ObjectFlags: u64 {
        NEEDS_FENCE = 1 << 0,
        NEEDS_GTT = 1 << 1,
        WRITE = 1 << 2,
        SUPPORTS_48_BITS = 1 << 3,
        PINNED = 1 << 4,
        PAD_TO_SIZE = 1 << 5,
        ASYNC = 1 << 6,
        CAPTURE = 1 << 7,
    }
    FenceFlags: u32 {
        WAIT = 1 << 0,
        SIGNAL = 1 << 1,
    }
    UserptrFlags: u32 {
        READ_ONLY = 1 << 0,
        PROBE = 1 << 1,
    }
    MmapFlags: u64 {
        WRITE_COMBINING = 1 << 0,
    }
    Domains: u32 {
        CPU = 1 << 0,
    }
    ContextFlags: u32 {
        USE_EXTENSIONS = 1 << 0,
        SINGLE_TIMELINE = 1 << 1,
    }
    SyncobjFlags: u32 {
        SIGNALED = 1 << 0,
    }
    SyncobjShareFlags: u32 {
        SYNC_FILE = 1 << 0,
    }
    SyncobjWaitFlags: u32 {
        ALL = 1 << 0,
        FOR_SUBMIT = 1 << 1,
    }
    DmaBufSyncFlags: u64 {
        READ = 1 << 0,
        WRITE = 1 << 1,
        END = 1 << 2,
    }
}
