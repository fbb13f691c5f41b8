//! What all calls of LLVM's C API share.

use std::ffi::{CString, c_char};

/// Declares methods that each make one call of LLVM's C API, with handles and numbers. A `where`
/// states all that the call needs of them, and is checked first. Without one, it takes any.
macro_rules! calls {
    ($(
        $(#[$meta:meta])*
        $vis:vis fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $(where $needs:expr)?
            => $call:expr;
    )*) => {$(
        $(#[$meta])*
        $vis fn $name($($parameters)*) $(-> $result)? {
            $(assert!($needs);)?
            // SAFETY: the handles' lifetimes keep their objects alive, the assertion has checked
            // their kinds, and no call declared this way frees what a handle refers to.
            $crate::llvm::ffi::FromLlvm::from_llvm(unsafe { $call })
        }
    )*};
}
pub(super) use calls;

/// What a result of the C API means in Rust.
pub trait FromLlvm<T> {
    fn from_llvm(raw: T) -> Self;
}

impl<T> FromLlvm<T> for T {
    fn from_llvm(raw: T) -> T {
        raw
    }
}

impl FromLlvm<i32> for bool {
    fn from_llvm(raw: i32) -> bool {
        raw != 0
    }
}

/// The `LLVMIsA` functions answer with their argument or null.
impl<T> FromLlvm<*mut T> for bool {
    fn from_llvm(raw: *mut T) -> bool {
        !raw.is_null()
    }
}

/// Converts a C pointer to a handle, which is `None` if it may be null and is.
macro_rules! handle {
    ($handle:ty, $raw:ty, $wrap:expr) => {
        impl $crate::llvm::ffi::FromLlvm<$raw> for Option<$handle> {
            fn from_llvm(raw: $raw) -> Self {
                (!raw.is_null()).then_some(raw).map($wrap)
            }
        }

        impl $crate::llvm::ffi::FromLlvm<$raw> for $handle {
            fn from_llvm(raw: $raw) -> Self {
                assert!(!raw.is_null(), "LLVM gave no {}", stringify!($handle));
                $wrap(raw)
            }
        }
    };
}
pub(super) use handle;

/// Copies the text that `get` points to, and whose length it writes.
///
/// # Safety
/// `get` gives null, or a pointer to that many bytes.
pub unsafe fn counted_text<N: Default + TryInto<usize>>(
    get: impl FnOnce(*mut N) -> *const c_char,
) -> String {
    let mut length = N::default();
    let start = get(&raw mut length);
    match length.try_into() {
        Ok(length) if !start.is_null() => {
            // SAFETY: `start` is not null, so `get` has given `length` bytes, which are copied now.
            let bytes = unsafe { std::slice::from_raw_parts(start.cast(), length) };
            String::from_utf8_lossy(bytes).into_owned()
        }
        _ => String::new(),
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("no zero is left")
}
