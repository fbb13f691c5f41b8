//! Linux's i915 driver, as a process sees it through a render node.

mod aperture;
mod coherence;
mod contexts;
mod engine;
mod execbuffer;
mod faults;
mod objects;
mod queries;
mod sync;
mod uapi;

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use gen_device::Family;
use rustc_hash::FxHashMap;

pub use objects::MapRequest;
pub use queries::driver_name;

use crate::base::folder::Folder;
use crate::base::report::Journal;
use crate::base::settings::{Fault, KernelVersion};
use crate::base::{Rule, lock};
use crate::i915::engine::{Engine, Fence};
use crate::run::{Machine, MakeWatcher};
use uapi::User;

/// A system call's failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

const INVALID: Errno = Errno(libc::EINVAL);
const UNSUPPORTED: Errno = Errno(libc::ENODEV);
const NO_SUCH_HANDLE: Errno = Errno(libc::ENOENT);

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

type Reply<T = ()> = Result<T, Errno>;

fn valid(holds: bool) -> Reply {
    if holds { Ok(()) } else { Err(INVALID) }
}

/// A kind of file descriptor that the device hands out. Each is a real file with a telltale mode,
/// so it can be recognised with no lock, after `dup` and `fork` too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    Node,
    /// A dma-buf, a sync file or a syncobj.
    Shared,
}

impl Descriptor {
    pub(crate) const fn mode(self) -> u32 {
        0o1661 + self as u32
    }

    pub fn from_mode(mode: u32) -> Option<Self> {
        [Self::Node, Self::Shared].into_iter().find(|kind| mode & 0o7777 == kind.mode())
    }

    pub fn of(fd: RawFd) -> Option<Self> {
        Self::from_mode(status(fd)?.st_mode)
    }

    fn mark(self, fd: OwnedFd) -> Reply<OwnedFd> {
        let file = std::fs::File::from(fd);
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(self.mode()))?;
        Ok(file.into())
    }

    fn create(self, close_on_exec: bool) -> Reply<OwnedFd> {
        let flags = if close_on_exec { libc::MFD_CLOEXEC } else { 0 };
        // SAFETY: the name is a C string.
        match unsafe { libc::memfd_create(c"cruller-sim".as_ptr(), flags) } {
            -1 => Err(io::Error::last_os_error().into()),
            // SAFETY: the descriptor is new, so nobody else owns it.
            fd => self.mark(unsafe { OwnedFd::from_raw_fd(fd) }),
        }
    }
}

/// Asks Linux itself, because libc's `fstat` is among the calls that are replaced.
fn status(fd: RawFd) -> Option<libc::stat> {
    let mut status = std::mem::MaybeUninit::<libc::stat>::uninit();
    // SAFETY: the buffer has the system call's layout, and is filled when it succeeds.
    unsafe {
        (libc::syscall(libc::SYS_fstat, fd, status.as_mut_ptr()) == 0).then(|| status.assume_init())
    }
}

/// What all descriptors of one open file have in common.
type Identity = (u64, u64);

fn identity(fd: RawFd) -> Reply<Identity> {
    status(fd).map(|status| (status.st_dev, status.st_ino)).ok_or(Errno(libc::EBADF))
}

/// What a descriptor stands for.
#[derive(Clone)]
enum Opened {
    Node(Arc<File>),
    Buffer { object: Arc<objects::Object>, is_writable: bool },
    SyncFile(Fence),
    Syncobj(Arc<sync::Syncobj>),
}

/// Things that a file knows by number, from 1.
struct Handles<T> {
    entries: FxHashMap<u32, T>,
    last: u32,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), last: 0 }
    }
}

impl<T: Clone> Handles<T> {
    fn add(&mut self, entry: T) -> u32 {
        self.last += 1;
        self.entries.insert(self.last, entry);
        self.last
    }

    fn get(&self, handle: u32) -> Reply<T> {
        self.entries.get(&handle).cloned().ok_or(NO_SUCH_HANDLE)
    }

    fn remove(&mut self, handle: u32) -> Reply {
        self.entries.remove(&handle).map(drop).ok_or(NO_SUCH_HANDLE)
    }
}

/// One opening of the render node.
#[derive(Default)]
struct File {
    /// The node is another vendor's.
    is_foreign: bool,
    objects: Mutex<Handles<Arc<objects::Object>>>,
    default_context: Arc<contexts::UserContext>,
    contexts: Mutex<Handles<Arc<contexts::UserContext>>>,
    address_spaces: Mutex<Handles<()>>,
    syncobjs: Mutex<Handles<Arc<sync::Syncobj>>>,
}

/// One ioctl in progress.
struct Call<'a> {
    device: &'a Device,
    engine: &'a Arc<Engine>,
    file: &'a File,
}

impl Call<'_> {
    fn family(&self) -> &'static Family {
        self.engine.machine.settings.gpu().family
    }

    /// Whether the simulated Linux is at least this release.
    fn since(&self, major: u8, minor: u8) -> bool {
        self.engine.machine.settings.kernel >= KernelVersion(major, minor)
    }
}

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

/// The calls that a [`Fault`] can name.
pub fn call_names() -> impl Iterator<Item = &'static str> {
    ["open", "mmap", "dma_buf_sync"].into_iter().chain(IOCTLS.iter().map(|ioctl| ioctl.name))
}

