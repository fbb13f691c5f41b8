//! The machine's GPUs, as the kernel describes them.

// Layer: one GPU's facts.
mod adapter;
mod pci;

// Layer: asking the kernel for them.
mod discovery;

pub use adapter::Adapter;
pub use discovery::{Node, Refusal, discover};
pub use pci::PciAddress;
