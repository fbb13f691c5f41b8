//! OpenCL C itself: what builds, what the log says of the rest, and what the constructs do.

// Layer: what the tests share.
mod support;

// Layer: the tests.
mod constructs;
mod diagnostics;
mod dialect;
mod extensions;
mod optimizer;
mod options;
