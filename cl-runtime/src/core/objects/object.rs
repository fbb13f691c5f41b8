//! What every handle points at.

use crate::os;
use opencl_sys::{cl_icd::cl_icd_dispatch, cl_int};
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The table of entry points, by which the ICD loader finds the driver of a handle.
static DISPATCH: OnceLock<&'static cl_icd_dispatch> = OnceLock::new();

pub(super) fn set_dispatch(table: &'static cl_icd_dispatch) {
    DISPATCH.get_or_init(|| table);
}

/// A type of OpenCL object.
pub trait Kind: Send + Sync + 'static {
    /// The error for a handle that is not of this kind. It also tells the kinds apart.
    const INVALID: cl_int;
    /// A forked child may go on using the object.
    const SURVIVES_FORK: bool = false;
}

const fn tag<T: Kind>() -> u64 {
    u64::from_be_bytes(*b"Cruller\0") | T::INVALID.unsigned_abs() as u64
}

/// The start of every object, whatever its kind.
#[repr(C)]
pub struct Header {
    /// The ICD loader demands this first.
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicU64,
    generation: u32,
    /// The application's references only. Each of them is also one of the [`Arc`]'s.
    pub references: AtomicU32,
}

impl Header {
    pub fn is_ours(dispatch: *const cl_icd_dispatch) -> bool {
        DISPATCH.get().is_some_and(|&ours| std::ptr::eq(dispatch, ours))
    }

    pub fn is<T: Kind>(&self) -> bool {
        self.tag.load(Relaxed) == tag::<T>()
    }

    /// The object came through `fork`, without the thread and the locks' owners that it needs.
    pub fn is_inherited(&self) -> bool {
        self.generation != os::fork_generation()
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        // While the memory lies unused, a stale handle gets an error.
        self.tag.store(0, Relaxed);
    }
}

#[repr(C)]
pub struct Object<T> {
    pub header: Header,
    inner: T,
}

/// The runtime's own reference to an object.
pub type Ref<T> = Arc<Object<T>>;

impl<T: Kind> Object<T> {
    pub fn new(inner: T) -> Ref<T> {
        let header = Header {
            dispatch: DISPATCH.get().expect("the platform is the first object"),
            tag: AtomicU64::new(tag::<T>()),
            generation: os::fork_generation(),
            references: AtomicU32::new(0),
        };
        Arc::new(Object { header, inner })
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}
