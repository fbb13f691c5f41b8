//! The process that the driver is a guest in: its forks, threads, limits, clock and output.

use nix::sys::resource::{Resource, getrlimit};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::time::ClockId;
use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use std::{io, thread};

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
    getrlimit(Resource::RLIMIT_FSIZE).map_or(0, |(soft, _)| soft)
}

/// The monotonic clock, in nanoseconds.
pub fn now() -> u64 {
    ClockId::CLOCK_MONOTONIC.now().map_or(0, |time| Duration::from(time).as_nanos() as u64)
}

/// Starts a thread that takes none of the signals that are sent to the application.
pub fn spawn_thread(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    /// As for a thread of C's, which is what callbacks are written for.
    const STACK_BYTES: usize = 8 << 20;
    let mut blocked = SigSet::all();
    // POSIX leaves a fault undefined while its signal is blocked.
    for fault in [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGFPE, Signal::SIGILL] {
        blocked.remove(fault);
    }
    // A thread starts with the mask of the one that makes it.
    let before = blocked.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let thread = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body);
    before.thread_set_mask()?;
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

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, and the library is never unloaded.
    unsafe { libc::atexit(handler) };
}
