//! The part of Linux's i915 interface that compute needs, as `i915_drm.h` and `drm.h` lay it out.

/// The argument of one `ioctl` request.
///
/// # Safety
/// The type must have exactly the layout that the kernel expects for `REQUEST`.
pub unsafe trait Request {
    /// The full request code: direction, size, type and number.
    const REQUEST: u32;
    /// The request's name in the kernel's headers, without its prefix.
    const NAME: &'static str;
}

const WRITE: u32 = 1;
const READ_WRITE: u32 = 3;
/// Driver-specific request numbers start here.
const COMMAND_BASE: u32 = 0x40;

/// Defines `repr(C)` structures, each with its request code and the size that the kernel expects.
macro_rules! requests {
    ($($(#[$doc:meta])* $kernel_name:ident($direction:ident, $number:expr, $size:literal)
       $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type),* }

        const _: () = assert!(size_of::<$name>() == $size);

        // SAFETY: the fields are the kernel's, in order, and the size is asserted above.
        unsafe impl Request for $name {
            const REQUEST: u32 = $direction << 30 | $size << 16 | (b'd' as u32) << 8 | ($number);
            const NAME: &'static str = stringify!($kernel_name);
        }
    )*};
}

requests! {
    /// Each string is an address and a capacity; the kernel writes back the full length.
    VERSION(READ_WRITE, 0x00, 64) Version {
        major: i32, minor: i32, patch_level: i32,
        name_len: u64, name: u64, date_len: u64, date: u64, desc_len: u64, desc: u64,
    }
    GEM_CLOSE(WRITE, 0x09, 8) GemClose { handle: u32, pad: u32 }
    /// One opening of the node has one handle for a dma-buf, however often it imports it.
    PRIME_FD_TO_HANDLE(READ_WRITE, 0x2e, 12) PrimeImport { handle: u32, flags: u32, fd: i32 }
    GETPARAM(READ_WRITE, COMMAND_BASE + 0x06, 16) GetParam {
        param: i32,
        /// The address of an `i32`.
        value: u64,
    }
    GEM_CREATE(READ_WRITE, COMMAND_BASE + 0x1b, 16) GemCreate { size: u64, handle: u32, pad: u32 }
    GEM_MMAP(READ_WRITE, COMMAND_BASE + 0x1e, 40) GemMmap {
        handle: u32, pad: u32, offset: u64, size: u64, address: u64, flags: u64,
    }
    GEM_SET_DOMAIN(WRITE, COMMAND_BASE + 0x1f, 12) GemSetDomain {
        handle: u32, read_domains: u32, write_domain: u32,
    }
    GEM_SET_TILING(READ_WRITE, COMMAND_BASE + 0x21, 16) GemSetTiling {
        handle: u32, mode: u32, stride: u32,
        /// The kernel tells which address bits are folded into bit 6.
        swizzle: u32,
    }
    GEM_GET_TILING(READ_WRITE, COMMAND_BASE + 0x22, 16) GemGetTiling {
        handle: u32, mode: u32, swizzle: u32, physical_swizzle: u32,
    }
    GEM_EXECBUFFER2(WRITE, COMMAND_BASE + 0x29, 64) Execbuffer2 {
        /// The address of `buffer_count` [`ExecObject2`]s.
        buffers: u64,
        buffer_count: u32, batch_start_offset: u32, batch_len: u32, dr1: u32, dr4: u32,
        num_cliprects: u32, cliprects: u64, flags: u64,
        /// `rsvd1`.
        context: u64,
        /// `rsvd2`.
        fences: u64,
    }
    GEM_WAIT(READ_WRITE, COMMAND_BASE + 0x2c, 16) GemWait {
        handle: u32, flags: u32,
        /// Negative for no limit. The kernel writes back what is left.
        timeout_ns: i64,
    }
    GEM_CONTEXT_CREATE(READ_WRITE, COMMAND_BASE + 0x2d, 8) ContextCreate { context: u32, pad: u32 }
    GEM_CONTEXT_DESTROY(WRITE, COMMAND_BASE + 0x2e, 8) ContextDestroy { context: u32, pad: u32 }
    GEM_SET_CACHING(WRITE, COMMAND_BASE + 0x2f, 8) GemSetCaching { handle: u32, caching: u32 }
    REG_READ(READ_WRITE, COMMAND_BASE + 0x31, 16) RegRead { offset: u64, value: u64 }
    GET_RESET_STATS(READ_WRITE, COMMAND_BASE + 0x32, 24) ResetStats {
        context: u32, flags: u32, reset_count: u32,
        /// Resets that found this context's batch running.
        batch_active: u32,
        /// Resets that found this context's batch waiting.
        batch_pending: u32,
        pad: u32,
    }
    GEM_USERPTR(READ_WRITE, COMMAND_BASE + 0x33, 24) GemUserptr {
        address: u64, size: u64, flags: u32, handle: u32,
    }
    GEM_CONTEXT_GETPARAM(READ_WRITE, COMMAND_BASE + 0x34, 24) ContextGetParam {
        context: u32, size: u32, param: u64, value: u64,
    }
    GEM_CONTEXT_SETPARAM(READ_WRITE, COMMAND_BASE + 0x35, 24) ContextSetParam {
        context: u32, size: u32, param: u64, value: u64,
    }
}

