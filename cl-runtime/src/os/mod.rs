//! What the runtime needs from the C library, behind safe functions.

pub mod settings;
pub mod span;
pub mod va;

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{io, ptr, thread};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Starts counting for [`fork_generation`].
pub fn watch_forks() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }
    // SAFETY: the handler only touches an atomic, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// A number that differs between a process and its children.
pub fn fork_generation() -> u32 {
    FORKS.load(Relaxed)
}

/// The real path of this library.
pub fn library_path() -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: on success `dladdr` fills `info`, whose name lasts as long as the library.
    let name = unsafe {
        if libc::dladdr((&raw const FORKS).cast(), info.as_mut_ptr()) == 0 {
            return None;
        }
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}

/// The size past which writing to a file would end the process with SIGXFSZ.
pub fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid to write.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    limit.rlim_cur
}

/// The monotonic clock, in nanoseconds.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Starts a thread that takes none of the signals that are sent to the application.
pub fn spawn_thread(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    /// As for a thread of C's, which is what callbacks are written for.
    const STACK_BYTES: usize = 8 << 20;
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `blocked`. Faults stay deliverable, as POSIX demands.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
    }
    let thread = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body);
    // SAFETY: the call above initialised `before`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    thread.map(drop)
}

/// Writes through C's `stdout`, so that the text falls in order with the application's.
pub fn print(text: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: `text` has the stated length, and the C library locks the stream.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}
