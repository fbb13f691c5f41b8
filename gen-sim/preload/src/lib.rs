//! Replaces the libc functions through which drivers find and use a GPU.
//!
//! Each has the contract of its C namesake, and passes on whatever does not concern the simulator.

mod descriptors;
mod paths;

use std::ffi::c_int;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use gen_sim::{Device, Errno, Folder};

/// The definition of a function that this library hides, as the given pointer type.
macro_rules! next {
    ($name:ident: $ty:ty) => {{
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        static NEXT: AtomicPtr<libc::c_void> = AtomicPtr::new(std::ptr::null_mut());
        if NEXT.load(Relaxed).is_null() {
            let name = concat!(stringify!($name), "\0");
            NEXT.store(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()), Relaxed);
        }
        std::mem::transmute::<*mut libc::c_void, $ty>(NEXT.load(Relaxed))
    }};
}

/// Defines functions of one signature. The body calls the hidden definition by the first name
/// after the bar. Variadic functions take their one optional argument as a fixed one, which the
/// calling conventions of Linux allow.
macro_rules! replace {
    ([$($name:ident),+] $arguments:tt -> $result:ty | $next:ident $body:block) => {
        $($crate::replace!(@one $name $arguments $result, $next $body);)+
    };
    (@one $name:ident ($($argument:ident: $ty:ty),*) $result:ty, $next:ident $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> $result {
            // SAFETY: the caller keeps the C function's contract, which is all that the body needs.
            unsafe {
                let $next = $crate::next!($name: unsafe extern "C" fn($($ty),*) -> $result);
                $body
            }
        }
    };
}
use {next, replace};

/// A device, and the process whose thread runs it. A forked child makes its own.
struct Owned {
    process: u32,
    device: Device,
}

static DEVICE: AtomicPtr<Owned> = AtomicPtr::new(std::ptr::null_mut());

/// This process's device, if it has opened the node.
fn device() -> Result<&'static Device, Errno> {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    let owned = unsafe { DEVICE.load(SeqCst).as_ref() };
    let ours = owned.filter(|owned| owned.process == std::process::id());
    ours.map(|owned| &owned.device).ok_or(Errno(libc::ENODEV))
}

fn start_device() -> Result<&'static Device, Errno> {
    let inherited = DEVICE.load(SeqCst);
    if device().is_err() {
        let device = Device::new(Folder::current().ok_or(Errno(libc::ENODEV))?)?;
        let owned = Box::leak(Box::new(Owned { process: std::process::id(), device }));
        // If another thread was first, its device serves.
        DEVICE.compare_exchange(inherited, owned, SeqCst, SeqCst).ok();
    }
    device()
}

/// Reports a failure as C does.
fn or_errno<T>(result: Result<T, Errno>, failure: T) -> T {
    result.unwrap_or_else(|Errno(errno): Errno| {
        // SAFETY: libc gives the address of this thread's errno.
        unsafe { *libc::__errno_location() = errno as c_int };
        failure
    })
}