/// `dma-buf.h`'s request that begins or ends the CPU's reads and writes.
#[repr(C)]
pub struct DmaBufSync(u64);

impl DmaBufSync {
    pub const BEGIN: DmaBufSync = DmaBufSync(3);
    pub const END: DmaBufSync = DmaBufSync(3 | 4);
}

// SAFETY: the kernel's structure is one 64-bit field of flags.
unsafe impl Request for DmaBufSync {
    const REQUEST: u32 = WRITE << 30 | 8 << 16 | (b'b' as u32) << 8;
    const NAME: &'static str = "DMA_BUF_IOCTL_SYNC";
}

/// One object of an [`Execbuffer2`].
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ExecObject2 {
    pub handle: u32,
    pub relocation_count: u32,
    pub relocations: u64,
    pub alignment: u64,
    /// The GPU address, in canonical (sign-extended) form.
    pub offset: u64,
    pub flags: u64,
    pub pad_to_size: u64,
    pub reserved: u64,
}

/// A dword that the kernel sets to an address within an object.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    target: u32,
    delta: u32,
    offset: u64,
    /// Where the target was when the dword was last set. The kernel keeps this up to date.
    presumed: u64,
    read_domains: u32,
    write_domain: u32,
}

impl Relocation {
    pub fn new(offset: u32, target: u32, delta: u32) -> Relocation {
        const DOMAIN_RENDER: u32 = 2;
        Relocation {
            target,
            delta,
            offset: offset.into(),
            presumed: u64::MAX,
            read_domains: DOMAIN_RENDER,
            write_domain: 0,
        }
    }
}

/// Values of [`GetParam::param`].
pub mod param {
    pub const CHIPSET_ID: i32 = 4;
    /// From 2, each context has its own address space.
    pub const HAS_ALIASING_PPGTT: i32 = 18;
    pub const CMD_PARSER_VERSION: i32 = 28;
    pub const SUBSLICE_TOTAL: i32 = 33;
    pub const EU_TOTAL: i32 = 34;
    pub const HAS_EXEC_SOFTPIN: i32 = 37;
    pub const CS_TIMESTAMP_FREQUENCY: i32 = 51;
}

/// Values of [`ContextGetParam::param`] and [`ContextSetParam::param`].
pub mod context_param {
    pub const GTT_SIZE: u64 = 0x3;
    pub const RECOVERABLE: u64 = 0x8;
    pub const PERSISTENCE: u64 = 0xb;
}

/// Bits of [`Execbuffer2::flags`].
pub mod exec {
    pub const RENDER: u64 = 1;
    pub const NO_RELOC: u64 = 1 << 11;
}

/// Bits of [`ExecObject2::flags`].
pub mod exec_object {
    pub const WRITE: u64 = 1 << 2;
    pub const SUPPORTS_48B_ADDRESS: u64 = 1 << 3;
    pub const PINNED: u64 = 1 << 4;
}

/// [`GemSetCaching::caching`] that has the GPU snoop the CPU's caches.
pub const CACHING_SNOOPED: u32 = 1;
pub const TILING_X: u32 = 1;
pub const TILING_Y: u32 = 2;
/// Values of [`GemSetTiling::swizzle`].
pub const SWIZZLE_NONE: u32 = 0;
pub const SWIZZLE_BIT_9: u32 = 1;
/// The CPU's domain in [`GemSetDomain`].
pub const DOMAIN_CPU: u32 = 1;
/// [`RegRead::offset`] of the render engine's timestamp; bit 0 asks for two 32-bit reads.
pub const RENDER_TIMESTAMP: u64 = 0x2358 | 1;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn request_codes_are_the_kernels() {
        assert_eq!(Version::REQUEST, 0xc040_6400);
        assert_eq!(GemClose::REQUEST, 0x4008_6409);
        assert_eq!(GetParam::REQUEST, 0xc010_6446);
        assert_eq!(Execbuffer2::REQUEST, 0x4040_6469);
        assert_eq!(GemUserptr::REQUEST, 0xc018_6473);
        assert_eq!(size_of::<ExecObject2>(), 56);
        assert_eq!(size_of::<Relocation>(), 32);
    }
}
