//! The boundary with LLVM and clang, and the only place with unsafe calls into them.
//!
//! inkwell owns the context and the modules. Its typed values reject OpenCL's opaque types and do
//! not suit code that treats all types alike, so [`Value`] and [`Type`] are plain handles.
//!
//! - No handle dangles. The context, which owns the types, is never freed. A [`Value`], [`Block`]
//!   or [`Layout`] borrows its [`Module`], and whatever frees a part of one takes `&mut Module`.
//! - LLVM's C API casts its arguments unchecked, so each method checks their kinds, and panics if
//!   one is wrong.
//!
//! What a [`Builder`] writes is not verified, and LLVM's passes may crash on ill-typed IR. That is
//! one reason why the compiler is a process of its own.

// Layer: the C interfaces
mod ffi;
mod shim;

// Layer: handles
mod context;
mod types;
mod value;

// Layer: what makes and changes IR
mod builder;
mod clang;
mod module;

pub use builder::Builder;
pub use clang::{Compilation, Scope, run_clang};
pub use context::Context;
pub use inkwell::llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind,
};
pub use module::{Complaint, Module, Pragmas, producer_release};
pub use types::{AddressSpace, DATA_LAYOUT, Layout, Type};
pub use value::{Block, Value};
