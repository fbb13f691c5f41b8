//! Calls that take or return a path.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;

use gen_sim::{Descriptor, Device, FOREIGN_NODE, Folder};

use crate::process::start_device;
use crate::replace::{or_errno, replace};

/// A caller's path, or its stand-in under the session's folder.
pub struct Redirected {
    original: *const c_char,
    replacement: Option<CString>,
}

impl Redirected {
    /// # Safety
    /// `path` is null or a C string.
    pub unsafe fn new(path: *const c_char) -> Self {
        // SAFETY: a path that is not null is a C string, which outlives this call.
        let bytes = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
        let replacement = bytes.filter(|bytes| Folder::replaces(bytes)).and_then(|bytes| {
            CString::new([Folder::current()?.path().as_os_str().as_bytes(), bytes].concat()).ok()
        });
        Self { original: path, replacement }
    }

    pub fn as_ptr(&self) -> *const c_char {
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
        let node = start_device().and_then(|device| open(device, flags));
        or_errno(node.map(IntoRawFd::into_raw_fd), -1)
    }
}

/// Takes the session's folder off the front of a resolved path.
///
/// # Safety
/// `path` is null or a writable C string.
unsafe fn strip_folder(path: *mut c_char) -> *mut c_char {
    if let Some(folder) = Folder::current().filter(|_| !path.is_null()) {
        let prefix = folder.path().as_os_str().as_bytes();
        // SAFETY: the path is a writable C string, and the move stays within it and its NUL.
        unsafe {
            let rest = CStr::from_ptr(path).to_bytes().strip_prefix(prefix);
            if let Some(length) = rest.filter(|rest| rest.starts_with(b"/")).map(<[u8]>::len) {
                path.copy_from(path.add(prefix.len()), length + 1);
            }
        }
    }
    path
}

/// As `replace!`, for functions that only pass their arguments on, with another path.
macro_rules! redirect {
    ($path:ident in [$($name:ident),+] $arguments:tt -> $result:ty) => {
        $(redirect!(@one $path $name $arguments $result);)+
    };
    (@one $path:ident $name:ident ($($argument:ident: $ty:ty),*) $result:ty) => {
        replace!([$name] ($($argument: $ty),*) -> $result | next {
            // SAFETY: the function takes a C string as its path.
            let redirected = unsafe { Redirected::new($path) };
            let $path = redirected.as_ptr();
            // SAFETY: that string lives through the call, and the other arguments are the caller's.
            unsafe { next($($argument),*) }
        });
    };
}

redirect!(path in [fopen, fopen64] (path: *const c_char, mode: *const c_char) -> *mut c_void);
redirect!(path in [opendir] (path: *const c_char) -> *mut c_void);
redirect!(path in [access] (path: *const c_char, mode: c_int) -> c_int);
redirect!(path in [faccessat] (at: c_int, path: *const c_char, mode: c_int, flags: c_int) -> c_int);
redirect!(path in [readlink] (path: *const c_char, target: *mut c_char, room: usize) -> isize);
redirect!(path in [__readlink_chk]
    (path: *const c_char, target: *mut c_char, room: usize, size: usize) -> isize);

replace!([open, open64] (path: *const c_char, flags: c_int, mode: c_uint) -> c_int | next {
    // SAFETY: the path and its stand-in are C strings, and `open` reads no other memory.
    unsafe { Redirected::new(path).open(flags, |path| next(path, flags, mode)) }
});

replace!([__open_2, __open64_2] (path: *const c_char, flags: c_int) -> c_int | next {
    // SAFETY: the path and its stand-in are C strings, and `open` reads no other memory.
    unsafe { Redirected::new(path).open(flags, |path| next(path, flags)) }
});

replace!([openat, openat64]
    (at: c_int, path: *const c_char, flags: c_int, mode: c_uint) -> c_int | next {
    // SAFETY: the path and its stand-in are C strings, and `openat` reads no other memory.
    unsafe { Redirected::new(path).open(flags, |path| next(at, path, flags, mode)) }
});

replace!([realpath] (path: *const c_char, resolved: *mut c_char) -> *mut c_char | next {
    unsafe extern "C" {
        fn canonicalize_file_name(path: *const c_char) -> *mut c_char;
    }
    // SAFETY: the path is a C string, and libc returns null or one that the caller owns.
    unsafe {
        let path = Redirected::new(path);
        // In glibc 2.31, `dlsym` finds the oldest `realpath`, which refuses to allocate.
        let real = match resolved.is_null() {
            true => canonicalize_file_name(path.as_ptr()),
            false => next(path.as_ptr(), resolved),
        };
        strip_folder(real)
    }
});

replace!([__realpath_chk]
    (path: *const c_char, resolved: *mut c_char, size: usize) -> *mut c_char | next {
    // SAFETY: the path is a C string, and libc returns null or the caller's buffer.
    unsafe { strip_folder(next(Redirected::new(path).as_ptr(), resolved, size)) }
});
