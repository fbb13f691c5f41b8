//! Kernels with checked results, for the demo, the tests and the benchmarks. They run on any
//! OpenCL driver.
#![forbid(unsafe_code)]

// Layer: what a workload is, and how results are compared.
mod compare;
mod workload;

// Layer: the kernels.
mod everyday;
pub mod mandelbrot;
mod probes;

pub use compare::compare;
pub use everyday::WORKLOADS;
pub use probes::{PROBES, long_launch};
pub use workload::Workload;
