//! Calls that take or return a path, and those that describe a file.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;

use gen_sim::{Descriptor, Device, FOREIGN_NODE, Folder, NODE_MAJOR, NODE_MINOR};

use crate::{or_errno, replace, start_device};

const NODE_MODE: u32 = libc::S_IFCHR | 0o666;

/// A caller's path, or its stand-in under the session's folder.
struct Redirected {
    original: *const c_char,
    replacement: Option<CString>,
}

impl Redirected {
    /// # Safety
    /// `path` is null or a C string.
    unsafe fn new(path: *const c_char) -> Self {
        // SAFETY: the caller's promise.
        let bytes = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
        let replacement = bytes.filter(|bytes| Folder::replaces(bytes)).and_then(|bytes| {
            CString::new([Folder::current()?.path().as_os_str().as_bytes(), bytes].concat()).ok()
        });
        Self { original: path, replacement }
    }

    fn as_ptr(&self) -> *const c_char {
        self.replacement.as_deref().map_or(self.original, CStr::as_ptr)
    }

    /// Opens the path with `open`, and swaps the node's stand-in for a file of the device.
    fn open(&self, flags: c_int, open: impl FnOnce(*const c_char) -> c_int) -> c_int {
        let fd = open(self.as_ptr());
        if self.replacement.is_none() || fd < 0 || Descriptor::of(fd) != Some(Descriptor::Node) {
            return fd;
        }
        // SAFETY: the descriptor was just opened, and nobody else knows it.
        unsafe { libc::close(fd) };
        let is_foreign = |path: &CString| path.as_bytes().ends_with(FOREIGN_NODE.as_bytes());
        let open = if self.replacement.iter().any(is_foreign) {
            Device::open_foreign
        } else {
            Device::open
        };
        let node = start_device().and_then(|device| open(device, flags & libc::O_CLOEXEC != 0));
        or_errno(node.map(IntoRawFd::into_raw_fd), -1)
    }
}

/// Makes the node look like a character device.
///
/// # Safety
/// If `result` is 0, `status` is valid.
unsafe fn disguise(result: c_int, status: *mut libc::stat) -> c_int {
    // SAFETY: the caller's promise.
    if let Some(status) = (result == 0).then(|| unsafe { &mut *status })
        && Descriptor::from_mode(status.st_mode) == Some(Descriptor::Node)
    {
        status.st_mode = NODE_MODE;
        status.st_rdev = libc::makedev(NODE_MAJOR, NODE_MINOR);
    }
    result
}

/// Takes the session's folder off the front of a resolved path.
///
/// # Safety
/// `path` is null or a writable C string.
unsafe fn strip_folder(path: *mut c_char) -> *mut c_char {
    if let Some(folder) = Folder::current().filter(|_| !path.is_null()) {
        let prefix = folder.path().as_os_str().as_bytes();
        // SAFETY: the caller's promise; the move stays within the string and its terminator.
        unsafe {
            let rest = CStr::from_ptr(path).to_bytes().strip_prefix(prefix);
            if let Some(length) = rest.filter(|rest| rest.starts_with(b"/")).map(<[u8]>::len) {
                path.copy_from(path.add(prefix.len()), length + 1);
            }
        }
    }
    path
}

replace!([open, open64] (path: *const c_char, flags: c_int, mode: c_uint) -> c_int | next {
    Redirected::new(path).open(flags, |path| next(path, flags, mode))
});

replace!([__open_2, __open64_2] (path: *const c_char, flags: c_int) -> c_int | next {
    Redirected::new(path).open(flags, |path| next(path, flags))
});

replace!([openat, openat64]
    (at: c_int, path: *const c_char, flags: c_int, mode: c_uint) -> c_int | next {
    Redirected::new(path).open(flags, |path| next(at, path, flags, mode))
});

replace!([fopen, fopen64] (path: *const c_char, mode: *const c_char) -> *mut c_void | next {
    next(Redirected::new(path).as_ptr(), mode)
});

replace!([opendir] (path: *const c_char) -> *mut c_void | next {
    next(Redirected::new(path).as_ptr())
});

replace!([access] (path: *const c_char, mode: c_int) -> c_int | next {
    next(Redirected::new(path).as_ptr(), mode)
});

replace!([faccessat] (at: c_int, path: *const c_char, mode: c_int, flags: c_int) -> c_int | next {
    next(at, Redirected::new(path).as_ptr(), mode, flags)
});

replace!([readlink] (path: *const c_char, target: *mut c_char, room: usize) -> isize | next {
    next(Redirected::new(path).as_ptr(), target, room)
});

replace!([__readlink_chk]
    (path: *const c_char, target: *mut c_char, room: usize, size: usize) -> isize | next {
    next(Redirected::new(path).as_ptr(), target, room, size)
});

replace!([realpath] (path: *const c_char, resolved: *mut c_char) -> *mut c_char | next {
    strip_folder(next(Redirected::new(path).as_ptr(), resolved))
});

replace!([__realpath_chk]
    (path: *const c_char, resolved: *mut c_char, size: usize) -> *mut c_char | next {
    strip_folder(next(Redirected::new(path).as_ptr(), resolved, size))
});

replace!([stat, stat64, lstat, lstat64]
    (path: *const c_char, status: *mut libc::stat) -> c_int | next {
    disguise(next(Redirected::new(path).as_ptr(), status), status)
});

replace!([fstat, fstat64] (fd: c_int, status: *mut libc::stat) -> c_int | next {
    disguise(next(fd, status), status)
});

replace!([fstatat, fstatat64]
    (at: c_int, path: *const c_char, status: *mut libc::stat, flags: c_int) -> c_int | next {
    disguise(next(at, Redirected::new(path).as_ptr(), status, flags), status)
});

replace!([statx]
    (at: c_int, path: *const c_char, flags: c_int, mask: c_uint, status: *mut libc::statx) -> c_int | next {
    let result = next(at, Redirected::new(path).as_ptr(), flags, mask, status);
    if result == 0 && Descriptor::from_mode((*status).stx_mode.into()) == Some(Descriptor::Node) {
        (*status).stx_mode = NODE_MODE as u16;
(*status).stx_rdev_major = NODE_MAJOR;
(*status).stx_rdev_minor = NODE_MINOR;
    }
    result
});
