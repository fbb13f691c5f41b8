//! The requests of `i915_drm.h`, `dma-buf.h` and `sync_file.h` that compute needs. The drm crates have those that
//! all GPUs' drivers share.

use bitflags::bitflags;
use drm_ffi::{DRM_COMMAND_BASE, DRM_IOCTL_BASE};
use std::os::fd::{AsRawFd, BorrowedFd};

/// The argument of one `ioctl` request.
pub trait Request {
    /// The request's name in the kernel's headers, without its prefix.
    const NAME: &'static str;

    /// Makes the request once.
    ///
    /// # Safety
    /// Every address in `self` must be valid for what the request does with it.
    unsafe fn send(&mut self, file: BorrowedFd) -> nix::Result<()>;
}

/// A request that anyone may make.
///
/// # Safety
/// The argument must hold no address that the kernel follows.
pub unsafe trait Plain: Request {}

/// Ties each structure to its request, and checks the size that the kernel expects of it.
macro_rules! requests {
    ($group:expr, $base:expr;
     $($name:ident = $ioctl:ident($number:literal, $argument:ident, $size:literal) $($plain:ident)?;)*
    ) => {$(
        const _: () = assert!(size_of::<$argument>() == $size);

        impl Request for $argument {
            const NAME: &'static str = stringify!($name);

            unsafe fn send(&mut self, file: BorrowedFd) -> nix::Result<()> {
                nix::$ioctl!(ioctl, $group, $base + $number, $argument);
                // SAFETY: the structure has the kernel's layout, and the caller vouches for the
                // addresses in it.
                unsafe { ioctl(file.as_raw_fd(), self) }.map(drop)
            }
        }

        $(
            // SAFETY: the table marks only structures of numbers and handles.
            unsafe impl $plain for $argument {}
        )?
    )*};
}

requests! {
    DRM_IOCTL_BASE, DRM_COMMAND_BASE;
    GETPARAM = ioctl_readwrite(0x06, GetParam, 16);
    GEM_CREATE = ioctl_readwrite(0x1b, GemCreate, 16) Plain;
    GEM_MMAP = ioctl_readwrite(0x1e, GemMmap, 40) Plain;
    GEM_SET_DOMAIN = ioctl_write_ptr(0x1f, GemSetDomain, 12) Plain;
    GEM_SET_TILING = ioctl_readwrite(0x21, GemSetTiling, 16) Plain;
    GEM_GET_TILING = ioctl_readwrite(0x22, GemGetTiling, 16) Plain;
    GEM_EXECBUFFER2 = ioctl_readwrite(0x29, Execbuffer2, 64);
    GEM_WAIT = ioctl_readwrite(0x2c, GemWait, 16) Plain;
    GEM_CONTEXT_CREATE = ioctl_readwrite(0x2d, ContextCreate, 8) Plain;
    GEM_CONTEXT_DESTROY = ioctl_write_ptr(0x2e, ContextDestroy, 8) Plain;
    GEM_SET_CACHING = ioctl_write_ptr(0x2f, GemSetCaching, 8) Plain;
    REG_READ = ioctl_readwrite(0x31, RegRead, 16) Plain;
    GET_RESET_STATS = ioctl_readwrite(0x32, ResetStats, 24) Plain;
    GEM_USERPTR = ioctl_readwrite(0x33, GemUserptr, 24);
    GEM_CONTEXT_GETPARAM = ioctl_readwrite(0x34, ContextGetParam, 24) Plain;
    GEM_CONTEXT_SETPARAM = ioctl_readwrite(0x35, ContextSetParam, 24) Plain;
}

requests! {
    b'b', 0;
    DMA_BUF_IOCTL_SYNC = ioctl_write_ptr(0, DmaBufSync, 8) Plain;
}

requests! {
    b'>', 0;
    SYNC_IOC_FILE_INFO = ioctl_readwrite(4, SyncFileInfo, 56) Plain;
}

// The device.

#[repr(C)]
pub struct GetParam {
    pub param: Param,
    /// The address of an `i32`.
    pub value: u64,
}

#[repr(i32)]
#[derive(Clone, Copy, Debug)]
pub enum Param {
    ChipsetId = 4,
    /// From 2, each context has its own address space.
    HasAliasingPpgtt = 18,
    CmdParserVersion = 28,
    Revision = 32,
    SubsliceTotal = 33,
    EuTotal = 34,
    HasExecSoftpin = 37,
    CsTimestampFrequency = 51,
}

#[repr(C)]
pub struct RegRead {
    pub offset: u64,
    pub value: u64,
}

/// [`RegRead::offset`] of the render engine's timestamp; bit 0 asks for two 32-bit reads.
pub const RENDER_TIMESTAMP: u64 = 0x2358 | 1;

// Objects.

#[repr(C)]
#[derive(Default)]
pub struct GemCreate {
    pub size: u64,
    pub handle: u32,
    pub pad: u32,
}

#[repr(C)]
pub struct GemUserptr {
    pub address: u64,
    pub size: u64,
    pub flags: u32,
    pub handle: u32,
}

#[repr(C)]
#[derive(Default)]
pub struct GemMmap {
    pub handle: u32,
    pub pad: u32,
    pub offset: u64,
    pub size: u64,
    /// Where the kernel has put the mapping.
    pub address: u64,
    pub flags: u64,
}

#[repr(C)]
pub struct GemSetDomain {
    pub handle: u32,
    pub read_domains: Domains,
    pub write_domain: Domains,
}

