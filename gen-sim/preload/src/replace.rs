//! Defining a function in place of libc's.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use gen_sim::Errno;

/// The definition of a function that this library hides. It is found without a lock, because any
/// thread may call at any time, a forked child's too.
pub struct Hidden(AtomicPtr<c_void>);

impl Hidden {
    pub const fn unknown() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    /// `name` ends with a NUL.
    pub fn address(&self, name: &str) -> *mut c_void {
        if self.0.load(Relaxed).is_null()
            && let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes())
        {
            // SAFETY: `RTLD_NEXT` is a valid handle, and the name is terminated.
            self.0.store(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }, Relaxed);
        }
        self.0.load(Relaxed)
    }
}

/// Defines functions of one signature. The body calls the hidden definition by the first name
/// after the bar. Variadic functions take their one optional argument as a fixed one, which the
/// calling conventions of Linux allow.
macro_rules! replace {
    ([$($name:ident),+] $arguments:tt -> $result:ty | $next:ident $body:block) => {
        $($crate::replace::replace!(@one $name $arguments $result, $next $body);)+
    };
    (@one $name:ident ($($argument:ident: $ty:ty),*) $result:ty, $next:ident $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> $result {
            type Function = unsafe extern "C" fn($($ty),*) -> $result;
            static HIDDEN: $crate::replace::Hidden = $crate::replace::Hidden::unknown();
            let address = HIDDEN.address(concat!(stringify!($name), "\0"));
            // SAFETY: the caller was linked to libc's function of this name and signature, so
            // `dlsym` has found that, or another library's replacement of it.
            let $next = unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(address) };
            $body
        }
    };
}
pub(crate) use replace;

/// Reports a failure as C does.
pub fn or_errno<T>(result: Result<T, Errno>, failure: T) -> T {
    result.unwrap_or_else(|errno| {
        errno.set();
        failure
    })
}
