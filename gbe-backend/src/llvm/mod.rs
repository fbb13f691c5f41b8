//! The boundary with LLVM and clang, and the only place with unsafe calls into them.
//!
//! inkwell owns the context and the modules. Its typed values reject OpenCL's opaque types and do
//! not suit code that treats all types alike, so [`Value`] and [`Type`] are plain handles.

/// Declares safe methods that each make one call of LLVM's C API.
macro_rules! calls {
    ($(
        $(#[$meta:meta])*
        $vis:vis fn $name:ident($($parameters:tt)*) $(-> $result:ty)? = $call:expr;
    )*) => {$(
        $(#[$meta])*
        $vis fn $name($($parameters)*) $(-> $result)? {
            // SAFETY: handles come only from LLVM and are dropped when their object is erased or
            // its module is linked or optimised. Callers test a handle's kind before asking what
            // only that kind knows.
            $crate::llvm::FromLlvm::from_llvm(unsafe { $call })
        }
    )*};
}

mod builder;
mod module;
mod shim;
mod types;
mod value;

pub use builder::Builder;
pub use inkwell::llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind,
};
pub use module::{Context, Module};
pub use shim::{producer_release, run_clang};
pub use types::{AddressSpace, Layout, Type};
pub use value::{Block, Value};

/// What a result of the C API means in Rust.
trait FromLlvm<T> {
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

/// Converts a C pointer to a handle, which is `None` if it may be null and is.
macro_rules! handle {
    ($name:ident, $raw:ty) => {
        impl FromLlvm<$raw> for Option<$name> {
            fn from_llvm(raw: $raw) -> Self {
                (!raw.is_null()).then_some($name(raw))
            }
        }

        impl FromLlvm<$raw> for $name {
            fn from_llvm(raw: $raw) -> Self {
                assert!(!raw.is_null(), "LLVM gave no {}", stringify!($name));
                $name(raw)
            }
        }
    };
}

use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMTypeRef, LLVMValueRef};
handle!(Value, LLVMValueRef);
handle!(Type, LLVMTypeRef);
handle!(Block, LLVMBasicBlockRef);

impl FromLlvm<LLVMValueRef> for bool {
    fn from_llvm(raw: LLVMValueRef) -> bool {
        !raw.is_null()
    }
}

/// Copies the text that `get` points to, and whose length it writes.
///
/// # Safety
/// `get` gives null, or a pointer to that many bytes.
unsafe fn counted_text<N: Default + TryInto<usize>>(
    get: impl FnOnce(*mut N) -> *const std::ffi::c_char,
) -> String {
    let mut length = N::default();
    let start = get(&raw mut length);
    match length.try_into() {
        Ok(length) if !start.is_null() => {
            // SAFETY: the caller's promise.
            let bytes = unsafe { std::slice::from_raw_parts(start.cast(), length) };
            String::from_utf8_lossy(bytes).into_owned()
        }
        _ => String::new(),
    }
}

fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text.replace('\0', "")).expect("no zero is left")
}
