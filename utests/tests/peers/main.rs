//! Intel's own driver and tools, which keep the simulator and the instruction set honest.

// Layer: what the tests use.
mod egl;
mod mesa_listing;
mod rerun;

// Layer: the tests.
mod gl_sharing;
mod instructions;
mod intel;
mod mesa;
