//! Decodes the state that messages refer to.

mod sampler;
mod surface;

pub use sampler::{read_border, read_sampler};
pub use surface::read_surface;
