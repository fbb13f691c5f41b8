//! From the languages that programs come in to LLVM IR.

pub mod clang;
mod extras;
pub mod il;
