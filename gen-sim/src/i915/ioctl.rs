//! Finds the call that an ioctl's request names.

use std::ffi::c_void;
use std::ops::Range;
use std::os::fd::RawFd;

use nix::errno::Errno;

use super::device::{Call, Device};
use super::file::Opened;
use super::reply::Reply;
use super::user::User;
use crate::base::settings::{Driver, KernelVersion};
use crate::base::{Rule, field};

/// The numbers that each DRM driver gives its own meaning.
const DRIVER_NUMBERS: Range<u8> = 0x40..0xa0;

struct Ioctl {
    number: u8,
    name: &'static str,
    since: KernelVersion,
    handle: fn(&Call, u32, User) -> Reply,
}

/// Lists ioctls by number, with the method that handles each and the release that brought it.
macro_rules! ioctls {
    ($($number:literal $name:ident ($major:literal, $minor:literal),)*) => {
        &[$(Ioctl {
            number: $number,
            name: stringify!($name),
            since: KernelVersion($major, $minor),
            handle: |call, request, user| {
                user.with_argument(request, |argument| call.$name(argument))
            },
        },)*]
    };
}

const IOCTLS: &[Ioctl] = ioctls![
    0x00 version (3, 0),
    0x09 gem_close (3, 0),
    0x0c get_cap (3, 0),
    0x2d prime_handle_to_fd (3, 4),
    0x2e prime_fd_to_handle (3, 4),
    0x46 getparam (3, 0),
    0x57 gem_busy (3, 0),
    0x5b gem_create (3, 0),
    0x5c gem_pread (3, 0),
    0x5d gem_pwrite (3, 0),
    0x5e gem_mmap (3, 0),
    0x5f gem_set_domain (3, 0),
    0x61 gem_set_tiling (3, 0),
    0x62 gem_get_tiling (3, 0),
    0x63 gem_get_aperture (3, 0),
    0x64 gem_mmap_offset (3, 0),
    0x66 gem_madvise (3, 0),
    0x69 execbuffer2 (3, 0),
    0x6c gem_wait (3, 6),
    0x6d context_create (3, 6),
    0x6e context_destroy (3, 6),
    0x6f gem_set_caching (3, 7),
    0x70 gem_get_caching (3, 7),
    0x71 reg_read (3, 7),
    0x72 get_reset_stats (3, 14),
    0x73 gem_userptr (3, 16),
    0x74 context_getparam (4, 0),
    0x75 context_setparam (4, 0),
    0x79 query (4, 17),
    0x7a vm_create (5, 3),
    0x7b vm_destroy (5, 3),
    0x7c gem_create_ext (5, 14),
    0xbf syncobj_create (4, 13),
    0xc0 syncobj_destroy (4, 13),
    0xc1 syncobj_handle_to_fd (4, 13),
    0xc2 syncobj_fd_to_handle (4, 13),
    0xc3 syncobj_wait (4, 14),
    0xc4 syncobj_reset (4, 14),
    0xc5 syncobj_signal (4, 14),
];

/// The calls that a fault can name.
pub fn call_names() -> impl Iterator<Item = &'static str> {
    ["open", "mmap", "dma_buf_sync"].into_iter().chain(IOCTLS.iter().map(|ioctl| ioctl.name))
}

impl Device {
    /// # Safety
    /// `argument`, and each pointer in it, must be valid as the request defines.
    pub unsafe fn ioctl(
        &self,
        fd: RawFd,
        request: u32,
        argument: *mut c_void,
    ) -> Result<(), Errno> {
        const DRM: u32 = b'd' as u32;
        const DMA_BUF_SYNC: u32 = 0x4008_6200;
        const SYNC_FILE_INFO: u32 = 0xc038_3e04;
        const STATUS_INDEX: usize = 8;
        let file = match self.lookup(fd)? {
            Opened::SyncFile(fence) if request == SYNC_FILE_INFO => {
                let is_signalled = self.engine.wait(fence, Some(std::time::Instant::now()));
                return User(argument as u64).write(STATUS_INDEX, u32::from(is_signalled));
            }
            Opened::Node(file) if field(request, 15, 8) == DRM => file,
            Opened::Buffer { object, .. } if request == DMA_BUF_SYNC => {
                self.inject_faults("dma_buf_sync")?;
                return self.dma_buf_sync(&object, User(argument as u64).read(0)?);
            }
            _ => return Err(Errno::ENOTTY),
        };
        let settings = &self.engine.machine.settings;
        let ioctl = IOCTLS.iter().find(|ioctl| ioctl.number == request as u8);
        let ioctl = ioctl.filter(|ioctl| ioctl.since <= settings.kernel).ok_or(Errno::EINVAL)?;
        if file.driver != Driver::I915 && DRIVER_NUMBERS.contains(&ioctl.number) {
            let message = "an i915 request went to another driver, where it means something else";
            return Err(self.refuse(Rule::NotSimulated, message, ioctl.name));
        }
        self.inject_faults(ioctl.name)?;
        let call = Call { device: self, engine: &self.engine, file: &file };
        (ioctl.handle)(&call, request, User(argument as u64))
    }
}
