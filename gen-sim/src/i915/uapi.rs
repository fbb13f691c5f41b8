//! The layouts of Linux's `drm.h` and `i915_drm.h`.
//!
//! The driver has its own copy of these on purpose: a mistake in one then shows against the other.

use super::flags::*;
use super::user::{Plain, User};

macro_rules! layouts {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        pub struct $name { $(pub $field: $ty),* }
        // SAFETY: every field is an integer, an array of them or a transparent wrapper of one.
        unsafe impl Plain for $name {}
    )*};
}

layouts! {
    Text { length: u64, bytes: User }
    Version { numbers: [u32; 4], name: Text, date: Text, description: Text }
    Capability { id: u64, value: u64 }
    GetParam { id: u32, value: User }
    Query { count: u32, flags: u32, items: User }
    QueryItem { id: u64, length: i32, flags: u32, data: User }
    Aperture { size: u64, available: u64 }
    RegisterRead { offset: u64, value: u64 }

    Handle { handle: u32, value: u32 }
    Domain { handle: u32, read: Domains, write: Domains }
    Create { size: u64, handle: u32, flags: u32 }
    Userptr { address: u64, size: u64, flags: UserptrFlags, handle: u32 }
    Mmap { handle: u32, pad: u32, offset: u64, size: u64, address: u64, flags: MmapFlags }
    MmapOffset { handle: u32, pad: u32, offset: u64, kind: u64 }
    Transfer { handle: u32, pad: u32, offset: u64, size: u64, data: User }
    SetTiling { handle: u32, mode: u32, stride: u32, swizzle: u32 }
    GetTiling { handle: u32, mode: u32, swizzles: [u32; 2] }
    Madvise { handle: u32, advice: u32, retained: u32 }
    Wait { handle: u32, flags: u32, timeout_ns: i64 }
    Prime { handle: u32, flags: i32, fd: i32 }

    ContextCreate { id: u32, flags: ContextFlags, extensions: User }
    Extension { next: User, name: u32, reserved: [u32; 5] }
    ContextParam { id: u32, size: u32, param: u64, value: u64 }
    SetParamExtension { base: Extension, param: ContextParam }
    AddressSpace { extensions: User, flags: u32, id: u32 }
    ResetStats { id: u32, flags: u32, resets: u32, active: u32, pending: u32, pad: u32 }

    Execbuffer {
        objects: User, object_count: u32, start: u32, length: u32, unused: [u32; 2],
        fence_count: u32, fences: User, flags: ExecFlags, context: u64, sync_files: [i32; 2]
    }
    ExecObject {
        handle: u32, relocation_count: u32, relocations: User, alignment: u64, address: u64,
        flags: ObjectFlags, padded_size: u64, reserved: u64
    }
    ExecFence { handle: u32, flags: FenceFlags }
    Relocation { target: u32, delta: i32, offset: u64, presumed: u64, domains: [u32; 2] }

    SyncobjCreate { handle: u32, flags: SyncobjFlags }
    SyncobjShare { handle: u32, flags: SyncobjShareFlags, fd: i32 }
    SyncobjWait {
        handles: User, deadline_ns: i64, count: u32, flags: SyncobjWaitFlags, first: u32, pad: u32
    }
    SyncobjArray { handles: User, count: u32, pad: u32 }
}