bitflags! {
    /// The caches through which an object is used.
    #[repr(transparent)]
    #[derive(Clone, Copy, Debug)]
    pub struct Domains: u32 {
        const CPU = 1 << 0;
        const RENDER = 1 << 1;
    }
}

#[repr(C)]
pub struct GemSetCaching {
    pub handle: u32,
    pub caching: Caching,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum Caching {
    /// The GPU snoops the CPU's caches.
    Snooped = 1,
}

#[repr(C)]
pub struct GemSetTiling {
    pub handle: u32,
    pub mode: u32,
    pub stride: u32,
    /// The kernel tells which address bits are folded into bit 6.
    pub swizzle: u32,
}

#[repr(C)]
#[derive(Default)]
pub struct GemGetTiling {
    pub handle: u32,
    pub mode: u32,
    pub swizzle: u32,
    pub physical_swizzle: u32,
}

// The kernel writes modes and swizzles back, and knows more than these, so they are not enums.
pub const TILING_X: u32 = 1;
pub const TILING_Y: u32 = 2;
pub const SWIZZLE_NONE: u32 = 0;
pub const SWIZZLE_BIT_9: u32 = 1;

/// Begins or ends the CPU's use of a dma-buf.
#[repr(C)]
pub struct DmaBufSync {
    pub flags: SyncFlags,
}

bitflags! {
    #[repr(transparent)]
    pub struct SyncFlags: u64 {
        const READ = 1 << 0;
        const WRITE = 1 << 1;
        const END = 1 << 2;
    }
}

/// With room for no fences, the kernel follows no address.
#[repr(C)]
#[derive(Default)]
pub struct SyncFileInfo {
    name: [u8; 32],
    /// 0 until it is signalled.
    pub status: i32,
    flags: u32,
    fence_count: u32,
    pad: u32,
    fences: u64,
}

// Contexts.

#[repr(C)]
#[derive(Default)]
pub struct ContextCreate {
    pub context: u32,
    pub pad: u32,
}

#[repr(C)]
pub struct ContextDestroy {
    pub context: u32,
    pub pad: u32,
}

#[repr(C)]
pub struct ContextGetParam {
    pub context: u32,
    pub size: u32,
    pub param: ContextParam,
    pub value: u64,
}

#[repr(C)]
pub struct ContextSetParam {
    pub context: u32,
    pub size: u32,
    pub param: ContextParam,
    pub value: u64,
}

/// Only parameters whose value is a number, not an address.
#[repr(u64)]
#[derive(Clone, Copy, Debug)]
pub enum ContextParam {
    GttSize = 0x3,
    Priority = 0x6,
    Recoverable = 0x8,
    Persistence = 0xb,
}

#[repr(C)]
#[derive(Default)]
pub struct ResetStats {
    pub context: u32,
    pub flags: u32,
    pub reset_count: u32,
    /// Resets that found this context's batch running.
    pub batch_active: u32,
    /// Resets that found this context's batch waiting.
    pub batch_pending: u32,
    pub pad: u32,
}

// Batches.

#[repr(C)]
#[derive(Default)]
pub struct Execbuffer2 {
    /// The address of `buffer_count` [`ExecObject2`]s.
    pub buffers: u64,
    pub buffer_count: u32,
    pub batch_start_offset: u32,
    pub batch_len: u32,
    pub dr1: u32,
    pub dr4: u32,
    pub num_cliprects: u32,
    pub cliprects: u64,
    pub flags: ExecFlags,
    /// `rsvd1`.
    pub context: u64,
    /// `rsvd2`: the descriptors of the sync file to wait for, and of the one that is made.
    pub sync_files: [i32; 2],
}

bitflags! {
    #[repr(transparent)]
    #[derive(Clone, Copy, Default)]
    pub struct ExecFlags: u64 {
        /// The engine, which the low six bits number.
        const RENDER = 1;
        const NO_RELOC = 1 << 11;
        const FENCE_IN = 1 << 16;
        const FENCE_OUT = 1 << 17;
    }
}

/// One object of an [`Execbuffer2`].
#[repr(C)]
#[derive(Default)]
pub struct ExecObject2 {
    pub handle: u32,
    pub relocation_count: u32,
    /// The address of `relocation_count` [`Relocation`]s.
    pub relocations: u64,
    pub alignment: u64,
    /// The GPU address, in canonical (sign-extended) form.
    pub offset: u64,
    pub flags: ObjectFlags,
    pub pad_to_size: u64,
    pub reserved: u64,
}

const _: () = assert!(size_of::<ExecObject2>() == 56);

bitflags! {
    #[repr(transparent)]
    #[derive(Clone, Copy, Default)]
    pub struct ObjectFlags: u64 {
        const WRITE = 1 << 2;
        const SUPPORTS_48B_ADDRESS = 1 << 3;
        const PINNED = 1 << 4;
    }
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
    read_domains: Domains,
    write_domain: Domains,
}

const _: () = assert!(size_of::<Relocation>() == 32);

impl Relocation {
    /// The dword at `offset` is to point `delta` bytes into the object whose handle is `target`.
    pub fn new(offset: u32, target: u32, delta: u32) -> Relocation {
        Relocation {
            target,
            delta,
            offset: offset.into(),
            presumed: u64::MAX,
            read_domains: Domains::RENDER,
            write_domain: Domains::empty(),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct GemWait {
    pub handle: u32,
    pub flags: u32,
    /// Negative for no limit. The kernel writes back what is left.
    pub timeout_ns: i64,
}