/// The simulated GPU and its kernel driver, in one process.
pub struct Device {
    engine: Arc<Engine>,
    opened: Mutex<FxHashMap<Identity, Opened>>,
    /// For each fault of the settings, how many calls have had its name.
    fault_counts: Vec<AtomicU64>,
}

impl Device {
    pub fn new(folder: &Folder) -> io::Result<Self> {
        Self::watched(folder, Vec::new())
    }

    /// A device whose walkers have more watchers than those that check the rules.
    pub fn watched(folder: &Folder, watchers: Vec<MakeWatcher>) -> io::Result<Self> {
        let settings = folder.settings()?;
        let fault_counts = settings.faults.iter().map(|_| AtomicU64::new(0)).collect();
        let journal = Journal { path: folder.journal(), quiet: settings.quiet };
        let engine = Engine::new(Machine::new(settings, journal, watchers));
        Ok(Self { engine, opened: Mutex::default(), fault_counts })
    }

    /// Opens the render node.
    pub fn open(&self, close_on_exec: bool) -> Result<OwnedFd, Errno> {
        self.open_as(self.engine.machine.settings.is_foreign(), close_on_exec)
    }

    /// Opens the node that [`Fault::ForeignFirst`] adds.
    pub fn open_foreign(&self, close_on_exec: bool) -> Result<OwnedFd, Errno> {
        self.open_as(true, close_on_exec)
    }

    fn open_as(&self, is_foreign: bool, close_on_exec: bool) -> Reply<OwnedFd> {
        self.inject_faults("open")?;
        let file = Arc::new(File { is_foreign, ..File::default() });
        self.register(Descriptor::Node.create(close_on_exec)?, Opened::Node(file))
    }

    /// Frees what `fd` stands for, unless another descriptor does too. The caller then closes it.
    pub fn release(&self, fd: RawFd) {
        let (Ok(closing), Ok(descriptors)) = (identity(fd), std::fs::read_dir("/proc/self/fd"))
        else {
            return;
        };
        let mut others =
            descriptors.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        if !others.any(|other: RawFd| other != fd && identity(other) == Ok(closing)) {
            let released = lock(&self.opened).remove(&closing);
            drop(released);
        }
    }

    /// # Safety
    /// `argument`, and each pointer in it, must be valid as the request defines.
    pub unsafe fn ioctl(
        &self,
        fd: RawFd,
        request: u32,
        argument: *mut libc::c_void,
    ) -> Result<(), Errno> {
        const DRM: u32 = b'd' as u32;
        const DMA_BUF_SYNC: u32 = 0x4008_6200;
        let file = match self.lookup(fd)? {
            Opened::Node(file) if crate::base::field(request, 15, 8) == DRM => file,
            Opened::Buffer { object, .. } if request == DMA_BUF_SYNC => {
                self.inject_faults("dma_buf_sync")?;
                return object.synchronize(&self.engine, User(argument as u64).read(0)?);
            }
            _ => return Err(Errno(libc::ENOTTY)),
        };
        let settings = &self.engine.machine.settings;
        let ioctl = IOCTLS.iter().find(|ioctl| ioctl.number == request as u8);
        let ioctl = ioctl.filter(|ioctl| ioctl.since <= settings.kernel).ok_or(INVALID)?;
        if file.is_foreign && (0x40..0xa0).contains(&ioctl.number) {
            let message =
                "an i915 request went to another vendor's driver, where it means something else";
            return Err(self.refuse(Rule::NotSimulated, message, ioctl.name));
        }
        self.inject_faults(ioctl.name)?;
        let call = Call { device: self, engine: &self.engine, file: &file };
        (ioctl.handle)(&call, request, User(argument as u64))
    }

    /// Records a call that breaks a rule, which Linux would refuse.
    fn refuse(&self, rule: Rule, message: &str, call: &str) -> Errno {
        self.engine.machine.journal.violation(*crate::base::Violation::new(rule, message).at(call));
        INVALID
    }

    /// The same, unless the rule is ignored.
    fn object_to(&self, rule: Rule, message: &str, call: &str) -> Reply {
        if !self.engine.machine.waivers.excuse(rule, message) {
            return Err(self.refuse(rule, message, call));
        }
        self.engine.machine.record_ignored();
        Ok(())
    }

    fn register(&self, fd: OwnedFd, opened: Opened) -> Reply<OwnedFd> {
        let identity = identity(fd.as_raw_fd())?;
        lock(&self.opened).insert(identity, opened);
        Ok(fd)
    }

    fn lookup(&self, fd: RawFd) -> Reply<Opened> {
        let identity = identity(fd)?;
        lock(&self.opened).get(&identity).cloned().ok_or(Errno(libc::ENODEV))
    }

    fn inject_faults(&self, name: &str) -> Reply {
        let mut reply = Ok(());
        for (fault, count) in self.engine.machine.settings.faults.iter().zip(&self.fault_counts) {
            if let Fault::Call { call, errno, first, last } = fault
                && (call == name || call == Fault::ANY_CALL)
                && (*first..=*last).contains(&(count.fetch_add(1, SeqCst) + 1))
            {
                reply = Err(Errno(*errno));
            }
        }
        reply
    }
}
