//! The rules about the order of accesses, which flat memory would hide.

// Layer: what is remembered
mod footprint;
mod history;
mod texels;
mod unfenced;

// Layer: the watchers
mod fences;
mod hazards;

pub use fences::Fences;
pub use footprint::Footprint;
pub use hazards::Hazards;
pub use history::History;
