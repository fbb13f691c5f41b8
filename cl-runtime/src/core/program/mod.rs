//! A program's code in the GPU's memory, and the values of its kernels' arguments.

// Layer: arguments
pub mod sampler;
pub mod value;
// Layer: what arguments mean to a launch
pub mod indirect;
pub mod pace;
pub mod pointer;
pub mod variants;
// Layer: loaded programs
mod constants;
pub mod executable;
