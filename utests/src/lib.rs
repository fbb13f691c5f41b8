//! The harness of the tests that reach the driver through the ICD loader.
//!
//! The functions here panic with the driver's message, as a test wants. For results instead of
//! panics, use [`device`]'s methods; for the C API, call `opencl_sys` with its raw handles.

// Layer: the driver stack, and other programs.
mod printed;
pub mod spirv;
pub mod stack;

// Layer: what tests call.
mod harness;
mod needs;
pub mod random;

pub use cl_client::{Argument, Buffer, Device, Error, Installation, Kernel, Local, Pod, Program};
pub use harness::{
    VARIANTS, assert_same, buffer, build, device, installation, kernel_path, kernel_source,
    offered_driver, read, run, succeed, variants, variants_of,
};
pub use needs::{
    assert_refused_without, feature_of_type, has, has_type, optional_features, run_or_refuse,
};
pub use printed::printed_by;
pub use workloads::compare;
