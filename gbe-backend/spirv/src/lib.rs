//! From SPIR-V to the LLVM IR that clang would emit for the same program.
//!
//! The result is text. So no module, however wrong, reaches LLVM's unchecked builders: what the
//! reader does not check, LLVM's parser and verifier do. Built-in operations become calls of
//! OpenCL C's functions, by their mangled names.
#![forbid(unsafe_code)]

// Layer: SPIR-V's words, and LLVM's text
mod error;
mod instruction;
mod output;

// Layer: types and values
mod image_type;
mod types;
mod value;

// Layer: the translation
mod reader;

pub use error::{Error, Limit, Place, Unsupported};
pub use output::{DATA_LAYOUT, TRIPLE};
pub use reader::translate;
