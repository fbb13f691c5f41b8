//! Surfaces, their pixel formats and samplers, whichever generation's state described them.

pub mod format;
pub mod sampler;
pub mod surface;
